// Turns a graph into OpenVINO's, for one set of input shapes.
//
// With those shapes fixed, device/plan works out the arithmetic on shapes on
// the host, and the device gets a static network of what is left. A fed value
// that decides a shape is fixed along with the shapes.
#ifndef NNRT_DEVICE_NPU_OPENVINO_TRANSLATE_H_
#define NNRT_DEVICE_NPU_OPENVINO_TRANSLATE_H_

#include <cstddef>
#include <string>
#include <vector>

#include "device/npu/openvino/rule.h"
#include "device/npu/openvino/value.h"
#include "device/plan/graph_index.h"
#include "nnrt/driver.h"

namespace nnrt::openvino {

// Whether INT64 elements fit the 32 bits that plug-ins keep of them.
bool FitsDevice(const TensorView& tensor);

struct Translation {
  Values outputs;
  std::vector<Guard> guards;
  // BOOL scalars that are true if an INT64 did not fit the device.
  Values overflows;
};

class Translator {
 public:
  explicit Translator(const NNRT_Graph& graph);
  Translator(const Translator&) = delete;

  const Graph& graph() const { return graph_; }
  // Whether a tensor's value must be known at translation.
  bool NeedsValue(int32_t tensor) const { return needs_value_[tensor]; }
  // Whether more than its shape matters.
  bool IsRead(int32_t tensor) const { return is_read_[tensor]; }

  // One node by itself, to ask a device about. It throws if the node is
  // refused. The result is empty if the node needs no device, or if nothing can
  // be said before the shapes are known.
  Values Sample(size_t node) const;

  // Each input is a Parameter or a constant.
  Translation Translate(const Values& inputs) const;

 private:
  void FindNeededValues();
  void CheckNode(size_t index) const;
  bool Folds(const OpView& op) const;

  Graph graph_;
  GraphIndex index_;
  // By tensor.
  std::vector<bool> can_know_;
  std::vector<bool> needs_value_;
  std::vector<bool> is_read_;
  // The host works it out if it can. Large constants of floats are left to
  // OpenVINO, which may keep weights compressed.
  std::vector<bool> is_wanted_;
  std::vector<bool> is_cast_to_half_;
  // By node: it is part of the arithmetic on shapes.
  std::vector<bool> on_host_;
};

}  // namespace nnrt::openvino

#endif  // NNRT_DEVICE_NPU_OPENVINO_TRANSLATE_H_
