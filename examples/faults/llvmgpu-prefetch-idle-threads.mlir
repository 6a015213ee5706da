// IREE 3.14 crashes on this:
//   iree-compile --iree-hal-target-device=hip --iree-rocm-target=gfx942 llvmgpu-prefetch-idle-threads.mlir -o module.vmfb

#config = #iree_gpu.lowering_config<{mma_kind = #iree_gpu.mma_layout<MFMA_F32_16x16x16_F16>, promote_operands = [0, 1], reduction = [0, 0, 1], subgroup = [1, 1, 0], workgroup = [80, 32, 0]}>
#translation = #iree_codegen.translation_info<pipeline = #iree_gpu.pipeline<TileAndFuse> workgroup_size = [640, 1, 1] subgroup_size = 64, {gpu_pipeline_options = #iree_gpu.pipeline_options<prefetch_num_stages = 3>}>
#info = #iree_codegen.compilation_info<lowering_config = #config, translation_info = #translation>

func.func @main(%lhs: tensor<160x128xf16>, %rhs: tensor<128x128xf16>) -> tensor<160x128xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<160x128xf32>
  %init = linalg.fill
    ins(%zero : f32) outs(%empty : tensor<160x128xf32>) -> tensor<160x128xf32>
  %result = linalg.matmul {compilation_info = #info}
    ins(%lhs, %rhs : tensor<160x128xf16>, tensor<128x128xf16>) outs(%init : tensor<160x128xf32>) -> tensor<160x128xf32>
  return %result : tensor<160x128xf32>
}
