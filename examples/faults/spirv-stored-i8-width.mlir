// IREE 3.14 fails to compile this:
//   iree-compile --iree-hal-target-device=vulkan --iree-vulkan-target=sm_80 spirv-stored-i8-width.mlir -o module.vmfb
//   error: 'vector.bitcast' op source/result bitwidth of the minor 1-D vectors must be equal

#config = #iree_codegen.lowering_config<tile_sizes = [[16, 48], [1, 24], [0, 0, 1]]>
#translation = #iree_codegen.translation_info<pipeline = #iree_gpu.spirv_pipeline<BaseVectorize> workgroup_size = [2, 16, 1]>
#info = #iree_codegen.compilation_info<lowering_config = #config, translation_info = #translation>

func.func @main(%lhs: tensor<16x8xi8>, %rhs: tensor<8x48xi8>) -> tensor<16x48xi8> {
  %zero = arith.constant 0 : i8
  %empty = tensor.empty() : tensor<16x48xi8>
  %init = linalg.fill ins(%zero : i8) outs(%empty : tensor<16x48xi8>) -> tensor<16x48xi8>
  %result = linalg.matmul {compilation_info = #info}
    ins(%lhs, %rhs : tensor<16x8xi8>, tensor<8x48xi8>) outs(%init : tensor<16x48xi8>) -> tensor<16x48xi8>
  return %result : tensor<16x48xi8>
}
