// IREE 3.14 fails to compile this:
//   iree-compile --iree-hal-target-device=vulkan --iree-vulkan-target=sm_80 spirv-odd-sums.mlir -o module.vmfb
//   error: failed to legalize operation 'arith.constant'

#config = #iree_codegen.lowering_config<tile_sizes = [[192], [6], [0, 4]]>
#translation = #iree_codegen.translation_info<pipeline = #iree_gpu.spirv_pipeline<BaseVectorize> workgroup_size = [32, 1, 1]>
#info = #iree_codegen.compilation_info<lowering_config = #config, translation_info = #translation>

func.func @main(%rows: tensor<192x28xf32>) -> tensor<192xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<192xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<192xf32>) -> tensor<192xf32>
  %sums = linalg.generic {
      indexing_maps = [affine_map<(m, k) -> (m, k)>, affine_map<(m, k) -> (m)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%rows : tensor<192x28xf32>) outs(%init : tensor<192xf32>) attrs = {compilation_info = #info} {
  ^bb0(%element: f32, %sum: f32):
    %next = arith.addf %element, %sum : f32
    linalg.yield %next : f32
  } -> tensor<192xf32>
  return %sums : tensor<192xf32>
}
