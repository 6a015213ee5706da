import csv
import io
import json

import pytest
from command import ROOT, records, tilesat_command

import tilesat

VALID, TOO_LARGE = ROOT / "examples/matmul.mlir", ROOT / "examples/too_large.mlir"
AMPERE = ("--target", "ampere@vulkan")
OP = "matmul_256x512x128_f32"
KNOBS = {"tile_m": 64, "tile_n": 64, "tile_k": 16, "workgroup_x": 16, "workgroup_y": 8}
PROMOTE = ("--pipeline", "MatmulPromoteVectorize")


def settings(**knobs):
    return [word for knob, value in knobs.items() for word in ("--set", f"{knob}={value}")]


def verified(*arguments):
    result = tilesat_command("verify", *arguments, "--format", "jsonl")
    return result.exit_code, records(result)


def test_a_record_has_the_verdict_the_violations_and_the_shared_memory():
    status, (valid, invalid) = verified(VALID, TOO_LARGE, *AMPERE)
    assert status == 1
    assert (valid["source"], valid["verdict"], valid["violations"]) == (str(VALID), "valid", [])
    assert invalid["shared_memory_bytes"] == 128 * (64 + 4) * 4 + 64 * (128 + 4) * 4
    (violation,) = invalid["violations"]
    assert (violation["rule"], violation["kind"]) == ("shared-memory", "device")
    assert "68,608 B" in violation["message"]


def test_json_and_csv_hold_the_same_records():
    _, expected = verified(VALID, TOO_LARGE, *AMPERE)
    assert (
        json.loads(tilesat_command("verify", VALID, TOO_LARGE, *AMPERE, "--format", "json").stdout)
        == expected
    )
    text = tilesat_command("verify", VALID, TOO_LARGE, *AMPERE, "--format", "csv").stdout
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [json.loads(row["violations"]) for row in rows] == [record["violations"] for record in expected]


def test_every_broken_rule_is_reported():
    knobs = KNOBS | {"tile_m": 48, "workgroup_x": 24, "workgroup_y": 64}
    _, (record,) = verified(OP, *AMPERE, *PROMOTE, *settings(**knobs))
    assert {violation["rule"] for violation in record["violations"]} >= {
        "tile-divides",
        "threads-divide-tile",
        "workgroup-power-of-two",
        "workgroup-invocations",
    }


def test_set_overrides_a_files_knob():
    assert verified(TOO_LARGE, *AMPERE, *settings(tile_k=32))[0] == 0


@pytest.mark.parametrize("allowed", ["shared-memory", "device"])
def test_allow_turns_a_rule_or_a_kind_into_a_warning(allowed):
    status, (record,) = verified(TOO_LARGE, *AMPERE, "--allow", allowed)
    assert (status, record["violations"]) == (0, [])
    assert "shared-memory" in [warning["rule"] for warning in record["warnings"]]


def test_a_knob_beyond_the_modelled_range_is_unsupported_and_cannot_be_allowed():
    arguments = (OP, *AMPERE, *PROMOTE, *settings(**KNOBS | {"tile_k": 1}, store_stage=1, pipeline_depth=9))
    status, (record,) = verified(*arguments)
    assert (status, record["verdict"]) == (3, "unsupported")
    assert verified(*arguments, "--allow", "scope")[0] == 2


def test_with_several_targets_a_violation_names_its_device():
    status, (record,) = verified(VALID, *AMPERE, "--target", "vp_android_baseline_2022")
    assert status == 1
    assert {violation["device"] for violation in record["violations"]} == {"vp_android_baseline_2022@vulkan"}


def test_an_unknown_subgroup_size_gives_unknown_until_it_is_supplied():
    arguments = (OP, "--target", "minimum@vulkan", *PROMOTE, *settings(**KNOBS))
    status, (record,) = verified(*arguments)
    assert (status, record["verdict"]) == (3, "unknown")
    assert "--subgroup-size" in record["reason"]
    assert verified(*arguments, "--subgroup-size", 32)[0] == 0


def test_a_bad_file_does_not_hide_the_others(tmp_path):
    (tmp_path / "cut.mlir").write_text(VALID.read_text()[:200])
    status, found = verified(tmp_path / "cut.mlir", tmp_path / "absent.mlir", TOO_LARGE, *AMPERE)
    assert (status, [record["verdict"] for record in found]) == (2, ["invalid"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((VALID,), "--target"),
        ((VALID, "--target", "amperee@vulkan"), "ampere"),
        ((OP, *AMPERE), "no config to verify"),
        ((OP, *AMPERE, *settings(tile_m=64)), "lacks"),
        ((VALID, *AMPERE, *settings(tile_mm=4)), "Did you mean tile_m?"),
        ((VALID, *AMPERE, *settings(tile_m="many")), "integer"),
        ((VALID, *AMPERE, "--set", "tile_m"), "KNOB=VALUE"),
        ((VALID, *AMPERE, "--allow", "shared-memroy"), "Did you mean shared-memory?"),
        ((VALID, *AMPERE, "--where", "tile_m >="), "tile_m >="),
        ((VALID, *AMPERE, "--where", "__import__('os')"), "__import__"),
        ((VALID, *AMPERE, "--pipeline", "BaseVectorise"), "Did you mean BaseVectorize?"),
        ((VALID, *AMPERE, "--pipeline", "BaseVectorize"), "its config is for MatmulPromoteVectorize"),
        ((VALID, *AMPERE, "--op", "absent"), "no op is named absent"),
        ((VALID, *AMPERE, "--timeout", "0"), "positive"),
        ((VALID, *AMPERE, "--output", ROOT / "absent/folder/file"), "cannot write"),
        ((ROOT / "examples", *AMPERE), "cannot read"),
    ],
)
def test_bad_input_gets_its_cause_and_status_2(arguments, cause):
    result = tilesat_command("verify", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


@pytest.mark.parametrize("value", [0, -64, 2**31, 2**64 + 64, 10**400])
@pytest.mark.parametrize("knob", KNOBS)
def test_zero_negative_and_huge_values_are_invalid_and_can_be_repaired(knob, value):
    (result,) = tilesat.explain(
        OP,
        target="ampere@vulkan",
        pipeline="MatmulPromoteVectorize",
        knobs=tilesat.verify(OP, target="ampere@vulkan", pipeline="MatmulPromoteVectorize", knobs=KNOBS)[
            0
        ].knobs
        | {knob: value},
    )
    assert result.verdict == "invalid"
    assert [change.knob for change in result.nearest.changes] == [knob]


def test_standard_input():
    result = tilesat_command("verify", "-", *AMPERE, "--format", "jsonl", stdin=TOO_LARGE.read_bytes())
    assert [(record["source"], record["verdict"]) for record in records(result)] == [("-", "invalid")]


def test_output_keeps_a_link_and_its_files_mode(tmp_path):
    file, link = tmp_path / "report.json", tmp_path / "link"
    file.write_text("old")
    file.chmod(0o600)
    link.symlink_to(file)
    tilesat_command("verify", VALID, *AMPERE, "--format", "json", "--output", link)
    assert json.loads(file.read_text())[0]["verdict"] == "valid"
    assert (link.is_symlink(), file.stat().st_mode & 0o777, len(list(tmp_path.iterdir()))) == (True, 0o600, 2)


def test_a_report_is_true_only_if_every_config_is_valid():
    assert tilesat.verify(tilesat.load(VALID), target="ampere@vulkan")
    assert not tilesat.verify(TOO_LARGE, target="ampere@vulkan")
    assert not tilesat.verify(VALID, target="gfx942@hip")  # unsupported is not valid


def test_every_public_name_is_in_the_manual():
    manual = (ROOT / "docs/python.md").read_text()
    for name in tilesat.__all__:
        assert getattr(tilesat, name).__name__ == name
        assert f"`{name}" in manual
