// Highway compiles this file, with the -inl.h files that it includes, once for
// each instruction set.
#include "device/cpu/integer/kernels.h"

#include <cpuinfo.h>

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <utility>

// The same targets as the float kernels have.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "device/cpu/integer/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace nnrt::cpu::HWY_NAMESPACE {
namespace {

// clang-format off
#include "device/cpu/kernels/vector-inl.h"
#include "device/cpu/integer/words-inl.h"
#include "device/cpu/integer/product-inl.h"
#include "device/cpu/integer/depthwise-inl.h"
#include "device/cpu/integer/elementwise-inl.h"
// clang-format on

IntegerKernels MakeIntegerKernels() {
  IntegerKernels kernels = {.lanes = kLanes, .depthwise = Depthwise};
  AddProductKernels(kernels);
  AddElementwiseKernels(kernels);
  return kernels;
}

}  // namespace

const IntegerKernels* TargetIntegerKernels() {
  static const IntegerKernels kKernels = MakeIntegerKernels();
  return &kKernels;
}

}  // namespace nnrt::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnrt::cpu {

HWY_EXPORT(TargetIntegerKernels);

const IntegerKernels& BestIntegerKernels() {
  return *HWY_DYNAMIC_DISPATCH(TargetIntegerKernels)();
}

}  // namespace nnrt::cpu
#endif
