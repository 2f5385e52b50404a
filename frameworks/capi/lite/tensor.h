#ifndef NNRT_FRAMEWORKS_CAPI_LITE_TENSOR_H_
#define NNRT_FRAMEWORKS_CAPI_LITE_TENSOR_H_

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>

#include "frameworks/capi/lite/handles.h"
#include "mindspore/tensor.h"

namespace nnrt::capi::ai {

// Apps set its fields to anything, and in any order.
class Tensor final : public Object {
 public:
  enum class Role : uint8_t { kApps, kInput, kOutput };

  // It has no data.
  static std::shared_ptr<Tensor> Like(const lite::Operand& operand);

  // Both are 0 for a shape that is open or absurd.
  int64_t elements() const;
  size_t bytes() const;

  // Null unless it has memory for its shape.
  std::byte* data() const;
  // All of its memory, which may be too little.
  absl::Span<std::byte> memory() const;
  bool is_lent() const { return memory_ != nullptr && own_ == nullptr; }
  // Gives it memory of its own, if it has too little.
  absl::Status Allocate();
  // With no size, the memory is as large as the app makes the shape.
  void Lend(void* memory, std::optional<size_t> size);

  TensorView View() const;
  // Takes the type and the shape.
  void Describe(const TensorView& view);

  std::string name;
  int32_t type = OH_AI_DATATYPE_UNKNOWN;
  Dims dims;
  int32_t format = OH_AI_FORMAT_NHWC;
  Role role = Role::kApps;

 private:
  std::byte* memory_ = nullptr;
  std::optional<size_t> capacity_ = 0;
  std::unique_ptr<void, decltype(&std::free)> own_{nullptr, std::free};
};

}  // namespace nnrt::capi::ai

#endif  // NNRT_FRAMEWORKS_CAPI_LITE_TENSOR_H_
