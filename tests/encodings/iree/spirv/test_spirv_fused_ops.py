"""Dispatches of several ops: their races, their buffers, and the repairs of IREE's own configs."""

from pathlib import Path

import pytest
from stored_dumps import outcomes, stored_dump

import tilesat
from tilesat.request.examples import FOLDER

DEPTHWISE = Path(__file__).parents[3] / "data/faults/depthwise-silu.mlir"
SOFTMAX, NORM = "dispatch_2_reduction", "dispatch_1_reduction"


def causes(result):
    return {each.cause for each in result.violations}


@pytest.mark.parametrize("target", ["lavapipe", "h100@vulkan", "mali-g715", "rdna3@vulkan"])
def test_a_depthwise_convolution_races_with_its_epilogue_even_in_one_subgroup(target):
    (result,) = tilesat.verify(tilesat.load(DEPTHWISE), target=target)
    assert (result.verdict, causes(result)) == ("invalid", {"missing-barrier/thread-mapping"})


def test_its_space_holds_just_the_tiles_whose_loops_keep_their_order():
    space = tilesat.enumerate_space(tilesat.load(DEPTHWISE), target="h100@vulkan", pipeline="BaseDistribute")
    shared = {tuple(loop for loop in ("oh", "ow", "oc") if each.knobs[f"tile_{loop}"] > 1) for each in space}
    assert shared == {(), ("oh",), ("ow",), ("oc",), ("oh", "ow")}


def test_a_sum_over_channels_races_with_an_op_that_starts_with_the_batch():
    (result,) = tilesat.explain(stored_dump("batch-norm-vulkan"), op=NORM)
    assert causes(result) == {"missing-barrier/thread-mapping"}
    assert result.nearest


def test_that_op_gets_the_steps_in_the_order_of_its_own_loops():
    knobs = {"tile_r0": 1, "tile_r1": 96, "workgroup_x": 96}
    dump = stored_dump("batch-norm-vulkan")
    (config,) = tilesat.enumerate_space(dump, op=NORM, pipeline="SubgroupReduce", knobs=knobs)
    assert "tile_sizes = [[], [1, 0, 96]]" in tilesat.write_spec([config], dump)


def test_a_softmax_whose_threads_each_keep_all_rows_has_a_repair():
    dump = stored_dump("split-attention-vulkan")
    (result,) = tilesat.verify(dump, op=SOFTMAX, target="h100@vulkan")
    assert causes(result) == {"private-memory"}
    assert f"{32 * 197 * 4:,} B" in result.violations[0].message
    assert tilesat.enumerate_space(dump, op=SOFTMAX, target="h100@vulkan", pipeline="SubgroupReduce")


def test_masked_steps_keep_their_partial_sums_in_shared_memory():
    knobs = {"tile_r": 64, "workgroup_x": 64}
    dump = stored_dump("split-attention-vulkan")
    (config,) = tilesat.enumerate_space(dump, op=SOFTMAX, pipeline="SubgroupReduce", knobs=knobs)
    assert config.measures["shared_memory_bytes"] == 536  # as IREE counts it


def test_a_long_softmax_runs_out_of_lavapipes_loops_unless_threads_share_its_rows():
    dump = stored_dump("long-softmax-lavapipe")
    (result,) = tilesat.verify(dump)
    assert causes(result) == {"lavapipe-loops"}
    assert {each.pipeline for each in tilesat.enumerate_space(dump)} == {"SubgroupReduce"}


def test_zero_points_race_by_default_and_have_a_repair_with_and_without_int64():
    dump = stored_dump("zero-points-vulkan")
    (result,) = tilesat.verify(dump)
    assert causes(result) == {"missing-barrier/promoted-producer"}
    shared = tilesat.enumerate_space(dump, target="h100@vulkan", pipeline="SubgroupReduce")
    assert {each.knobs["workgroup_x"] for each in shared} == {32}
    assert {each.pipeline for each in tilesat.enumerate_space(dump, target="mali-g715")} == {"BaseDistribute"}


def test_a_dequantized_filter_races_by_default_and_has_a_repair():
    dump = stored_dump("dequantized-filter-vulkan")
    (result,) = tilesat.verify(dump)
    assert causes(result) == {"missing-barrier/thread-mapping"}
    assert tilesat.enumerate_space(dump, pipeline="BaseVectorize")


def test_constant_weights_keep_irees_config():
    assert [each.verdict for each in tilesat.verify(stored_dump("constant-weights-vulkan"))] == ["valid"]


def test_a_gather_by_i64_is_valid_in_scalars_on_a_device_without_int64():
    dump = stored_dump("embedding-mali")
    assert [each.verdict for each in tilesat.verify(dump)] == ["valid"]
    assert {each.pipeline for each in tilesat.enumerate_space(dump)} == {"BaseDistribute"}


def test_a_body_that_computes_in_emulated_i64_takes_one_element_at_a_time():
    space = tilesat.enumerate_space(stored_dump("resize-mali"), pipeline="BaseVectorize")
    assert {each.knobs["thread_tile_p"] for each in space} == {1}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("long-softmax-lavapipe", {}),
        ("batch-norm-vulkan", {"op": NORM, "pipeline": "SubgroupReduce"}),
    ],
)
def test_the_repairs_give_right_numbers(name, options, lavapipe, tmp_path):
    assert outcomes(stored_dump(name), tmp_path, target="lavapipe", run=lavapipe, **options) == {"works"}


@pytest.mark.parametrize(
    ("name", "tiles", "threads"),
    [
        ("matmul_transpose_b_3072x3072x768_f16xf16xf32", {"m": 3072, "n": 128, "k": 2}, (2, 256, 1)),
        ("batch_matmul_448x56x384x96_f16xf16xf32", {"b": 16, "m": 56, "n": 384, "k": 2}, (32, 4, 4)),
    ],
)
def test_a_thread_with_hundreds_of_sums_is_not_valid_under_nvidias_driver(name, tiles, threads):
    knobs = {f"tile_{loop}": size for loop, size in tiles.items()} | {"pipeline_depth": 2, "store_stage": 0}
    knobs |= {f"workgroup_{axis}": count for axis, count in zip("xyz", threads, strict=True)}
    (result,) = tilesat.verify(name, target="h100@vulkan", pipeline="MatmulPromoteVectorize", knobs=knobs)
    assert result.verdict == "unsupported"
    assert causes(result) == {"register-spill/promoted-sums", "register-spill/thread-sums"}


@pytest.mark.parametrize(
    ("name", "verdict"), [("plain-convolution", "invalid"), ("addressed-convolution", "valid")]
)
def test_sums_go_stale_only_through_descriptors(name, verdict):
    (result,) = tilesat.verify(stored_dump(f"{name}-vulkan"), target="h100@vulkan")
    assert result.verdict == verdict
    assert all("--iree-vulkan-dispatch-abi=bda" in each.message for each in result.violations)


def test_an_average_that_gathers_its_input_reads_back_stale_sums():
    (result,) = tilesat.verify(stored_dump("gathered-average-vulkan"))
    assert causes(result) == {"output-reload"}


def test_a_stored_producer_is_read_back_unless_one_step_takes_the_row():
    path = FOLDER / "spirv/examples/stored_squares.mlir"
    space = tilesat.enumerate_space(tilesat.load(path), target="h100@vulkan")
    assert {(each.pipeline, each.knobs["tile_r"]) for each in space} == {("SubgroupReduce", 128)}


def test_sums_that_are_repeated_for_each_row_of_the_last_op_run_out_of_lavapipes_loops():
    (result,) = tilesat.verify(stored_dump("column-statistics-lavapipe"), op="dispatch_1")
    assert result.verdict == "invalid"
    assert "lavapipe-loops" in causes(result)


def test_five_sums_fail_to_compile_unless_a_second_dimension_splits_them():
    path = Path(__file__).parents[3] / "data/faults/sums-of-two-dimensions.mlir"
    space = tilesat.enumerate_space(tilesat.load(path), target="h100@vulkan", pipeline="BaseVectorize")
    shares = {(each.knobs["thread_tile_p0"], each.knobs["thread_tile_p1"]) for each in space}
    assert (2, 5) in shares
    assert not {(1, 5), (5, 1)} & shares


def test_a_reduction_with_two_results_stays_in_the_output_buffer_on_every_pipeline():
    dump = stored_dump("adaptive-average-vulkan")
    assert not tilesat.enumerate_space(dump, op="dispatch_1", target="h100@vulkan")
    assert tilesat.enumerate_space(dump, op="dispatch_1", target="h100@vulkan", allow=["output-reload"])


def test_sums_that_start_from_a_broadcast_bias_take_the_whole_tile_of_private_memory():
    knobs = {"tile_g": 4, "tile_oc": 8, "tile_oh": 32, "tile_ow": 32}
    options = {"op": "dispatch_1", "target": "h100@vulkan", "pipeline": "BaseVectorize", "knobs": knobs}
    dump = stored_dump("quantized-grouped-convolution-vulkan")
    assert not tilesat.enumerate_space(dump, **options)
    assert tilesat.enumerate_space(dump, **options, allow=["private-memory"])
