// The greatest element of each row, and its place.
func.func @argmax(%a: tensor<200x49xf32>) -> (tensor<200xf32>, tensor<200xi32>) {
  %least = arith.constant dense<0xFF800000> : tensor<200xf32>
  %first = arith.constant dense<0> : tensor<200xi32>
  %result:2 = linalg.generic {
    indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>],
    iterator_types = ["parallel", "reduction"]}
    ins(%a : tensor<200x49xf32>) outs(%least, %first : tensor<200xf32>, tensor<200xi32>) {
  ^bb0(%x0: f32, %most: f32, %place: i32):
    %index = linalg.index 1 : index
    %here = arith.index_cast %index : index to i32
    %new = arith.maximumf %x0, %most : f32
    %is_greater = arith.cmpf ogt, %x0, %most : f32
    %new_place = arith.select %is_greater, %here, %place : i32
    linalg.yield %new, %new_place : f32, i32
  } -> (tensor<200xf32>, tensor<200xi32>)
  return %result#0, %result#1 : tensor<200xf32>, tensor<200xi32>
}
