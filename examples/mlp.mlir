// mlp.mlir
func.func @mlp(%x: tensor<2048x1024xf16>, %up: tensor<1024x4096xf16>, %down: tensor<4096x1024xf16>)
    -> tensor<2048x1024xf32> {
  %wide = arith.constant dense<0.0> : tensor<2048x4096xf32>
  %sums = linalg.matmul ins(%x, %up : tensor<2048x1024xf16>, tensor<1024x4096xf16>)
      outs(%wide : tensor<2048x4096xf32>) -> tensor<2048x4096xf32>
  %curved = math.tanh %sums : tensor<2048x4096xf32>
  %hidden = arith.truncf %curved : tensor<2048x4096xf32> to tensor<2048x4096xf16>
  %narrow = arith.constant dense<0.0> : tensor<2048x1024xf32>
  %y = linalg.matmul ins(%hidden, %down : tensor<2048x4096xf16>, tensor<4096x1024xf16>)
      outs(%narrow : tensor<2048x1024xf32>) -> tensor<2048x1024xf32>
  return %y : tensor<2048x1024xf32>
}
