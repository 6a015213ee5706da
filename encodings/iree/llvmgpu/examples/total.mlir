// The sum of a whole vector, as a loss is.
func.func @total(%a: tensor<14xf32>) -> tensor<f32> {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %result = linalg.generic {
    indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
    iterator_types = ["reduction"]}
    ins(%a : tensor<14xf32>) outs(%zero : tensor<f32>) {
  ^bb0(%x0: f32, %old: f32):
    %new = arith.addf %old, %x0 : f32
    linalg.yield %new : f32
  } -> tensor<f32>
  return %result : tensor<f32>
}
