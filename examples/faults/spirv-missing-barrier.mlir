// IREE 3.14 puts no spirv.ControlBarrier between the spirv.KHR.CooperativeMatrixStore to workgroup memory
// and the loads from it, as the dump shows. With two subgroups in a workgroup, it does.
//   iree-compile --iree-hal-target-device=vulkan --iree-vulkan-target=sm_80 spirv-missing-barrier.mlir -o module.vmfb \
//       --iree-hal-dump-executable-intermediates-to=dump

#config = #iree_codegen.lowering_config<tile_sizes = [[16, 16], [16, 16], [0, 0, 16], [16, 16, 16]]>
#translation = #iree_codegen.translation_info<pipeline = #iree_gpu.spirv_pipeline<CooperativeMatrixVectorize> workgroup_size = [32, 1, 1] subgroup_size = 32, {pipeline_depth = 1 : i64, store_stage = 1 : i64}>
#info = #iree_codegen.compilation_info<lowering_config = #config, translation_info = #translation>

func.func @main(%lhs: tensor<32x32xf16>, %rhs: tensor<32x32xf16>, %in0: tensor<32xf16>) -> tensor<32x32xf16> {
  %zero = arith.constant 0.0 : f16
  %empty = tensor.empty() : tensor<32x32xf16>
  %init = linalg.fill ins(%zero : f16) outs(%empty : tensor<32x32xf16>) -> tensor<32x32xf16>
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
