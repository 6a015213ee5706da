// IREE 3.14 multiplies cooperative matrices of f32 x f32, which the target does not have: see the operands
// of spirv.KHR.CooperativeMatrixMulAdd in the dump. NVIDIA's Vulkan driver 580 creates no pipeline for it.
//   iree-compile --iree-hal-target-device=vulkan --iree-vulkan-target=sm_80 spirv-widened-matrix.mlir -o module.vmfb \
//       --iree-hal-dump-executable-intermediates-to=dump

#config = #iree_codegen.lowering_config<tile_sizes = [[16, 16], [16, 16], [0, 0, 16], [16, 16, 16]]>
#translation = #iree_codegen.translation_info<pipeline = #iree_gpu.spirv_pipeline<CooperativeMatrixVectorize> workgroup_size = [32, 1, 1] subgroup_size = 32, {pipeline_depth = 1 : i64, store_stage = 1 : i64}>
#info = #iree_codegen.compilation_info<lowering_config = #config, translation_info = #translation>

func.func @main(%lhs: tensor<16x16xf16>, %rhs: tensor<16x16xf16>) -> tensor<16x16xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<16x16xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<16x16xf32>) -> tensor<16x16xf32>
  %result = linalg.matmul {compilation_info = #info}
    ins(%lhs, %rhs : tensor<16x16xf16>, tensor<16x16xf16>) outs(%init : tensor<16x16xf32>) -> tensor<16x16xf32>
  return %result : tensor<16x16xf32>
}
