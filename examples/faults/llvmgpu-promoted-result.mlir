// IREE 3.14 compiles this in silence, into a kernel that gives wrong numbers:
//   tilesat crosscheck llvmgpu-promoted-result.mlir --target sm_80@cuda --run

#config = #iree_gpu.lowering_config<{mma_kind = #iree_gpu.mma_layout<NV_MMA_SYNC_F32_16x8x16_F16>, promote_operands = [0, 1, 2], reduction = [0, 0, 64], subgroup_basis = [[2, 2, 1], [0, 1, 2]], workgroup = [64, 64, 0]}>
#translation = #iree_codegen.translation_info<pipeline = #iree_gpu.pipeline<VectorDistribute> workgroup_size = [128, 1, 1] subgroup_size = 32>
#info = #iree_codegen.compilation_info<lowering_config = #config, translation_info = #translation>

func.func @main(%lhs: tensor<128x128xf16>, %rhs: tensor<128x128xf16>) -> tensor<128x128xf16> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<128x128xf32>
  %init = linalg.fill
    ins(%zero : f32) outs(%empty : tensor<128x128xf32>) -> tensor<128x128xf32>
  %result = linalg.matmul {compilation_info = #info}
    ins(%lhs, %rhs : tensor<128x128xf16>, tensor<128x128xf16>) outs(%init : tensor<128x128xf32>) -> tensor<128x128xf32>
  %space = tensor.empty() : tensor<128x128xf16>
  %fused = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]}
    ins(%result : tensor<128x128xf32>) outs(%space : tensor<128x128xf16>) {
  ^bb0(%x0: f32, %out: f16):
    %x0_f16 = arith.truncf %x0 : f32 to f16
    linalg.yield %x0_f16 : f16
  } -> tensor<128x128xf16>
  return %fused : tensor<128x128xf16>
}
