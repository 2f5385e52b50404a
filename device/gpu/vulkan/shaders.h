// The SPIR-V that the build makes of device/gpu/shaders.
#ifndef NNRT_DEVICE_GPU_VULKAN_SHADERS_H_
#define NNRT_DEVICE_GPU_VULKAN_SHADERS_H_

#include <cstdint>

#include "absl/types/span.h"

namespace nnrt::gpu {

enum class Shader : uint8_t {
  kAttention,
  kElementwise,
  kFewQueries,
  kFewRows,
  kGather,
  kLines,
  kMatrixAttention,
  kMatrixProduct,
  kProduct,
  kScalar,
  kWindow,
};

constexpr bool HasMatrices(Shader shader) {
  return shader == Shader::kMatrixAttention || shader == Shader::kMatrixProduct;
}

// Empty if the build's glslang was too old for it.
absl::Span<const uint32_t> CodeOf(Shader shader, bool with_subgroups);

}  // namespace nnrt::gpu

#endif  // NNRT_DEVICE_GPU_VULKAN_SHADERS_H_
