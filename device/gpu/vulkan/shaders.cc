#include "device/gpu/vulkan/shaders.h"

#include "device/gpu/spirv.h"

namespace nnrt::gpu {

absl::Span<const uint32_t> CodeOf(Shader shader, bool with_subgroups) {
  using Code = absl::Span<const uint32_t>;
  const auto either = [&](Code plain, Code other) {
    return with_subgroups ? other : plain;
  };
  switch (shader) {
    case Shader::kAttention:
      return spirv::attention;
    case Shader::kElementwise:
      return spirv::elementwise;
    case Shader::kFewQueries:
      return either(spirv::few_queries, spirv::few_queries_SUBGROUPS);
    case Shader::kFewRows:
      return either(spirv::few_rows, spirv::few_rows_SUBGROUPS);
    case Shader::kGather:
      return spirv::gather;
    case Shader::kLines:
      return either(spirv::lines, spirv::lines_SUBGROUPS);
    case Shader::kProduct:
      return spirv::product;
    case Shader::kScalar:
      return spirv::scalar;
    case Shader::kWindow:
      return spirv::window;
#ifdef NNRT_HAS_MATRICES
    case Shader::kMatrixAttention:
      return spirv::matrix_attention_MATRICES;
    case Shader::kMatrixProduct:
      return spirv::product_MATRICES;
#endif
    default:
      return {};
  }
}

}  // namespace nnrt::gpu
