// The dispatch of a matmul whose sums are stored beside their activation, as in training.
func.func @stored_sums(%a: tensor<50x64xf16>, %b: tensor<64x40xf16>) -> (tensor<50x40xf32>, tensor<50x40xf32>) attributes {
    translation_info = #iree_codegen.translation_info<pipeline = #iree_gpu.pipeline<TileAndFuse>>} {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<50x40xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<50x40xf32>) -> tensor<50x40xf32>
  %sums = linalg.matmul ins(%a, %b : tensor<50x64xf16>, tensor<64x40xf16>) outs(%zeros : tensor<50x40xf32>) -> tensor<50x40xf32>
  %result = linalg.generic {
    indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
    iterator_types = ["parallel", "parallel"]}
    ins(%sums : tensor<50x40xf32>) outs(%empty : tensor<50x40xf32>) {
  ^bb0(%x0: f32, %old: f32):
    %new = math.tanh %x0 : f32
    linalg.yield %new : f32
  } -> tensor<50x40xf32>
  return %sums, %result : tensor<50x40xf32>, tensor<50x40xf32>
}
