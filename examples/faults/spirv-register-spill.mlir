// IREE 3.14 makes a module for which NVIDIA's Vulkan driver 580 creates no pipeline (VK_ERROR_UNKNOWN).
// Each thread loads 19,968 B of operands before it multiplies any.
//   iree-compile --iree-hal-target-device=vulkan --iree-vulkan-target=sm_80 spirv-register-spill.mlir -o module.vmfb
//   tilesat crosscheck spirv-register-spill.mlir --target ampere@vulkan --run

#config = #iree_codegen.lowering_config<tile_sizes = [[6, 192], [3, 12], [0, 0, 128]]>
#translation = #iree_codegen.translation_info<pipeline = #iree_gpu.spirv_pipeline<BaseVectorize> workgroup_size = [16, 2, 1]>
#info = #iree_codegen.compilation_info<lowering_config = #config, translation_info = #translation>

func.func @main(%lhs: tensor<6x384xf32>, %rhs: tensor<6x384x192xf32>) -> tensor<6x192xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<6x192xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<6x192xf32>) -> tensor<6x192xf32>
  %result = linalg.batch_vecmat {compilation_info = #info}
    ins(%lhs, %rhs : tensor<6x384xf32>, tensor<6x384x192xf32>) outs(%init : tensor<6x192xf32>) -> tensor<6x192xf32>
  return %result : tensor<6x192xf32>
}
