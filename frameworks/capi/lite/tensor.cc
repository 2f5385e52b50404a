#include "frameworks/capi/lite/tensor.h"

#include <algorithm>

#include "graph/limits.h"

namespace nnrt::capi::ai {

namespace {

// In the order of DataType.
constexpr int32_t kTypes[kDataTypeCount] = {OH_AI_DATATYPE_UNKNOWN,
                                            OH_AI_DATATYPE_NUMBERTYPE_BOOL,
                                            OH_AI_DATATYPE_NUMBERTYPE_INT8,
                                            OH_AI_DATATYPE_NUMBERTYPE_INT16,
                                            OH_AI_DATATYPE_NUMBERTYPE_INT32,
                                            OH_AI_DATATYPE_NUMBERTYPE_INT64,
                                            OH_AI_DATATYPE_NUMBERTYPE_UINT8,
                                            OH_AI_DATATYPE_NUMBERTYPE_UINT16,
                                            OH_AI_DATATYPE_NUMBERTYPE_UINT32,
                                            OH_AI_DATATYPE_NUMBERTYPE_UINT64,
                                            OH_AI_DATATYPE_NUMBERTYPE_FLOAT16,
                                            OH_AI_DATATYPE_NUMBERTYPE_FLOAT32,
                                            OH_AI_DATATYPE_NUMBERTYPE_FLOAT64};

DataType TypeOf(int32_t type) {
  const int32_t* found = std::ranges::find(kTypes, type);
  return found == std::end(kTypes) ? DataType::kUnknown
                                   : static_cast<DataType>(found - kTypes);
}

}  // namespace

std::shared_ptr<Tensor> Tensor::Like(const lite::Operand& operand) {
  auto tensor = Create<Tensor>();
  tensor->name = operand.name;
  tensor->Describe(operand.view);
  if (operand.view.format == OH_NN_FORMAT_NCHW) {
    tensor->format = OH_AI_FORMAT_NCHW;
  }
  return tensor;
}

int64_t Tensor::elements() const {
  int64_t count = 1;
  for (const int64_t dim : dims) {
    if (dim <= 0 || dim > kMaxElements / count) return 0;
    count *= dim;
  }
  return count;
}

size_t Tensor::bytes() const { return elements() * SizeOf(TypeOf(type)); }

std::byte* Tensor::data() const {
  return memory().size() >= bytes() ? memory_ : nullptr;
}

absl::Span<std::byte> Tensor::memory() const {
  return {memory_, capacity_ ? *capacity_ : bytes()};
}

absl::Status Tensor::Allocate() {
  const size_t size = bytes();
  if (size == 0 || data() != nullptr) return absl::OkStatus();
  // Large zeros from calloc cost nothing until they are used.
  size_t room = size + kAlignment;
  void* block = std::calloc(room, 1);
  if (block == nullptr) {
    return absl::ResourceExhaustedError(
        absl::StrCat("cannot allocate ", size, " bytes"));
  }
  own_.reset(block);
  memory_ = static_cast<std::byte*>(std::align(kAlignment, size, block, room));
  capacity_ = size;
  return absl::OkStatus();
}

void Tensor::Lend(void* memory, std::optional<size_t> size) {
  // An app may hand back what it got from the tensor.
  if (own_ != nullptr && memory == memory_) return;
  own_ = nullptr;
  memory_ = static_cast<std::byte*>(memory);
  capacity_ = memory != nullptr ? size : 0;
}

TensorView Tensor::View() const { return {TypeOf(type), Shape(dims), data()}; }

void Tensor::Describe(const TensorView& view) {
  // The app has vouched for its memory only up to the present size.
  capacity_ = memory().size();
  type = kTypes[static_cast<int>(view.type)];
  dims = view.shape.has_rank() ? view.shape.dims() : Dims{kDynamic};
}

}  // namespace nnrt::capi::ai
