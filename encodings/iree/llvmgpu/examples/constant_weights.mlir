// The dispatch of a matmul whose weights are all one number.
func.func @constant_weights(%a: tensor<64x512xf32>) -> tensor<64x384xf32> attributes {
    translation_info = #iree_codegen.translation_info<pipeline = #iree_gpu.pipeline<TileAndFuse>>} {
  %weights = arith.constant dense<0.0625> : tensor<512x384xf32>
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<64x384xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<64x384xf32>) -> tensor<64x384xf32>
  %out = linalg.matmul ins(%a, %weights : tensor<64x512xf32>, tensor<512x384xf32>)
      outs(%zeros : tensor<64x384xf32>) -> tensor<64x384xf32>
  return %out : tensor<64x384xf32>
}
