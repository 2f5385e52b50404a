// Highway compiles this file, with the -inl.h files that it includes, once for
// each instruction set.
#include "device/cpu/kernels/float/kernels.h"

#include <fp16.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>
#include <numeric>
#include <utility>

#include "device/cpu/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "device/cpu/kernels/float/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// This is included once for each target, so it follows foreach_target.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace nnrt::cpu::HWY_NAMESPACE {
namespace {

// clang-format off
#include "device/cpu/kernels/vector-inl.h"
#include "device/cpu/kernels/float/math-inl.h"
#include "device/cpu/kernels/float/gemm-inl.h"
#include "device/cpu/kernels/float/depthwise-inl.h"
#include "device/cpu/kernels/float/winograd-inl.h"
#include "device/cpu/kernels/float/elementwise-inl.h"
#include "device/cpu/kernels/float/reduce-inl.h"
#include "device/cpu/kernels/float/copy-inl.h"
#include "device/cpu/kernels/float/attention-inl.h"
#include "device/cpu/kernels/block/unpack-inl.h"
#include "device/cpu/kernels/block/product-inl.h"
// clang-format on

Kernels MakeKernels() {
  Kernels kernels = {.target = hwy::TargetName(HWY_TARGET), .lanes = kLanes};
  AddGemmKernels(kernels);
  AddDepthwiseKernels(kernels);
  AddWinogradKernels(kernels);
  AddElementwiseKernels(kernels);
  AddReduceKernels(kernels);
  AddCopyKernels(kernels);
  AddAttentionKernels(kernels);
  AddNarrowKernels(kernels);
  return kernels;
}

}  // namespace

const Kernels* TargetKernels() {
  static const Kernels kKernels = MakeKernels();
  return &kKernels;
}

}  // namespace nnrt::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnrt::cpu {

HWY_EXPORT(TargetKernels);

const Kernels& BestKernels() { return *HWY_DYNAMIC_DISPATCH(TargetKernels)(); }

}  // namespace nnrt::cpu
#endif
