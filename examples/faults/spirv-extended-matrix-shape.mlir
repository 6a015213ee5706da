// IREE 3.14 fails to compile this:
//   iree-compile --iree-hal-target-device=vulkan --iree-vulkan-target=gfx942 spirv-extended-matrix-shape.mlir -o module.vmfb
//   error: no GPU subgroup mma compute ops generated

#config = #iree_codegen.lowering_config<tile_sizes = [[16, 16], [16, 16], [0, 0, 32], [16, 16, 32]]>
#translation = #iree_codegen.translation_info<pipeline = #iree_gpu.spirv_pipeline<CooperativeMatrixVectorize> workgroup_size = [64, 1, 1] subgroup_size = 64, {pipeline_depth = 1 : i64, store_stage = 1 : i64}>
#info = #iree_codegen.compilation_info<lowering_config = #config, translation_info = #translation>

func.func @main(%lhs: tensor<16x32xi8>, %rhs: tensor<32x16xi8>) -> tensor<16x16xi32> {
  %zero = arith.constant 0 : i32
  %empty = tensor.empty() : tensor<16x16xi32>
  %init = linalg.fill ins(%zero : i32) outs(%empty : tensor<16x16xi32>) -> tensor<16x16xi32>
  %result = linalg.matmul {compilation_info = #info}
    ins(%lhs, %rhs : tensor<16x32xi8>, tensor<32x16xi8>) outs(%init : tensor<16x16xi32>) -> tensor<16x16xi32>
  return %result : tensor<16x16xi32>
}
