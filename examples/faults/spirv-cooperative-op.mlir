// IREE 3.14 fails to compile this:
//   iree-compile --iree-hal-target-device=vulkan --iree-vulkan-target=sm_80 spirv-cooperative-op.mlir -o module.vmfb
//   error: unhandled multiple matmul/generic cases

#config = #iree_codegen.lowering_config<tile_sizes = [[32, 16], [16, 16], [0, 0, 16], [16, 16, 16]]>
#translation = #iree_codegen.translation_info<pipeline = #iree_gpu.spirv_pipeline<CooperativeMatrixVectorize> workgroup_size = [32, 2, 1] subgroup_size = 32, {pipeline_depth = 1 : i64, store_stage = 1 : i64}>
#info = #iree_codegen.compilation_info<lowering_config = #config, translation_info = #translation>

func.func @main(%lhs: tensor<32x32xf16>, %rhs: tensor<32x32xf16>, %init: tensor<32x32xf16>, %in0: tensor<32xf16>) -> tensor<32x32xf16> {
  %result = linalg.matmul {compilation_info = #info}
    ins(%lhs, %rhs : tensor<32x32xf16>, tensor<32x32xf16>) outs(%init : tensor<32x32xf16>) -> tensor<32x32xf16>
  %space = tensor.empty() : tensor<32x32xf16>
  %fused = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]}
    ins(%result, %in0 : tensor<32x32xf16>, tensor<32xf16>) outs(%space : tensor<32x32xf16>) {
  ^bb0(%x0: f16, %x1: f16, %out: f16):
    %sum1 = arith.addf %x0, %x1 : f16
    linalg.yield %sum1 : f16
  } -> tensor<32x32xf16>
  return %fused : tensor<32x32xf16>
}
