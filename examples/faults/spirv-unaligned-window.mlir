// IREE 3.14 gives wrong numbers. The image becomes a buffer of vector<2xf32>, and the read at an odd filter
// position is rounded down to an even one.
//   iree-compile --iree-hal-target-device=vulkan --iree-vulkan-target=sm_80 spirv-unaligned-window.mlir -o module.vmfb
//   tilesat crosscheck spirv-unaligned-window.mlir --target ampere@vulkan --run

#config = #iree_codegen.lowering_config<tile_sizes = [[1, 8, 1, 16], [1, 1, 1, 2], [0, 0, 0, 0, 4, 1, 1], [0, 0, 1, 0]]>
#translation = #iree_codegen.translation_info<pipeline = #iree_gpu.spirv_pipeline<BaseVectorize> workgroup_size = [8, 1, 8]>
#info = #iree_codegen.compilation_info<lowering_config = #config, translation_info = #translation>

func.func @main(%lhs: tensor<2x4x6x18xf32>, %rhs: tensor<8x4x3x3xf32>) -> tensor<2x8x4x16xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<2x8x4x16xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<2x8x4x16xf32>) -> tensor<2x8x4x16xf32>
  %result = linalg.conv_2d_nchw_fchw {compilation_info = #info, dilations = dense<[1, 1]> : tensor<2xi64>, strides = dense<[1, 1]> : tensor<2xi64>}
    ins(%lhs, %rhs : tensor<2x4x6x18xf32>, tensor<8x4x3x3xf32>) outs(%init : tensor<2x8x4x16xf32>) -> tensor<2x8x4x16xf32>
  return %result : tensor<2x8x4x16xf32>
}
