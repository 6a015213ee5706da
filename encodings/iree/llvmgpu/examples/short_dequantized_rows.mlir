// A matmul that dequantizes rows of 75 weights in its dispatch.
func.func @short_rows(%a: tensor<64x75xf16>, %q: tensor<64x75xi8>, %scales: tensor<64xf16>) -> tensor<64x64xf32> {
  %blank = tensor.empty() : tensor<64x75xf16>
  %weights = linalg.generic {
    indexing_maps = [affine_map<(n, k) -> (n, k)>, affine_map<(n, k) -> (n)>, affine_map<(n, k) -> (n, k)>],
    iterator_types = ["parallel", "parallel"]}
    ins(%q, %scales : tensor<64x75xi8>, tensor<64xf16>) outs(%blank : tensor<64x75xf16>) {
  ^bb0(%x0: i8, %x1: f16, %old: f16):
    %wide = arith.sitofp %x0 : i8 to f16
    %new = arith.mulf %wide, %x1 : f16
    linalg.yield %new : f16
  } -> tensor<64x75xf16>
  %zeros = arith.constant dense<0.0> : tensor<64x64xf32>
  %result = linalg.matmul
    indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
    ins(%a, %weights : tensor<64x75xf16>, tensor<64x75xf16>) outs(%zeros : tensor<64x64xf32>) -> tensor<64x64xf32>
  return %result : tensor<64x64xf32>
}
