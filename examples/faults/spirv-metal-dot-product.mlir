// IREE 3.14 fails to compile this:
//   iree-compile --iree-hal-target-device=metal --iree-metal-compile-to-metallib=false spirv-metal-dot-product.mlir -o module.vmfb
//   error: Capability 'DotProduct' requires min version v1.6

#config = #iree_codegen.lowering_config<tile_sizes = [[8, 16], [2, 2], [0, 0, 4]]>
#translation = #iree_codegen.translation_info<pipeline = #iree_gpu.spirv_pipeline<BaseVectorize> workgroup_size = [8, 4, 1]>
#info = #iree_codegen.compilation_info<lowering_config = #config, translation_info = #translation>

func.func @main(%lhs: tensor<8x16xi8>, %rhs: tensor<16x16xi8>) -> tensor<8x16xi32> {
  %zero = arith.constant 0 : i32
  %empty = tensor.empty() : tensor<8x16xi32>
  %init = linalg.fill ins(%zero : i32) outs(%empty : tensor<8x16xi32>) -> tensor<8x16xi32>
  %result = linalg.matmul {compilation_info = #info}
    ins(%lhs, %rhs : tensor<8x16xi8>, tensor<16x16xi8>) outs(%init : tensor<8x16xi32>) -> tensor<8x16xi32>
  return %result : tensor<8x16xi32>
}
