// A convolution with batch 1, and a linear layer with its bias.
func.func @conv(%image: tensor<1x34x34x64xf32>, %filter: tensor<3x3x64x128xf32>) -> tensor<1x32x32x128xf32> {
  %zeros = arith.constant dense<0.0> : tensor<1x32x32x128xf32>
  %result = linalg.conv_2d_nhwc_hwcf
      ins(%image, %filter : tensor<1x34x34x64xf32>, tensor<3x3x64x128xf32>)
      outs(%zeros : tensor<1x32x32x128xf32>) -> tensor<1x32x32x128xf32>
  return %result : tensor<1x32x32x128xf32>
}

func.func @linear(%x: tensor<384x768xf32>, %weights: tensor<768x1024xf32>, %bias: tensor<1024xf32>)
    -> tensor<384x1024xf32> {
  %zeros = arith.constant dense<0.0> : tensor<384x1024xf32>
  %product = linalg.matmul ins(%x, %weights : tensor<384x768xf32>, tensor<768x1024xf32>)
      outs(%zeros : tensor<384x1024xf32>) -> tensor<384x1024xf32>
  %empty = tensor.empty() : tensor<384x1024xf32>
  %result = linalg.generic {
      indexing_maps = [affine_map<(m, n) -> (m, n)>, affine_map<(m, n) -> (n)>, affine_map<(m, n) -> (m, n)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%product, %bias : tensor<384x1024xf32>, tensor<1024xf32>) outs(%empty : tensor<384x1024xf32>) {
  ^bb0(%p: f32, %b: f32, %out: f32):
    %sum = arith.addf %p, %b : f32
    linalg.yield %sum : f32
  } -> tensor<384x1024xf32>
  return %result : tensor<384x1024xf32>
}
