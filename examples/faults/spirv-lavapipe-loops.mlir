// IREE 3.14 makes a right kernel, but lavapipe (Mesa 22.3) leaves its loop after 65,535 of the 70,000
// steps.
//   iree-compile --iree-hal-target-device=vulkan --iree-vulkan-target=llvmpipe spirv-lavapipe-loops.mlir -o module.vmfb
//   tilesat crosscheck spirv-lavapipe-loops.mlir --target llvmpipe@vulkan --run

#config = #iree_codegen.lowering_config<tile_sizes = [[2, 8], [2, 1], [0, 0, 1]]>
#translation = #iree_codegen.translation_info<pipeline = #iree_gpu.spirv_pipeline<BaseVectorize> workgroup_size = [8, 1, 1]>
#info = #iree_codegen.compilation_info<lowering_config = #config, translation_info = #translation>

func.func @main(%lhs: tensor<2x70000xf32>, %rhs: tensor<70000x8xf32>) -> tensor<2x8xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<2x8xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<2x8xf32>) -> tensor<2x8xf32>
  %result = linalg.matmul {compilation_info = #info}
    ins(%lhs, %rhs : tensor<2x70000xf32>, tensor<70000x8xf32>) outs(%init : tensor<2x8xf32>) -> tensor<2x8xf32>
  return %result : tensor<2x8xf32>
}
