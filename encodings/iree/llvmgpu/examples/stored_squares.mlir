// Squares that are stored, and summed along each of 50 rows.
func.func @main(%rows: tensor<50x100xf32>) -> (tensor<50x100xf32>, tensor<50xf32>)
    attributes {translation_info = #iree_codegen.translation_info<pipeline = #iree_gpu.pipeline<TileAndFuse>>} {
  %squares_empty = tensor.empty() : tensor<50x100xf32>
  %squares = linalg.generic {
      indexing_maps = [affine_map<(p, r) -> (p, r)>, affine_map<(p, r) -> (p, r)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%rows : tensor<50x100xf32>) outs(%squares_empty : tensor<50x100xf32>) {
  ^bb0(%a: f32, %out: f32):
    %0 = arith.mulf %a, %a : f32
    linalg.yield %0 : f32
  } -> tensor<50x100xf32>
  %sums_empty = tensor.empty() : tensor<50xf32>
  %sums_zero = arith.constant 0.0 : f32
  %sums_init = linalg.fill ins(%sums_zero : f32) outs(%sums_empty : tensor<50xf32>) -> tensor<50xf32>
  %sums = linalg.generic {
      indexing_maps = [affine_map<(p, r) -> (p, r)>, affine_map<(p, r) -> (p)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%squares : tensor<50x100xf32>) outs(%sums_init : tensor<50xf32>) {
  ^bb0(%a: f32, %out: f32):
    %0 = arith.addf %out, %a : f32
    linalg.yield %0 : f32
  } -> tensor<50xf32>
  return %squares, %sums : tensor<50x100xf32>, tensor<50xf32>
}
