// IREE 3.14 fails to compile this:
//   iree-compile --iree-hal-target-device=hip --iree-rocm-target=gfx942 llvmgpu-padded-store-row.mlir -o module.vmfb
//   error: LLVM Translation failed for operation: builtin.unrealized_conversion_cast

#info = #iree_codegen.compilation_info<lowering_config = #iree_gpu.lowering_config<{mma_kind = #iree_gpu.mma_layout<MFMA_F32_16x16x16_F16>, padding = [16, 64, 32], promote_operands = [0, 1], reduction = [0, 0, 2], subgroup = [1, 2, 0], workgroup = [16, 64, 0]}>, translation_info = #iree_codegen.translation_info<pipeline = #iree_gpu.pipeline<TileAndFuse> workgroup_size = [128, 1, 1] subgroup_size = 64, {gpu_pipeline_options = #iree_gpu.pipeline_options<prefetch_num_stages = 0, no_reduce_shared_memory_bank_conflicts = false>}>>

func.func @main(%lhs: tensor<1x256xf16>, %rhs: tensor<256x1000xf16>) -> tensor<1x1000xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<1x1000xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<1x1000xf32>) -> tensor<1x1000xf32>
  %result = linalg.matmul {compilation_info = #info}
    ins(%lhs, %rhs : tensor<1x256xf16>, tensor<256x1000xf16>) outs(%init : tensor<1x1000xf32>) -> tensor<1x1000xf32>
  return %result : tensor<1x1000xf32>
}
