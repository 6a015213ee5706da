// IREE 3.14 fails to compile this:
//   iree-compile --iree-hal-target-device=vulkan --iree-vulkan-target=sm_80 spirv-shared-i8-width.mlir -o module.vmfb
//   error: 'vector.bitcast' op source/result bitwidth of the minor 1-D vectors must be equal

#config = #iree_codegen.lowering_config<tile_sizes = [[64, 64, 32]]>
#translation = #iree_codegen.translation_info<pipeline = #iree_gpu.spirv_pipeline<MatmulPromoteVectorize> workgroup_size = [8, 8, 1], {pipeline_depth = 1 : i64, store_stage = 1 : i64}>
#info = #iree_codegen.compilation_info<lowering_config = #config, translation_info = #translation>

func.func @main(%lhs: tensor<64x64xi8>, %rhs: tensor<64x64xi8>) -> tensor<64x64xi32> {
  %zero = arith.constant 0 : i32
  %empty = tensor.empty() : tensor<64x64xi32>
  %init = linalg.fill ins(%zero : i32) outs(%empty : tensor<64x64xi32>) -> tensor<64x64xi32>
  %result = linalg.matmul {compilation_info = #info}
    ins(%lhs, %rhs : tensor<64x64xi8>, tensor<64x64xi8>) outs(%init : tensor<64x64xi32>) -> tensor<64x64xi32>
  return %result : tensor<64x64xi32>
}
