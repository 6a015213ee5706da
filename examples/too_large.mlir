#config = #iree_codegen.lowering_config<tile_sizes = [[128, 128, 64]]>
#translation = #iree_codegen.translation_info<
    pipeline = #iree_gpu.spirv_pipeline<MatmulPromoteVectorize>
    workgroup_size = [32, 8, 1], {pipeline_depth = 1, store_stage = 1}>
#info = #iree_codegen.compilation_info<lowering_config = #config, translation_info = #translation>

func.func @matmul(%lhs: tensor<1024x512xf32>, %rhs: tensor<512x2048xf32>) -> tensor<1024x2048xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<1024x2048xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<1024x2048xf32>) -> tensor<1024x2048xf32>
  %result = linalg.matmul {compilation_info = #info}
      ins(%lhs, %rhs : tensor<1024x512xf32>, tensor<512x2048xf32>)
      outs(%init : tensor<1024x2048xf32>) -> tensor<1024x2048xf32>
  return %result : tensor<1024x2048xf32>
}
