// IREE 3.14 gives wrong numbers for negative inputs. The arith.extsi of eight loaded i8 becomes a mask and
// a logical shift.
//   iree-compile --iree-hal-target-device=vulkan --iree-vulkan-target=sm_80 spirv-sign-extension.mlir -o module.vmfb
//   tilesat crosscheck spirv-sign-extension.mlir --target ampere@vulkan --run

#config = #iree_codegen.lowering_config<tile_sizes = [[1, 8, 8], [1, 2, 1], [0, 0, 0, 8]]>
#translation = #iree_codegen.translation_info<pipeline = #iree_gpu.spirv_pipeline<BaseVectorize> workgroup_size = [8, 4, 1]>
#info = #iree_codegen.compilation_info<lowering_config = #config, translation_info = #translation>

func.func @main(%lhs: tensor<2x8x16xi8>, %rhs: tensor<2x16x8xi8>) -> tensor<2x8x8xi32> {
  %zero = arith.constant 0 : i32
  %empty = tensor.empty() : tensor<2x8x8xi32>
  %init = linalg.fill ins(%zero : i32) outs(%empty : tensor<2x8x8xi32>) -> tensor<2x8x8xi32>
  %result = linalg.batch_matmul {compilation_info = #info}
    ins(%lhs, %rhs : tensor<2x8x16xi8>, tensor<2x16x8xi8>) outs(%init : tensor<2x8x8xi32>) -> tensor<2x8x8xi32>
  return %result : tensor<2x8x8xi32>
}
