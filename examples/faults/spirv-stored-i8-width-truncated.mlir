// IREE 3.14 gives wrong numbers. It packs four truncated i16 into a word with shifts of 16 and 24 bits, but
// does so in i16.
//   iree-compile --iree-hal-target-device=vulkan --iree-vulkan-target=sm_80 spirv-stored-i8-width-truncated.mlir -o module.vmfb
//   tilesat crosscheck spirv-stored-i8-width-truncated.mlir --target ampere@vulkan --run

#config = #iree_codegen.lowering_config<tile_sizes = [[16, 16], [1, 8], [0, 0, 1]]>
#translation = #iree_codegen.translation_info<pipeline = #iree_gpu.spirv_pipeline<BaseVectorize> workgroup_size = [2, 16, 1]>
#info = #iree_codegen.compilation_info<lowering_config = #config, translation_info = #translation>

func.func @main(%lhs: tensor<16x8xi16>, %rhs: tensor<8x32xi16>, %in0: tensor<32xi16>) -> tensor<16x32xi8> {
  %zero = arith.constant 0 : i16
  %empty = tensor.empty() : tensor<16x32xi16>
  %init = linalg.fill ins(%zero : i16) outs(%empty : tensor<16x32xi16>) -> tensor<16x32xi16>
  %result = linalg.matmul {compilation_info = #info}
    ins(%lhs, %rhs : tensor<16x8xi16>, tensor<8x32xi16>) outs(%init : tensor<16x32xi16>) -> tensor<16x32xi16>
  %space = tensor.empty() : tensor<16x32xi8>
  %fused = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]}
    ins(%result, %in0 : tensor<16x32xi16>, tensor<32xi16>) outs(%space : tensor<16x32xi8>) {
  ^bb0(%x0: i16, %x1: i16, %out: i8):
    %sum1 = arith.addi %x0, %x1 : i16
    %sum1_i8 = arith.trunci %sum1 : i16 to i8
    linalg.yield %sum1_i8 : i8
  } -> tensor<16x32xi8>
  return %fused : tensor<16x32xi8>
}
