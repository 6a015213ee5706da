// IREE 3.14 makes a module for which NVIDIA's Vulkan driver 580 creates no pipeline (VK_ERROR_UNKNOWN). In
// one step, each thread loads 1,088 i64 and then forms 2,048 products.
//   iree-compile --iree-hal-target-device=vulkan --iree-vulkan-target=sm_80 spirv-register-spill.mlir -o module.vmfb
//   tilesat crosscheck spirv-register-spill.mlir --target ampere@vulkan --run

#config = #iree_codegen.lowering_config<tile_sizes = [[128, 64], [32, 2], [0, 0, 32]]>
#translation = #iree_codegen.translation_info<pipeline = #iree_gpu.spirv_pipeline<BaseVectorize> workgroup_size = [32, 4, 1]>
#info = #iree_codegen.compilation_info<lowering_config = #config, translation_info = #translation>

func.func @main(%lhs: tensor<128x96xi64>, %rhs: tensor<96x192xi64>) -> tensor<128x192xi64> {
  %zero = arith.constant 0 : i64
  %empty = tensor.empty() : tensor<128x192xi64>
  %init = linalg.fill ins(%zero : i64) outs(%empty : tensor<128x192xi64>) -> tensor<128x192xi64>
  %result = linalg.matmul {compilation_info = #info}
    ins(%lhs, %rhs : tensor<128x96xi64>, tensor<96x192xi64>) outs(%init : tensor<128x192xi64>) -> tensor<128x192xi64>
  return %result : tensor<128x192xi64>
}
