// The driver's own copy of a graph, which it translates again for each new set
// of input shapes. The constants' data stay the runtime's.
#ifndef NNRT_DEVICE_NPU_OPENVINO_GRAPH_H_
#define NNRT_DEVICE_NPU_OPENVINO_GRAPH_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "device/npu/openvino/value.h"
#include "nnrt/driver.h"

namespace nnrt::openvino {

struct Tensor {
  Type type = OH_NN_UNKNOWN;
  int32_t format = OH_NN_FORMAT_NONE;
  bool has_rank = false;
  Dims dims;
  const void* data = nullptr;
  std::vector<double> scales;
  std::vector<double> zero_points;

  bool is_quantized() const { return !scales.empty(); }
  bool is_static() const;
  // Whether the declared shape allows this one.
  bool Allows(const Dims& shape) const;
};

struct Attribute {
  Dims ints;
  std::vector<float> floats;
  bool is_default = true;
};

struct Node {
  std::string type_name;
  // "Conv2D (node 3)".
  std::string label;
  std::vector<int32_t> inputs;
  std::vector<int32_t> outputs;
  std::vector<int32_t> channel_axes;
  std::map<std::string, Attribute> attributes;
};

struct Graph {
  explicit Graph(const NNRT_Graph& source);

  std::vector<Tensor> tensors;
  std::vector<Node> nodes;
  std::vector<int32_t> inputs;
  std::vector<int32_t> outputs;
};

}  // namespace nnrt::openvino

#endif  // NNRT_DEVICE_NPU_OPENVINO_GRAPH_H_
