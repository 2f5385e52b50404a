// Highway compiles this file, with the -inl.h files that it includes, once for
// each instruction set.
#include "device/cpu/kernels/block/kernels.h"

#include <cpuinfo.h>
#include <fp16.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "device/cpu/kernels/integer/kernels.h"
#include "device/cpu/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "device/cpu/kernels/block/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace nnrt::cpu::HWY_NAMESPACE {
namespace {

// clang-format off
#include "device/cpu/kernels/vector-inl.h"
#include "device/cpu/kernels/integer/words-inl.h"
#include "device/cpu/kernels/block/strips-inl.h"
#include "device/cpu/kernels/block/rounded-inl.h"
// clang-format on

template <bool kQuads, int... kRow>
auto MakeBlockKernels(std::integer_sequence<int, kRow...> /*formats*/) {
  return std::array{BlockKernelsFor<BlockFormatAt(kRow), kQuads>()...};
}

}  // namespace

const BlockKernels* TargetBlockKernels() {
  constexpr auto kFormats =
      std::make_integer_sequence<int, kBlockFormatCount>();
  // Other targets have only the one way.
  constexpr bool kMayHaveQuads =
      NNRT_A64_VECTORS || (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2);
  static const auto kKernels = HasQuads()
                                   ? MakeBlockKernels<kMayHaveQuads>(kFormats)
                                   : MakeBlockKernels<false>(kFormats);
  return kKernels.data();
}

}  // namespace nnrt::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnrt::cpu {

HWY_EXPORT(TargetBlockKernels);

const BlockKernels& BestBlockKernels(BlockFormat format) {
  return HWY_DYNAMIC_DISPATCH(TargetBlockKernels)()[RowOf(format)];
}

}  // namespace nnrt::cpu
#endif
