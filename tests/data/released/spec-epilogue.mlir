// Apply with iree-compile --iree-codegen-transform-dialect-library=FILE.
// IREE 3.14 reads --iree-codegen-tuning-spec-path=FILE for HIP only, and ignores it for Vulkan and CUDA.
module @tilesat_spec attributes {iree_codegen.tuning_spec_with_default_entrypoint, transform.with_named_sequence} {
  transform.named_sequence @apply_config(%op: !transform.any_op {transform.readonly},
                                         %config: !transform.any_param {transform.readonly}) {
    transform.annotate %op "compilation_info" = %config : !transform.any_op, !transform.any_param
    // A spec that matches nothing is no error to IREE: look for this mark in the dump.
    transform.annotate %op "__tuning_spec_applied__" : !transform.any_op
    transform.yield
  }

  transform.named_sequence @match_0_matmul_transpose_b_256x256x128_f32(%op: !transform.any_op {transform.readonly})
      -> (!transform.any_op, !transform.any_param)
      attributes {tilesat.epilogue = {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1)>], types = [f32], body = ["arith.maximumf"]}} {
    %batch, %m, %n, %k = transform.iree.match.contraction %op,
      lhs_type = f32, rhs_type = f32, output_type = f32,
      indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1)>]
      : !transform.any_op -> !transform.param<i64>
    transform.iree.match.dims_equal %batch, [] : !transform.param<i64>
    transform.iree.match.dims_equal %m, [256] : !transform.param<i64>
    transform.iree.match.dims_equal %n, [256] : !transform.param<i64>
    transform.iree.match.dims_equal %k, [128] : !transform.param<i64>
    %config = transform.param.constant #iree_codegen.compilation_info<lowering_config = #iree_codegen.lowering_config<tile_sizes = [[128, 128, 8]]>, translation_info = #iree_codegen.translation_info<pipeline = #iree_gpu.spirv_pipeline<MatmulPromoteVectorize> workgroup_size = [8, 128, 1], {pipeline_depth = 0 : i64, store_stage = 0 : i64}>> -> !transform.any_param
    transform.yield %op, %config : !transform.any_op, !transform.any_param
  }

  transform.named_sequence @__kernel_config(%function: !transform.any_op {transform.consumed}) -> !transform.any_op
      attributes {iree_codegen.tuning_spec_entrypoint} {
    %result = transform.foreach_match in %function
      @match_0_matmul_transpose_b_256x256x128_f32 -> @apply_config
      : (!transform.any_op) -> !transform.any_op
    transform.yield %result : !transform.any_op
  }
}
