"""Device reports, formulas and process conditions on which a wrong answer or a loss is easy."""

import json
import pickle
import signal
import subprocess
import sys
import time

import pytest
import z3
from command import ROOT, records, tilesat_command

import tilesat
from tilesat.solver.problem import Kind, Knob, Problem, Rule

FAULTS = ROOT / "tests/data/faults"
TILESAT = [sys.executable, "-m", "tilesat"]


@pytest.fixture(autouse=True)
def _beside_the_files(monkeypatch):
    monkeypatch.chdir(FAULTS)


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120).stdout


@pytest.mark.parametrize("target", ["adreno-530", "adreno-610", "amd-half-float.json"])
def test_a_device_without_f16_has_no_config_for_it(target):
    result = tilesat_command("enumerate", "matmul_64x64x64_f16", "--target", target, "--count")
    assert (result.exit_code, result.stdout) == (1, "0\n")


@pytest.mark.parametrize(
    ("arguments", "verdict", "rule"),
    [
        ("many-subgroups.mlir --target few-subgroups.json", "invalid", "workgroup-subgroup-limit"),
        ("many-subgroups.mlir --target vulkan-1-1.json --set subgroup_size=32", "valid", "runtime-baseline"),
        ("hip-grid-overflow.mlir --target mi300x", "invalid", "grid-size"),
        ("large-result.mlir --target small-buffer-range.json", "invalid", "buffer-size"),
    ],
)
def test_each_limit_of_a_device_is_read(arguments, verdict, rule):
    (row,) = records(tilesat_command("verify", *arguments.split(), "--format", "jsonl"))
    assert row["verdict"] == verdict
    assert rule in [each["rule"] for each in row["violations"] or row["warnings"]]


@pytest.mark.parametrize(
    ("arguments", "count"),
    [
        ("guarded-division.json --certify", 2),
        ("divisible.smt2", 4),
        ("sort-alias.smt2", 4),
        ("repeated-parameter.json", 5),
        ("round-keyword.json", 7),
        ("round-far-left.json", 4),
        ("matmul_64x64x64_f32 --target one-subgroup-size.json", 17802),
        ("matmul_64x64x64_f16 --target quoted-flags.json", 18112),
    ],
)
def test_the_count(arguments, count):
    assert tilesat_command("enumerate", *arguments.split(), "--count").stdout == f"{count}\n"


def test_a_tracked_constraint_binds():
    m, solver = z3.Int("m"), z3.Solver()
    solver.add(m >= 1, m <= 8)
    solver.assert_and_track(m % 4 == 0, "aligned")
    for given in (solver, tilesat.from_z3(solver, knobs=[m])):
        assert [dict(config) for config in tilesat.enumerate_space(given)] == [{"m": 4}, {"m": 8}]


def test_a_free_name_is_refused():
    rule = Rule(id="limit", kind=Kind.DEVICE, formula=z3.Int("tile_mm") <= 64, message="too large")
    with pytest.raises(tilesat.TilesatError, match="tile_mm"):
        Problem(knobs=(Knob("tile_m"),), rules=(rule,))
    tile = z3.Int("tile_m")
    for other in (z3.Real("tile_m"), z3.BitVec("tile_m", 16)):
        with pytest.raises(tilesat.TilesatError, match="tile_m"):
            tilesat.verify([tile >= 1, tile <= 128], knobs={"tile_m": 128}, where=other <= 64)


def test_z3s_resource_limit_leaves_the_answer_undecided():
    code = """if True:
        import tilesat, z3
        z3.set_param("rlimit", 10)
        m = z3.Int("m")
        try:
            tilesat.enumerate_space([m >= 1, m <= 40], engine="z3")
        except tilesat.UndecidedError:
            print("undecided")
    """
    assert python(code) == "undecided\n"


@pytest.mark.parametrize(
    "given", [{"given": "guarded-division.json"}, {"given": "matmul_16x16x8_f32", "target": "adreno"}]
)
def test_spaces_and_configs_can_be_pickled(given):
    space = tilesat.enumerate_space(**given)
    again, first = pickle.loads(pickle.dumps((space, space[0])))
    assert list(again) == list(space)
    assert (first.knobs, first.pipeline, first.compilation_info) == (
        space[0].knobs,
        space[0].pipeline,
        space[0].compilation_info,
    )


def test_a_closed_pipe_keeps_the_exit_status():
    command = [*TILESAT, "verify", "empty-space.smt2", "--set", "tile=4"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.wait() == 1


def test_a_full_standard_output_is_an_error():
    with open("/dev/full", "w") as full:  # noqa: PTH123
        done = subprocess.run(
            [*TILESAT, "enumerate", "guarded-division.json"], stdout=full, stderr=subprocess.PIPE
        )
    assert (done.returncode, done.stderr[:6]) == (2, b"error:")


def test_an_appended_log_and_the_file_of_an_empty_space_keep_their_text(tmp_path):
    (log := tmp_path / "log.csv").write_text("old\n")
    assert tilesat_command("enumerate", "empty-space.smt2", "-o", log).exit_code == 1
    with log.open("a") as file:
        subprocess.run(
            [*TILESAT, "enumerate", "guarded-division.json", "--count", "-o", "/dev/stdout"], stdout=file
        )
    assert log.read_text() == "old\n2\n"


def test_a_terminated_write_leaves_nothing(tmp_path):
    command = [*TILESAT, "enumerate", "long-listing.smt2", "--format", "jsonl", "-o", tmp_path / "out.jsonl"]
    with subprocess.Popen(command) as process:
        while not any(tmp_path.iterdir()) and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
    assert list(tmp_path.iterdir()) == []


def test_a_child_that_is_forked_beside_a_busy_thread_works():
    code = """if True:
        import contextlib, multiprocessing, threading, time, tilesat
        hard = tilesat.loads(
            "(declare-const x Int) (declare-const y Int) (declare-const z Int)"
            "(assert (= (+ (* x x x) (* y y y) (* z z z)) 33))"
        )
        def busy():
            with contextlib.suppress(tilesat.TilesatError):
                tilesat.enumerate_space(hard, timeout=2)
        threading.Thread(target=busy).start()
        time.sleep(1)
        work = lambda: tilesat.enumerate_space("matmul_16x16x8_f32", target="valhall4")
        child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
        child.start()
        child.join(60)
        print(child.exitcode)
    """
    assert python(code) == "0\n"


@pytest.mark.parametrize("verb", [["enumerate", "--count"], ["verify"], ["explain"]])
def test_a_timeout_ends_a_search_that_z3_never_would(verb):
    command = [*TILESAT, *verb, "hard-rule.smt2", "--set", "tile=9", "--timeout", "0.3"]
    assert subprocess.run(command, capture_output=True, timeout=120).returncode == 1


@pytest.mark.parametrize("arguments", ["lone-surrogate.json", "bar-in-name.json --format smt2"])
def test_a_name_that_cannot_be_written_is_refused(arguments):
    done = subprocess.run([*TILESAT, "enumerate", *arguments.split()], capture_output=True)
    assert (done.returncode, done.stderr[:6]) == (2, b"error:")


def test_an_infinite_value_is_still_json():
    lines = tilesat_command("enumerate", "infinite-value.json", "--format", "jsonl").stdout.splitlines()
    assert len([json.loads(line, parse_constant=pytest.fail) for line in lines]) == 3


def test_a_long_chain_of_target_files_is_refused(tmp_path):
    base = "ampere@vulkan"
    for number in range(600):
        (tmp_path / f"{number}.toml").write_text(f'version = 1\nextends = "{base}"\n')
        base = f"{number}.toml"
    with pytest.raises(tilesat.TilesatError, match="extends"):
        tilesat.load_target(tmp_path / base)
