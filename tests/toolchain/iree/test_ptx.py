"""What only NVIDIA's driver would find, once the module is loaded."""

import attrs
import pytest

import tilesat
from tilesat.encodings.iree.pipelines import VARIANTS, encode
from tilesat.formats.mlir.documents.standalone import standalone
from tilesat.request.examples import FOLDER
from tilesat.solver.check import complete
from tilesat.targets.iree.flags import compiler_flags
from tilesat.toolchain.iree.cases import Case
from tilesat.toolchain.iree.compiler import compile_module, dump_of, find_compiler
from tilesat.toolchain.iree.devices import fault_on
from tilesat.toolchain.iree.ptx import read_ptx

MINIMUM = "min.u16 %rs4, %rs3, 75;"


@pytest.mark.parametrize(
    ("code", "found"),
    [
        (f"{MINIMUM} setp.eq.b16 %p1, %rs4, 75;", True),
        ("max.s16 %rs4, %rs3, -2; setp.eq.b16 %p1, %rs4, -2;", True),
        (f"{MINIMUM} setp.eq.b16 %p1, %rs4, 7;", False),
        (f"{MINIMUM} setp.eq.b16 %p1, %rs3, 75;", False),
        (f"{MINIMUM} }} .visible .entry other() {{ setp.eq.b16 %p1, %rs4, 75;", False),
        ("min.u32 %r4, %r3, 75; setp.eq.b32 %p1, %r4, 75;", False),
    ],
)
def test_only_a_16_bit_minimum_that_is_tested_against_its_bound_counts(code, found):
    assert read_ptx([f".visible .entry kernel() {{ {code} }}"])["tests_narrow_minimum"] == found


@pytest.mark.parametrize(("name", "outcome"), [("h100@cuda", "miscompiled"), ("a100@cuda", None)])
def test_a_copy_that_lies_in_the_padding_is_miscompiled_for_sm_90(name, outcome):
    pytest.importorskip("iree.compiler")
    target, program = tilesat.load_target(name), FOLDER / "llvmgpu/examples/short_dequantized_rows.mlir"
    (subject,) = tilesat.loads(dump_of(program, compiler_flags(target))).subjects
    encoding = encode(subject.op, (target,), VARIANTS["TileAndFuse"])
    knobs = {
        "intrinsic": "NV_MMA_SYNC_F32_16x8x16_F16",
        "promote_result": False,
        "tile_m": 64,
        "tile_n": 64,
        "tile_k": 10,
    }
    knobs |= {"subgroup_tile_m": 4, "subgroup_tile_n": 4}
    case = Case(subject.op, target, None, origin="sample", dispatch=standalone(subject.entry, (1,)))
    case = attrs.evolve(case, config=encoding.write(knobs | complete(encoding.problem, knobs)))
    record, _ = compile_module(case.text, case.flags, 600, find_compiler()[1])
    assert (fault_on(target, record["kernel"]) or {}).get("outcome") == outcome


def test_tune_replaces_a_config_whose_constants_do_not_fit(tmp_path):
    """An H200's driver refused IREE's own kernel for this matmul."""
    pytest.importorskip("iree.compiler")
    program = tmp_path / "model.mlir"
    program.write_text("""
        func.func @main(%a: tensor<128x1000xf16>) -> tensor<128x192xf32> {
          %weights = arith.constant dense<0.0625> : tensor<1000x192xf16>
          %zeros = arith.constant dense<0.0> : tensor<128x192xf32>
          %r = linalg.matmul ins(%a, %weights : tensor<128x1000xf16>, tensor<1000x192xf16>)
              outs(%zeros : tensor<128x192xf32>) -> tensor<128x192xf32>
          return %r : tensor<128x192xf32>
        }""")
    (dispatch,) = tilesat.tune(program, target="h100@cuda", folder=tmp_path / "work", timeout=600).dispatches
    assert dispatch.action == "repaired"
    assert "B of constant memory" in dispatch.reason
