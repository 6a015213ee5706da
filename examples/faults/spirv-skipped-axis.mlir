// IREE 3.14 fails to compile this:
//   iree-compile --iree-hal-target-device=vulkan --iree-vulkan-target=sm_80 spirv-skipped-axis.mlir -o module.vmfb
//   error: Trying to map to fewer GPU threads than loop iterations

#config = #iree_codegen.lowering_config<tile_sizes = [[64, 4, 8]]>
#translation = #iree_codegen.translation_info<pipeline = #iree_gpu.spirv_pipeline<MatmulPromoteVectorize> workgroup_size = [1, 32, 1], {pipeline_depth = 1 : i64, store_stage = 1 : i64}>
#info = #iree_codegen.compilation_info<lowering_config = #config, translation_info = #translation>

func.func @main(%lhs: tensor<64x16xf32>, %rhs: tensor<16x8xf32>) -> tensor<64x8xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<64x8xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<64x8xf32>) -> tensor<64x8xf32>
  %result = linalg.matmul {compilation_info = #info}
    ins(%lhs, %rhs : tensor<64x16xf32>, tensor<16x8xf32>) outs(%init : tensor<64x8xf32>) -> tensor<64x8xf32>
  return %result : tensor<64x8xf32>
}
