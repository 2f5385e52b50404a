// The instruction sets that kernels are not compiled for. This comes before
// Highway's headers.
#ifndef NNRT_DEVICE_CPU_KERNELS_TARGETS_H_
#define NNRT_DEVICE_CPU_KERNELS_TARGETS_H_

// The kernels keep vectors in arrays, which SVE's sizeless types do not allow.
// The other two would add build time and no speed.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)

#endif  // NNRT_DEVICE_CPU_KERNELS_TARGETS_H_
