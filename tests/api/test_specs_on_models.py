"""Tuning specs beside the models that they are for, held against what the compiler marks."""

import re

import pytest
from command import tilesat_command
from fault_files import FAULTS, GFX942, dump, rules, verified

import tilesat
from tilesat.formats.mlir.configs.config import compilation_info
from tilesat.formats.mlir.specs import matcher
from tilesat.formats.mlir.specs.writing import APPLIED, SPEC_FLAG

pytestmark = pytest.mark.usefixtures("beside_the_fault_files")


def test_a_written_spec_is_valid_on_each_sibling_that_it_takes(tmp_path):
    (tmp_path / "dump.mlir").write_text(dump("siblings-model.mlir", "ampere@vulkan"))
    options = (
        "--op",
        "plain",
        "--pipeline",
        "CooperativeMatrixVectorize",
        "--sample",
        20,
        "--format",
        "spec",
    )
    tilesat_command("enumerate", tmp_path / "dump.mlir", *options, "--output", tmp_path / "specs")
    status, rows = verified(*(tmp_path / "specs").iterdir(), tmp_path / "dump.mlir")
    assert (status, len(rows)) == (0, 40)


@pytest.mark.parametrize(
    ("spec", "model"),
    [
        ("projection-spec.mlir", "fused-producer-model.mlir"),
        ("attention-spec.mlir", "attention-and-matmul-model.mlir"),
    ],
)
def test_each_op_that_iree_marks_gets_a_row(spec, model):
    marked = tilesat.loads(dump(model, GFX942, f"{SPEC_FLAG}={FAULTS / spec}")).subjects
    _, rows = verified(spec, "-", stdin=dump(model, GFX942))
    assert len(rows) == sum(each.entry.marked for each in marked) == 2


def test_fix_respells_a_spec_so_that_iree_applies_it(tmp_path):
    fixed = tilesat_command("explain", "older-spelling-spec.mlir", "--target", GFX942, "--fix").stdout
    (tmp_path / "fixed.mlir").write_text(fixed)
    tuned = dump("projection-model.mlir", GFX942, f"{SPEC_FLAG}={tmp_path / 'fixed.mlir'}")
    assert APPLIED in tuned
    assert tilesat.verify(tilesat.loads(tuned))[0].shared_memory_bytes == 26112


def test_one_matcher_of_an_older_release_keeps_the_others_from_passing_a_strict_check():
    older = (FAULTS / "older-spelling-spec.mlir").read_text()
    start, end = (
        older.index("  transform.named_sequence @match_"),
        older.index("  transform.named_sequence @__"),
    )
    current = (
        older[start:end].replace("projection", "other").replace("[256]", "[128]").replace("#info", "#new")
    )
    projection = tilesat.load(FAULTS / "projection-spec.mlir").subjects[0]
    both = f"#new = {compilation_info(projection.config)}\n{older[:end]}{current}{older[end:]}"
    both = both.replace("@match_projection -> @apply", "@match_projection -> @apply, @match_other -> @apply")
    _, other = tilesat.verify(tilesat.loads(both), target="gfx942", strict=True)
    assert [each.rule for each in other.violations] == ["older-spelling"]
    assert "@match_projection" in other.violations[0].message


def test_a_matcher_by_name_alone_can_be_idle():
    _, (row,) = verified("name-only-spec.mlir", "-", stdin=dump("projection-model.mlir", GFX942))
    assert rules(row["warnings"]) == ["matcher-matches-nothing"]


def test_an_audit_tries_each_matcher_on_few_ops(monkeypatch):
    spec = (FAULTS / "projection-spec.mlir").read_text()
    one = re.search(r"  transform\.named_sequence @match_projection.*?\n  }\n\n", spec, re.DOTALL)[0]
    rows = range(64, 64 * 201, 64)
    many = "".join(one.replace("projection", str(m)).replace("%m, [256]", f"%m, [{m}]") for m in rows)
    listed = ", ".join(f"@match_{m} -> @apply" for m in rows)
    text = spec.replace(one, many).replace("@match_projection -> @apply", listed)
    tries, admits = [], matcher.Matcher.admits
    monkeypatch.setattr(matcher.Matcher, "admits", lambda *given: tries.append(1) or admits(*given))
    assert len(tilesat.verify(tilesat.loads(text), models=["projection-model.mlir"], target=GFX942)) == 200
    assert 0 < len(tries) <= 3 * len(rows)


def test_new_specs_replace_the_old_ones_and_nothing_else(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for count in (20, 5):
        options = ("--target", "rdna2@vulkan", "--sample", count, "--format", "spec")
        tilesat_command("enumerate", "f32-matmul.mlir", *options, "--output", tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {
        "notes.txt",
        *(f"spec_{at}.mlir" for at in range(5)),
    }
