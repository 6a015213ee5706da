// The dispatch of attention over 48 tokens, with a causal mask that is computed beside it.
func.func @causal_attention(%query: tensor<4x48x32xf16>, %key: tensor<4x48x32xf16>, %value: tensor<4x48x32xf16>) -> tensor<4x48x32xf16> attributes {
    translation_info = #iree_codegen.translation_info<pipeline = #iree_gpu.pipeline<VectorDistribute>>} {
  %scale = arith.constant 0.125 : f16
  %seen = arith.constant 0.0 : f16
  %hidden = arith.constant 0xFC00 : f16
  %blank = tensor.empty() : tensor<4x48x48xf16>
  %mask = linalg.generic {
    indexing_maps = [affine_map<(b, m, k2) -> (b, m, k2)>],
    iterator_types = ["parallel", "parallel", "parallel"]}
    outs(%blank : tensor<4x48x48xf16>) {
  ^bb0(%old: f16):
    %row = linalg.index 1 : index
    %column = linalg.index 2 : index
    %is_past = arith.cmpi sge, %row, %column : index
    %new = arith.select %is_past, %seen, %hidden : f16
    linalg.yield %new : f16
  } -> tensor<4x48x48xf16>
  %empty = tensor.empty() : tensor<4x48x32xf16>
  %result = iree_linalg_ext.attention <
    indexing_maps = [
      affine_map<(b, m, n, k1, k2) -> (b, m, k1)>,
      affine_map<(b, m, n, k1, k2) -> (b, k2, k1)>,
      affine_map<(b, m, n, k1, k2) -> (b, k2, n)>,
      affine_map<(b, m, n, k1, k2) -> ()>,
      affine_map<(b, m, n, k1, k2) -> (b, m, k2)>,
      affine_map<(b, m, n, k1, k2) -> (b, m, n)>]>
    ins(%query, %key, %value, %scale, %mask : tensor<4x48x32xf16>, tensor<4x48x32xf16>, tensor<4x48x32xf16>, f16, tensor<4x48x48xf16>)
    outs(%empty : tensor<4x48x32xf16>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<4x48x32xf16>
  return %result : tensor<4x48x32xf16>
}
