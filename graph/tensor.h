#ifndef NNRT_GRAPH_TENSOR_H_
#define NNRT_GRAPH_TENSOR_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "graph/buffer.h"
#include "graph/data_type.h"
#include "graph/shape.h"

namespace nnrt {

// real = (q - zero_point) * scale. One entry covers the tensor; several are one
// per channel, along the axis that the operator names.
struct Quantization {
  std::vector<double> scales;
  std::vector<int32_t> zero_points;
  // Results round as in ONNX: a half goes to the even number of steps from the
  // zero point. In OpenHarmony it goes to the q that is further from 0.
  bool ties_to_even = false;

  bool per_channel() const { return scales.size() > 1; }
  bool operator==(const Quantization& other) const = default;
};

// A tensor as inference and kernels see it. It owns nothing.
struct TensorView {
  DataType type = DataType::kUnknown;
  Shape shape;
  // Dense, row-major and aligned to the element. Null while the value is not
  // known; never null for a known value, even an empty one.
  void* data = nullptr;
  // Null unless the type is INT8 or UINT8 and the tensor has entries.
  const Quantization* quantization = nullptr;
  OH_NN_Format format = OH_NN_FORMAT_NONE;

  int64_t size() const { return shape.NumElements(); }
  size_t bytes() const { return size() * SizeOf(type); }

  template <typename T>
  T* As() const {
    return static_cast<T*>(data);
  }
  std::byte* At(int64_t index) const {
    return As<std::byte>() + index * static_cast<int64_t>(SizeOf(type));
  }

  // One element of any type, converted.
  int64_t Int(int64_t index) const;
  double Real(int64_t index) const;
  // All elements, converted.
  Dims Ints() const;

  // "FLOAT32 [1, 3]".
  std::string ToString() const;
};

// A tensor as a graph stores it.
struct Tensor {
  std::string name;
  // As declared; inference fills in what the declaration leaves open.
  DataType type = DataType::kUnknown;
  Shape shape = Shape::UnknownRank();
  // The value of a constant.
  Buffer data;
  std::shared_ptr<const Quantization> quantization;
  OH_NN_Format format = OH_NN_FORMAT_NONE;
  // Anything but OH_NN_TENSOR marks an operator's parameter.
  OH_NN_TensorType role = OH_NN_TENSOR;

  bool is_constant() const { return data.has_value(); }
  // Entries on other types are allowed, and mean nothing.
  bool is_quantized() const {
    return quantization != nullptr &&
           (type == DataType::kInt8 || type == DataType::kUint8);
  }
  TensorView View() const;
};

// Where a result goes: the caller's memory if that is large enough, and
// otherwise a block that this object keeps for later results too.
class OutputBuffer {
 public:
  void Offer(void* data, size_t capacity) {
    offered_ = data;
    offered_capacity_ = capacity;
  }

  // Finds room for a result like `like`, whose shape is static.
  absl::Status Claim(const TensorView& like);
  absl::Status CopyFrom(const TensorView& value);
  // In place of Claim, for a result that stays on its device.
  void Describe(const TensorView& like) {
    view_ = {like.type, like.shape, offered_};
  }

  // The result that was claimed last.
  const TensorView& view() const { return view_; }
  bool has_result() const {
    return view_.data != nullptr || view_.type != DataType::kUnknown;
  }
  bool fits_offer() const { return view_.data == offered_; }

  // Gives up a result that was not put in the caller's memory.
  Buffer Release() { return {std::move(spill_), view_.bytes()}; }

 private:
  TensorView view_;
  void* offered_ = nullptr;
  size_t offered_capacity_ = 0;
  Block spill_;
};

}  // namespace nnrt

#endif  // NNRT_GRAPH_TENSOR_H_
