"""What shares an op's kernel."""

import pytest
from formats.mlir.samples import FILL, MATMUL, edited, entries, entry, function, generic

from tilesat.encodings.iree.rewrites import as_tiled
from tilesat.encodings.kernels.kernel import Operand
from tilesat.formats.mlir.kernels.module import module_text
from tilesat.formats.op_name import parse_op_name
from tilesat.solver.errors import TilesatError, UnsupportedError

M, N = ((0, 1),), ((1, 1),)
WHOLE = "64x128xf32"
ADD, EXP = "%y = arith.addf %a, %b : f32", "%y = math.exp %a : f32"


def elementwise(result, *inputs, body=ADD, out=("i,j", WHOLE)):
    operands = [(each, "i,j", WHOLE) if isinstance(each, str) else each for each in inputs]
    return generic(result, "i,j", operands, ("%empty", *out), body)


def after_matmul(*lines, dispatch=False):
    return entries(function(FILL, MATMUL, *lines, dispatch=dispatch))[0]


BIAS = elementwise("%biased", "%sum", ("%bias", "j", "128xf32"))
WIDEN = generic(
    "%bias", "i", [("%half", "i", "128xf16")], ("%e", "i", "128xf32"), "%y = arith.extf %a : f16 to f32"
)
both = pytest.mark.parametrize("dispatch", [False, True])


def test_an_op_without_a_fill_accumulates():
    assert entry(function(MATMUL)).op.accumulates
    assert not after_matmul().op.accumulates


@both
def test_a_chain_of_consumers_is_one_epilogue(dispatch):
    narrow = elementwise("%r", "%biased", body="%y = arith.truncf %a : f32 to f16", out=("j,i", "128x64xf16"))
    epilogue = after_matmul(BIAS, narrow, dispatch=dispatch).op.epilogue
    assert epilogue.inputs == (Operand("f32", (N,)),)
    assert epilogue.result == Operand("f16", (N, M))
    assert epilogue.body == ("arith.addf", "arith.truncf")


@both
def test_what_computes_another_input_joins_the_epilogue(dispatch):
    epilogue = entry(function(WIDEN, FILL, MATMUL, BIAS, dispatch=dispatch)).op.epilogue
    assert epilogue.inputs == (Operand("f16", (N,)),)
    assert sorted(epilogue.body) == ["arith.addf", "arith.extf"]


def test_a_broadcast_bias_is_read_as_a_vector():
    broadcast = (
        f"%wide = linalg.broadcast ins(%v : tensor<64xf32>) outs(%e : tensor<{WHOLE}>) dimensions = [1]"
    )
    assert after_matmul(broadcast, elementwise("%r", "%sum", "%wide")).op.epilogue.inputs == (
        Operand("f32", (M,)),
    )


@both
def test_an_epilogue_may_fork_and_join(dispatch):
    lines = elementwise("%gate", "%sum", body=EXP), elementwise("%r", "%sum", "%gate")
    epilogue = after_matmul(*lines, dispatch=dispatch).op.epilogue
    assert (epilogue.inputs, epilogue.body) == ((), ("math.exp", "arith.addf"))


def test_a_tensor_has_one_rank():
    flat = generic("%r", "i", [("%sum", "i", "8192xf32")], ("%e", "i", "8192xf32"), EXP)
    with pytest.raises(TilesatError, match="4:8: a tensor has 1 dimensions here, and 2 elsewhere"):
        after_matmul(flat)


def test_a_padded_result_may_keep_loops_apart():
    text = module_text(parse_op_name("conv_2d_nhwc_hwcf_1x8x8x16x1x1x4_f32"))
    assert len(as_tiled(entry(text).op, "vulkan").kernel.loops) == 3
    with pytest.raises(UnsupportedError, match="merges its loops"):
        as_tiled(entry(edited(text, "return", "%padded = tensor.pad")).op, "vulkan")


def test_a_result_with_another_use_ends_the_kernel():
    lines = BIAS, elementwise("%r", "%biased", body=EXP), f"test.use %biased : tensor<{WHOLE}>"
    assert after_matmul(*lines).op.epilogue.body == ("arith.addf",)


def test_a_dispatch_is_read_with_all_that_it_holds():
    def kernel(*lines):
        return entry(function(*lines, dispatch=True)).op

    assert len(kernel(FILL, MATMUL, BIAS, elementwise("%r", "%sum", body=EXP)).stored) == 2
    assert len(kernel(FILL, MATMUL, edited(MATMUL, "%sum", "%again")).reductions) == 1
    producer = generic("%lhs", "i,k", [("%x", "k,i", "32x64xf32")], ("%e", "i,k", "64x32xf32"), EXP)
    fused = kernel(producer, MATMUL)
    assert (fused.sources(fused.lhs)[0].loops, fused.producers[0].body) == ((2, 0), ("math.exp",))
    padded = kernel("%lhs = tensor.pad %x low[1, 0] high[1, 0] : tensor<62x32xf32>", MATMUL)
    assert [each.description[:10] for each in padded.unfused] == ["tensor.pad"]


@pytest.mark.parametrize(
    "lines",
    [
        [
            (
                "%rhs = linalg.broadcast ins(%w : tensor<128xf32>) outs(%e : tensor<32x128xf32>) "
                "dimensions = [0]"
            ),
            MATMUL,
        ],
        [
            MATMUL,
            "%flat = tensor.collapse_shape %sum [[0, 1]]",
            generic("%r", "i", [("%flat", "i", "8192xf32")], ("%e", "i", "8192xf32"), EXP),
        ],
    ],
    ids=["broadcast input", "reshaped result"],
)
def test_what_only_the_compiler_can_settle_asks_for_the_dump(lines):
    found = entries(function(*lines))
    assert found
    for each in found:
        with pytest.raises(UnsupportedError, match="the dump"):
            as_tiled(each.op, "vulkan")


def test_a_dispatch_may_compute_the_tensor_that_its_op_adds_to():
    spread = generic(
        "%init", "i,j", [("%bias", "j", "128xf32")], ("%e", "i,j", WHOLE), "%y = math.exp %a : f32"
    )
    kernel = entry(function(spread, MATMUL, dispatch=True)).op
    assert (kernel.accumulates, kernel.epilogue, kernel.unfused) == (True, None, ())
    assert kernel.initializer.inputs == kernel.loaded[2:] == (Operand("f32", (N,)),)


def test_a_fused_op_keeps_the_order_of_its_own_loops():
    swapped = generic("%r", "j,i", [("%sum", "i,j", WHOLE)], ("%e", "j,i", "128x64xf32"), EXP)
    assert after_matmul(swapped, dispatch=True).op.epilogue.loop_order == (1, 0)
    assert after_matmul(BIAS, dispatch=True).op.epilogue.loop_order == ()


def test_64_bit_integers_are_found_inside_a_body():
    body = "%i = arith.fptosi %a : f32 to i64\n%y = arith.sitofp %i : i64 to f32"
    rounded = elementwise("%r", "%sum", body=body)
    assert after_matmul(rounded, dispatch=True).op.i64_ops == ("arith.fptosi", "arith.sitofp")
    assert after_matmul(BIAS, dispatch=True).op.i64_ops == ()


def test_weights_that_are_one_number_ask_for_the_dump():
    weights = "%rhs = arith.constant dense<0.5> : tensor<32x128xf32>"
    with pytest.raises(UnsupportedError, match=r"arith\.constant.*the dump"):
        as_tiled(entries(function(weights, FILL, MATMUL))[0].op, "cuda")


@pytest.mark.parametrize(
    ("factor", "loops"),
    [("%a", ()), ("%b", (1,)), ("%constant", (1,)), ("%difference", ()), ("%column", (1,))],
)
def test_a_summed_product_tells_where_a_factor_stays_the_same(factor, loops):
    body = (
        "%difference = arith.subf %a, %b : f32 %j = linalg.index 1 : index "
        "%whole = arith.index_cast %j : index to i32 %column = arith.sitofp %whole : i32 to f32 "
        f"%p = arith.mulf %a, {factor} : f32 %y = arith.addf %out, %p : f32"
    )
    sums = generic("%r", "i,j", [("%x", "i,j", WHOLE), ("%s", "i", "64xf32")], ("%e", "i", "64xf32"), body)
    assert entry(function(sums, dispatch=True)).op.invariant_factor_loops == loops


def test_each_op_of_a_dispatch_is_listed_with_its_sources_and_whether_it_is_stored():
    lines = BIAS, elementwise("%r", "%sum", "%biased"), "iree_codegen.store_to_buffer %biased, %buffer"
    members = after_matmul(*lines, dispatch=True).op.members
    assert [(each.sources, each.stored, each.is_main) for each in members] == [
        ((), (False,), True),
        ((0,), (True,), False),
        ((0, 1), (True,), False),
    ]


def test_the_places_of_a_scatter_run_along_its_leading_loops():
    scatter = (
        "%r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true) "
        "ins(%updates, %places : tensor<4x8x32xf32>, tensor<4x8x1xi32>) outs(%table : tensor<64x32xf32>) "
        "{ ^bb0(%a: f32, %b: f32): iree_linalg_ext.yield %a : f32 } -> tensor<64x32xf32>"
    )
    assert entry(function(scatter, dispatch=True)).op.operands[1].indices == (M, N, ())
