#include "frameworks/runtime/memory_runner.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

namespace nnrt {

namespace {

bool IsAligned(const SharedMemory& memory, DataType type) {
  const size_t alignment =
      type == DataType::kUnknown ? sizeof(int64_t) : SizeOf(type);
  return (memory.offset() & (alignment - 1)) == 0;
}

// Orders the bytes of all files, since one byte may have several addresses.
auto PlaceOf(const SharedMemory& memory, size_t skipped = 0) {
  return std::pair(memory.file(), memory.offset() + skipped);
}

}  // namespace

MemoryRunner::MemoryRunner(Runner runner)
    : runner_(std::move(runner)),
      inputs_(model().inputs().size()),
      outputs_(model().outputs().size()),
      values_(inputs_.size()),
      results_(outputs_.size()) {
  output_order_.reserve(outputs_.size());
}

void MemoryRunner::BindInput(size_t index, TensorView value,
                             const SharedMemory& memory) {
  inputs_[index].memory = &memory;
  inputs_[index].bytes = value.bytes();
  values_[index] = std::move(value);
}

void MemoryRunner::BindOutput(size_t index, const SharedMemory& memory,
                              size_t capacity) {
  outputs_[index].memory = &memory;
  outputs_[index].bytes = capacity;
}

void MemoryRunner::UnbindOutputs() {
  for (Slot& output : outputs_) output = {};
}

// Tensors cut from one pool often all reach to its end, so an output is taken
// to stop where the next one starts.
absl::Status MemoryRunner::SeparateOutputs() {
  output_order_.clear();
  for (size_t i = 0; i < outputs_.size(); ++i) {
    if (states_.KeepsOutput(i)) continue;
    if (outputs_[i].bytes != 0) output_order_.push_back(i);
  }
  std::sort(
      output_order_.begin(), output_order_.end(), [&](size_t a, size_t b) {
        return PlaceOf(*outputs_[a].memory) < PlaceOf(*outputs_[b].memory);
      });
  for (size_t i = 1; i < output_order_.size(); ++i) {
    Slot& output = outputs_[output_order_[i - 1]];
    const SharedMemory& next = *outputs_[output_order_[i]].memory;
    if (output.memory->file() != next.file()) continue;
    const size_t gap = next.offset() - output.memory->offset();
    if (gap == 0) {
      const auto [low, high] =
          std::minmax(output_order_[i - 1], output_order_[i]);
      return InvalidError(model().OutputLabel(low), " and ",
                          model().OutputLabel(high), " overlap");
    }
    output.bytes = std::min(output.bytes, gap);
  }
  return absl::OkStatus();
}

bool MemoryRunner::OverlapsAnOutput(const Slot& input) const {
  const auto first_to_end_later = std::partition_point(
      output_order_.begin(), output_order_.end(), [&](size_t i) {
        return PlaceOf(*outputs_[i].memory, outputs_[i].bytes) <=
               PlaceOf(*input.memory);
      });
  return first_to_end_later != output_order_.end() &&
         PlaceOf(*outputs_[*first_to_end_later].memory) <
             PlaceOf(*input.memory, input.bytes);
}

void MemoryRunner::OfferOutputs() {
  for (size_t i = 0; i < outputs_.size(); ++i) {
    if (states_.KeepsOutput(i)) continue;
    Slot& output = outputs_[i];
    if (output.memory != nullptr &&
        IsAligned(*output.memory, model().outputs()[i].type)) {
      results_[i].Offer(output.memory->data(), output.bytes);
    } else {
      // The result lands in the OutputBuffer's own block, and Deliver copies
      // it.
      results_[i].Offer(nullptr, 0);
    }
  }
}

absl::Status MemoryRunner::PlaceInputs() {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (states_.KeepsInput(i)) continue;
    Slot& input = inputs_[i];
    const SharedMemory& memory = *input.memory;
    values_[i].data = memory.data();
    if (!IsAligned(memory, values_[i].type) || OverlapsAnOutput(input)) {
      NNRT_RETURN_IF_ERROR(input.staging.Reserve(input.bytes));
      values_[i].data =
          std::memcpy(input.staging.data(), memory.data(), input.bytes);
    }
  }
  return absl::OkStatus();
}

absl::Status MemoryRunner::Compute(const StopToken& stop) {
  NNRT_RETURN_IF_ERROR(SeparateOutputs());
  OfferOutputs();
  NNRT_RETURN_IF_ERROR(PlaceInputs());
  NNRT_RETURN_IF_ERROR(
      states_.Bind(absl::MakeSpan(values_), absl::MakeSpan(results_)));
  return runner_.RunChecked(values_, absl::MakeSpan(results_), stop);
}

absl::Status MemoryRunner::Deliver() {
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const Slot& output = outputs_[i];
    const TensorView& value = result(i);
    if (std::any_of(value.shape.dims().begin(), value.shape.dims().end(),
                    [](int64_t dim) { return !std::in_range<int32_t>(dim); })) {
      return InvalidError(model().OutputLabel(i), ": a dimension of ",
                          value.ToString(), " does not fit in 32 bits");
    }
    if (results_[i].fits_offer() || states_.KeepsOutput(i)) continue;
    if (value.bytes() > output.bytes) {
      return InvalidError(model().OutputLabel(i),
                          " is too small: ", value.ToString(), " needs ",
                          value.bytes(), " bytes, and there is room for ",
                          output.bytes);
    }
    std::memcpy(output.memory->data(), value.data, value.bytes());
  }
  return states_.Advance(absl::MakeSpan(results_));
}

}  // namespace nnrt
