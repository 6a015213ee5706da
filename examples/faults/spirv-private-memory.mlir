// IREE 3.14 makes a module for which NVIDIA's Vulkan driver 580 creates no pipeline (VK_ERROR_UNKNOWN).
// Each thread gets a private copy of the whole workgroup's tile, 16,384 B, of which it uses 64 B.
//   iree-compile --iree-hal-target-device=vulkan --iree-vulkan-target=sm_80 spirv-private-memory.mlir -o module.vmfb
//   tilesat crosscheck spirv-private-memory.mlir --target ampere@vulkan --run

#config = #iree_codegen.lowering_config<tile_sizes = [[1, 4, 16, 64], [1, 2, 2, 4], [0, 0, 0, 0, 1, 1, 4], [0, 1, 0, 0]]>
#translation = #iree_codegen.translation_info<pipeline = #iree_gpu.spirv_pipeline<BaseVectorize> workgroup_size = [16, 8, 2]>
#info = #iree_codegen.compilation_info<lowering_config = #config, translation_info = #translation>

func.func @main(%lhs: tensor<2x18x18x8xf32>, %rhs: tensor<3x3x8x64xf32>, %in0: tensor<64xf32>) -> tensor<2x16x16x64xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<2x16x16x64xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<2x16x16x64xf32>) -> tensor<2x16x16x64xf32>
  %result = linalg.conv_2d_nhwc_hwcf {compilation_info = #info, dilations = dense<[1, 1]> : tensor<2xi64>, strides = dense<[1, 1]> : tensor<2xi64>}
    ins(%lhs, %rhs : tensor<2x18x18x8xf32>, tensor<3x3x8x64xf32>) outs(%init : tensor<2x16x16x64xf32>) -> tensor<2x16x16x64xf32>
  %space = tensor.empty() : tensor<2x16x16x64xf32>
  %fused = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
    ins(%result, %in0 : tensor<2x16x16x64xf32>, tensor<64xf32>) outs(%space : tensor<2x16x16x64xf32>) {
  ^bb0(%x0: f32, %x1: f32, %out: f32):
    %sum1 = arith.addf %x0, %x1 : f32
    linalg.yield %sum1 : f32
  } -> tensor<2x16x16x64xf32>
  return %fused : tensor<2x16x16x64xf32>
}
