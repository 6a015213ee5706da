"""Faults that exported layers brought out, each held against the real compiler or a real device."""

import re

import pytest

import tilesat
from tilesat.request.examples import FOLDER
from tilesat.targets.iree.flags import compiler_flags
from tilesat.toolchain.iree.compiler import dump_of

pytest.importorskip("iree.compiler")

EXAMPLES = FOLDER / "llvmgpu/examples"


def contraction(indices, sizes, types=("f32", "f32", "f32"), spare=0):
    """The loops that the result lacks are summed. The image has `spare` unread rows and columns."""

    def extent(index):
        terms = [term.rpartition("*")[::2] for term in index.split("+")]
        return 1 + sum(int(step or 1) * (sizes[loop] - 1) for step, loop in terms) + spare * (len(terms) > 1)

    a, b, c = (
        f"tensor<{'x'.join(str(extent(index)) for index in each.split(','))}x{element}>"
        for each, element in zip(indices, types, strict=True)
    )
    maps = ", ".join(f"affine_map<({', '.join(sizes)}) -> ({each})>" for each in indices)
    kinds = ", ".join('"parallel"' if loop in indices[2] else '"reduction"' for loop in sizes)
    sums, kind = types[2], types[2][0]
    extension = "arith.extf" if kind == "f" else "arith.extsi"
    widened = [f"%{x}w = {extension} %{x} : {types[0]} to {sums}" for x in "xy" if types[0] != sums]
    return f"""
        func.func @main(%a: {a}, %b: {b}) -> {c} {{
          %zeros = arith.constant dense<{"0.0" if kind == "f" else 0}> : {c}
          %r = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}
            ins(%a, %b : {a}, {b}) outs(%zeros : {c}) {{
          ^bb0(%x: {types[0]}, %y: {types[1]}, %sum: {sums}):
            {" ".join(widened)}
            %product = arith.mul{kind} {"%xw, %yw" if widened else "%x, %y"} : {sums}
            %new = arith.add{kind} %sum, %product : {sums}
            linalg.yield %new : {sums}
          }} -> {c}
          return %r : {c}
        }}"""


def dump(text, target):
    return tilesat.loads(dump_of(text, compiler_flags(tilesat.load_target(target))))


def causes(result):
    return {violation.cause for violation in result.violations}


@pytest.mark.parametrize(
    ("lhs", "rhs", "right"),
    [("m,k", "k,n", True), ("n,k", "m,k", True), ("k,n", "m,k", False), ("n,k", "k,m", False)],
)
def test_swapped_i8_operands_lose_their_sign_unless_both_have_k_last(lhs, rhs, right, lavapipe, tmp_path):
    text = contraction((lhs, rhs, "m,n"), {"m": 8, "n": 16, "k": 16}, ("i8", "i8", "i32"))
    # This target has dot products, and lavapipe can run its module.
    options = {"target": "ampere@vulkan", "pipeline": "BaseVectorize", "knobs": {"tile_k": 8}}
    given = dump(text, options["target"])
    assert bool(tilesat.enumerate_space(given, **options)) == right
    options |= {"allow": "sign-extension", "sample": 1, "near_misses": 0, "timeout": 600}
    (result,) = tilesat.cross_check(given, run=lavapipe, folder=tmp_path, **options).results
    assert result.observed.outcome == ("works" if right else "wrong result")


# On an H200, or interpreted from its PTX, each gave the CPU's numbers or did not.
@pytest.mark.parametrize(("tile_m", "vector_k", "right"), [(16, 2, True), (32, 1, True), (32, 2, False)])
def test_lanes_mix_up_the_sums_of_a_result_whose_loops_are_permuted(tile_m, vector_k, right):
    text = contraction(("m,b,k", "k,b,n", "m,b,n"), {"b": 4, "n": 8, "m": 64, "k": 16})
    knobs = {"tile_b": 1, "tile_n": 2, "tile_m": tile_m, "tile_k": 16, "lanes_m": 8, "thread_tile_m": 2}
    knobs |= {"lanes_k": 4, "thread_tile_k": vector_k}
    (result,) = tilesat.verify(
        tilesat.loads(text), target="h100@cuda", pipeline="VectorDistribute", knobs=knobs
    )
    assert causes(result) == (set() if right else {"product-order/result-loops"})


@pytest.mark.parametrize(("dilation", "broken"), [(1, set()), (2, {"dilated-gather"})])
def test_irees_own_config_gathers_a_dilated_window_wrongly(dilation, broken):
    image, sizes = f"b,h+{dilation}*x,w+{dilation}*y", {"b": 16, "h": 3, "w": 3, "f": 16, "x": 4, "y": 8}
    text = contraction((image, "x,y,f", "b,h,w,f"), sizes, ("f16", "f16", "f32"))
    (result,) = tilesat.verify(dump(text, "h100@cuda"), target="h100@cuda")
    assert causes(result) == broken


@pytest.mark.parametrize("spare", [0, 1])
def test_irees_own_padding_of_an_image_fails_where_rows_are_unread(spare, tmp_path):
    sizes = {"h": 14, "w": 14, "f": 16, "x": 3, "y": 3, "c": 64}
    given = dump(contraction(("2*h+x,2*w+y,c", "x,y,c,f", "h,w,f"), sizes, spare=spare), "mi300x@hip")
    (result,) = tilesat.cross_check(given, target="mi300x@hip", folder=tmp_path, timeout=600).results
    expected = ({"padded-image-shrinks"}, "compile error") if spare else (set(), "compiles")
    assert (causes(result.judgement), result.observed.outcome) == expected


def test_a_single_rows_intermediates_all_take_shared_memory(tmp_path):
    row = "!torch.vtensor<[1,80],f32>"
    text = f"""
        func.func @main(%x: {row}, %y: {row}, %scale: !torch.vtensor<[80],f32>) -> {row}
            attributes {{torch.onnx_meta.opset_version = 20 : si64}} {{
          %sum = torch.operator "onnx.Add"(%x, %y) : ({row}, {row}) -> {row}
          %r = torch.operator "onnx.LayerNormalization"(%sum, %scale, %scale)
              : ({row}, !torch.vtensor<[80],f32>, !torch.vtensor<[80],f32>) -> {row}
          return %r : {row}
        }}"""
    flags = [*compiler_flags(tilesat.load_target("mi300x@hip")), "--iree-opt-level=O3"]
    report = tilesat.cross_check(tilesat.loads(dump_of(text, flags)), target="mi300x@hip", folder=tmp_path)
    (result,) = report.results
    assert result.predicted_shared_memory_bytes == result.shared_memory_bytes > 2 * 80 * 4


def compiled(text, target, tmp_path, **options):
    """A few valid configs of a program's one dispatch, each with what the compiler makes of it."""
    given = tilesat.loads(
        dump_of(text, [*compiler_flags(tilesat.load_target(target)), "--iree-opt-level=O3"])
    )
    options |= {"sample": 4, "near_misses": 0, "timeout": 600}
    return tilesat.cross_check(given, target=target, folder=tmp_path, **options).results


@pytest.mark.parametrize("name", ["total", "stored_squares"])
def test_each_listed_config_of_an_unusual_reduction_compiles(name, tmp_path):
    text = re.sub(r"attributes \{translation_info.*>\} ", "", (EXAMPLES / f"{name}.mlir").read_text())
    results = compiled(text, "gfx942@hip", tmp_path)
    assert {(each.judgement.verdict, each.observed.outcome) for each in results} == {("valid", "compiles")}


def test_a_padded_op_with_two_results_takes_a_buffer_for_the_sums(tmp_path):
    text = contraction(("m,k", "k,n", "m,n"), {"m": 50, "n": 40, "k": 64}, ("f16", "f16", "f32"))
    wide, narrow = "tensor<50x40xf32>", "tensor<50x40xf16>"
    text = text.replace(f"-> {wide} {{", f"-> ({narrow}, {narrow}) {{").replace(
        f"return %r : {wide}",
        f"""%half = arith.truncf %r : {wide} to {narrow}
            %square = arith.mulf %half, %half : {narrow}
            return %half, %square : {narrow}, {narrow}""",
    )
    knobs = {"intrinsic": "NV_MMA_SYNC_F32_16x8x16_F16", "promote_result": False, "bank_padding": False}
    results = compiled(
        text, "h100@cuda", tmp_path, pipeline="TileAndFuse", knobs=knobs | {"tile_m": 64, "tile_n": 32}
    )
    assert [each.shared_memory_agrees for each in results] == [True] * 4


def test_a_producer_that_is_not_modelled_does_not_hide_a_wrong_gather():
    """An H200 gave wrong numbers for IREE's own config of such a convolution."""
    sizes = {"b": 4, "h": 4, "w": 8, "f": 96, "x": 2, "y": 3, "c": 4}
    weights, stored = "tensor<2x3x4x96xf16>", "tensor<2x3x4x96xi8>"
    text = contraction(("b,c,h+x,w+y", "x,y,c,f", "b,h,w,f"), sizes, ("f16", "f16", "f16"))
    text = text.replace(f"%b: {weights}", f"%q: {stored}, %scales: tensor<3xf16>").replace(
        "%zeros =",
        f"""%blank = tensor.empty() : {weights}
            %spread = linalg.broadcast ins(%scales : tensor<3xf16>) outs(%blank : {weights})
                dimensions = [0, 2, 3]
            %wide = arith.sitofp %q : {stored} to {weights}
            %b = arith.mulf %wide, %spread : {weights}
            %zeros =""",
    )
    (result,) = tilesat.verify(dump(text, "h100@cuda"), target="h100@cuda")
    assert "product-order/implicit-gemm" in causes(result)


def test_an_op_that_only_shares_an_input_with_a_softmax_is_not_modelled():
    """IREE fuses the two, and then fails to compile the dispatch under Vulkan."""
    rows = "tensor<6x64x64xf32>"
    text = f"""
        func.func @main(%a: {rows}) -> ({rows}, {rows}) {{
          %factor = arith.constant dense<0.125> : {rows}
          %scaled = arith.mulf %a, %factor : {rows}
          %empty = tensor.empty() : {rows}
          %r = linalg.softmax dimension(2) ins(%scaled : {rows}) outs(%empty : {rows}) -> {rows}
          return %r, %scaled : {rows}, {rows}
        }}"""
    flags = [*compiler_flags(tilesat.load_target("h100@vulkan")), "--iree-opt-level=O3"]
    (result,) = tilesat.verify(tilesat.loads(dump_of(text, flags)), target="h100@vulkan")
    assert result.verdict == "unsupported"
