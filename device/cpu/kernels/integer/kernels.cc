// Highway compiles this file, with the -inl.h files that it includes, once for
// each instruction set.
#include "device/cpu/kernels/integer/kernels.h"

#include <cpuinfo.h>
#include <fp16.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <type_traits>
#include <utility>

#include "device/cpu/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "device/cpu/kernels/integer/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace nnrt::cpu::HWY_NAMESPACE {
namespace {

// clang-format off
#include "device/cpu/kernels/vector-inl.h"
#include "device/cpu/kernels/integer/words-inl.h"
#include "device/cpu/kernels/integer/product-inl.h"
#include "device/cpu/kernels/integer/depthwise-inl.h"
#include "device/cpu/kernels/integer/winograd-inl.h"
#include "device/cpu/kernels/integer/elementwise-inl.h"
// clang-format on

IntegerKernels MakeIntegerKernels() {
  IntegerKernels kernels = {.lanes = kLanes,
                            .depthwise = Depthwise,
                            .winograd2 = {WinogradInput<2>, WinogradOutput<2>},
                            .winograd4 = {WinogradInput<4>, WinogradOutput<4>}};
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
