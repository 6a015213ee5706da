// IREE 3.14 fails to compile this:
//   iree-compile --iree-hal-target-device=hip --iree-rocm-target=gfx942 llvmgpu-padded-store-stride.mlir -o module.vmfb
//   error: LLVM Translation failed for operation: builtin.unrealized_conversion_cast

#config = #iree_gpu.lowering_config<{mma_kind = #iree_gpu.mma_layout<MFMA_F32_16x16x16_F16>, padding = [64, 64, 1, 64], promote_operands = [0, 1], reduction = [0, 0, 0, 4], subgroup = [2, 2, 0, 0], workgroup = [64, 64, 1, 0]}>
#translation = #iree_codegen.translation_info<pipeline = #iree_gpu.pipeline<TileAndFuse> workgroup_size = [256, 1, 1] subgroup_size = 64>
#info = #iree_codegen.compilation_info<lowering_config = #config, translation_info = #translation>

func.func @main(%lhs: tensor<250x128x4xf16>, %rhs: tensor<128x64x4xf16>) -> tensor<250x64x4xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<250x64x4xf32>
  %init = linalg.fill
    ins(%zero : f32) outs(%empty : tensor<250x64x4xf32>) -> tensor<250x64x4xf32>
  %result = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d3, d2)>, affine_map<(d0, d1, d2, d3) -> (d3, d1, d2)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel", "reduction"], compilation_info = #info}
    ins(%lhs, %rhs : tensor<250x128x4xf16>, tensor<128x64x4xf16>) outs(%init : tensor<250x64x4xf32>) {
  ^bb0(%a: f16, %b: f16, %c: f32):
    %a_f32 = arith.extf %a : f16 to f32
    %b_f32 = arith.extf %b : f16 to f32
    %product = arith.mulf %a_f32, %b_f32 : f32
    %sum = arith.addf %c, %product : f32
    linalg.yield %sum : f32
  } -> tensor<250x64x4xf32>
  return %result : tensor<250x64x4xf32>
}
