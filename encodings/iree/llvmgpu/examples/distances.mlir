// The distance between each row of one matrix and each row of another.
func.func @distances(%a: tensor<50x64xf32>, %b: tensor<30x64xf32>) -> tensor<50x30xf32> {
  %zeros = arith.constant dense<0.0> : tensor<50x30xf32>
  %result = linalg.generic {
    indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>],
    iterator_types = ["parallel", "parallel", "reduction"]}
    ins(%a, %b : tensor<50x64xf32>, tensor<30x64xf32>) outs(%zeros : tensor<50x30xf32>) {
  ^bb0(%x0: f32, %x1: f32, %old: f32):
    %difference = arith.subf %x0, %x1 : f32
    %distance = math.absf %difference : f32
    %new = arith.addf %old, %distance : f32
    linalg.yield %new : f32
  } -> tensor<50x30xf32>
  return %result : tensor<50x30xf32>
}
