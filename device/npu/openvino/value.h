// The nodes of an OpenVINO graph with static shapes. Operations are made by
// name, which keeps OpenVINO's large headers out of the translation rules.
#ifndef NNRT_DEVICE_NPU_OPENVINO_VALUE_H_
#define NNRT_DEVICE_NPU_OPENVINO_VALUE_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "graph/tensor.h"

namespace ov {
class Node;
}  // namespace ov

namespace nnrt::openvino {

// Plug-ins index with 32 bits.
inline constexpr int64_t kMostElements = INT32_MAX;

// Fails for a negative extent, or too many elements.
int64_t CountOf(const Dims& dims);
// "f32".
std::string OpenVinoName(DataType type);

// One output of a node.
struct Value {
  std::shared_ptr<ov::Node> node;
  size_t port = 0;
  DataType type = DataType::kUnknown;
  Dims dims;
  // For an image that was transposed from OpenVINO's layout, the original.
  std::shared_ptr<const Value> channels_first;

  int rank() const { return static_cast<int>(dims.size()); }
  int64_t size() const { return CountOf(dims); }
  size_t bytes() const { return size() * SizeOf(type); }

  // A constant's elements; null for other values.
  const void* data() const;
  bool is_constant() const { return data() != nullptr; }
  TensorView View() const {
    return {type, Shape(dims), const_cast<void*>(data())};
  }
  // A constant's elements, converted.
  Dims Ints() const;

  // Another output of the same node.
  Value Sibling(size_t other_port) const;
};

using Values = std::vector<Value>;

struct Setting {
  const char* name;
  std::variant<bool, int64_t, double, Dims, std::string> value;
};

// An operation of OpenVINO's operator set 15.
Value Make(const char* operation, const Values& inputs,
           std::initializer_list<Setting> settings = {});

Value Parameter(DataType type, const Dims& dims);
// `data` must outlive all that is made from the result.
Value Borrow(DataType type, const Dims& dims, const void* data);
Value Copy(DataType type, const Dims& dims, const void* data);
Value Constant(DataType type, const Dims& dims,
               const std::vector<double>& values);
Value Scalar(DataType type, double value);
// INT64, of rank 1.
Value List(const Dims& values);

// Stops OpenVINO from rewriting a Divide as a product with the reciprocal,
// which rounds twice.
void KeepAsDivision(const Value& quotient);

}  // namespace nnrt::openvino

#endif  // NNRT_DEVICE_NPU_OPENVINO_VALUE_H_
