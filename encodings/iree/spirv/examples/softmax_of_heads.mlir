// The dispatch of a normalization with two reductions, as in a softmax, with two parallel loops.
func.func @softmax(%a: tensor<12x16x16xf32>) -> tensor<12x16x16xf32> attributes {
    translation_info = #iree_codegen.translation_info<pipeline = #iree_gpu.spirv_pipeline<BaseVectorize>>} {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<12x16xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<12x16xf32>) -> tensor<12x16xf32>
  %maxima = linalg.generic {
    indexing_maps = [
      affine_map<(h, i, j) -> (h, i, j)>,
      affine_map<(h, i, j) -> (h, i)>],
    iterator_types = ["parallel", "parallel", "reduction"]}
    ins(%a : tensor<12x16x16xf32>) outs(%zeros : tensor<12x16xf32>) {
  ^bb0(%x0: f32, %old: f32):
    %new = arith.maxnumf %old, %x0 : f32
    linalg.yield %new : f32
  } -> tensor<12x16xf32>
  %sums = linalg.generic {
    indexing_maps = [
      affine_map<(h, i, j) -> (h, i, j)>,
      affine_map<(h, i, j) -> (h, i)>,
      affine_map<(h, i, j) -> (h, i)>],
    iterator_types = ["parallel", "parallel", "reduction"]}
    ins(%a, %maxima : tensor<12x16x16xf32>, tensor<12x16xf32>) outs(%zeros : tensor<12x16xf32>) {
  ^bb0(%x0: f32, %x1: f32, %old: f32):
    %score = arith.subf %x0, %x1 : f32
    %power = math.exp %score : f32
    %new = arith.addf %old, %power : f32
    linalg.yield %new : f32
  } -> tensor<12x16xf32>
  %blank = tensor.empty() : tensor<12x16x16xf32>
  %result = linalg.generic {
    indexing_maps = [
      affine_map<(h, i, j) -> (h, i, j)>,
      affine_map<(h, i, j) -> (h, i)>,
      affine_map<(h, i, j) -> (h, i, j)>],
    iterator_types = ["parallel", "parallel", "parallel"]}
    ins(%a, %sums : tensor<12x16x16xf32>, tensor<12x16xf32>) outs(%blank : tensor<12x16x16xf32>) {
  ^bb0(%x0: f32, %x1: f32, %old: f32):
    %new = arith.subf %x0, %x1 : f32
    linalg.yield %new : f32
  } -> tensor<12x16x16xf32>
  return %result : tensor<12x16x16xf32>
}
