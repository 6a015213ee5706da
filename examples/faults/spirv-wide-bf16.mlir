// IREE 3.14 fails to compile this:
//   iree-compile --iree-hal-target-device=vulkan --iree-vulkan-target=sm_80 spirv-wide-bf16.mlir -o module.vmfb
//   error: failed to legalize operation 'vector.bitcast'

#config = #iree_codegen.lowering_config<tile_sizes = [[8, 8], [2, 1], [0, 0, 8]]>
#translation = #iree_codegen.translation_info<pipeline = #iree_gpu.spirv_pipeline<BaseVectorize> workgroup_size = [8, 4, 1]>
#info = #iree_codegen.compilation_info<lowering_config = #config, translation_info = #translation>

func.func @main(%lhs: tensor<8x16xbf16>, %rhs: tensor<16x8xbf16>) -> tensor<8x8xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<8x8xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<8x8xf32>) -> tensor<8x8xf32>
  %result = linalg.matmul {compilation_info = #info}
    ins(%lhs, %rhs : tensor<8x16xbf16>, tensor<16x8xbf16>) outs(%init : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %result : tensor<8x8xf32>
}
