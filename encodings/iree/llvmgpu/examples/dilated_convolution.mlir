// A dilated convolution whose channels come first, so that its window slides along the last dimension.
func.func @conv(%image: tensor<2x16x20x20xf32>, %filter: tensor<32x16x3x3xf32>) -> tensor<2x32x16x16xf32> {
  %zeros = arith.constant dense<0.0> : tensor<2x32x16x16xf32>
  %out = linalg.conv_2d_nchw_fchw {strides = dense<1> : tensor<2xi64>, dilations = dense<2> : tensor<2xi64>}
      ins(%image, %filter : tensor<2x16x20x20xf32>, tensor<32x16x3x3xf32>)
      outs(%zeros : tensor<2x32x16x16xf32>) -> tensor<2x32x16x16xf32>
  return %out : tensor<2x32x16x16xf32>
}
