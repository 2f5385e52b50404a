#ifndef NNRT_OPS_OP_VIEW_H_
#define NNRT_OPS_OP_VIEW_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/types/span.h"
#include "graph/graph.h"

namespace nnrt {

// One node with what is known of its operands. Its errors name the operand;
// whoever walks the graph adds the node.
class OpView {
 public:
  OpView(const Graph& graph, const Node& node,
         absl::Span<const TensorView> inputs, absl::Span<TensorView> outputs)
      : graph_(graph), node_(node), inputs_(inputs), outputs_(outputs) {}

  const Graph& graph() const { return graph_; }
  const Node& node() const { return node_; }

  int num_inputs() const { return static_cast<int>(inputs_.size()); }
  int num_outputs() const { return static_cast<int>(outputs_.size()); }
  bool has_input(int index) const {
    return index < num_inputs() && node_.inputs[index] != kNoTensor;
  }
  absl::Span<const TensorView> inputs() const { return inputs_; }
  const TensorView& input(int index) const { return inputs_[index]; }
  const Shape& shape(int input) const { return inputs_[input].shape; }
  TensorView& output(int index = 0) const { return outputs_[index]; }
  // The inputs, and then the outputs.
  int num_operands() const { return num_inputs() + num_outputs(); }
  const TensorView& operand(int index) const {
    return index < num_inputs() ? input(index) : output(index - num_inputs());
  }
  // The output as the model declares it.
  const Tensor& declared(int output = 0) const {
    return graph_.tensors[node_.outputs[output]];
  }

  // An input's elements, if they are known yet.
  std::optional<Dims> KnownInts(int input) const;

  // Sets the shape of output 0.
  absl::Status Yield(Shape shape) const {
    outputs_[0].shape = std::move(shape);
    return absl::OkStatus();
  }

  // "'weight' (tensor 7): expected rank 4, found [3, 3]".
  absl::Status InputError(int input, absl::string_view expected,
                          absl::string_view found) const;
  absl::Status OutputError(int output, absl::string_view expected,
                           absl::string_view found) const;
  // An InputError that shows the input's shape.
  absl::Status ShapeError(int input, absl::string_view expected) const;

  absl::Status CheckRank(int input, int rank) const;
  absl::Status CheckMinRank(int input, int rank) const;
  // Dynamic dimensions, on either side, match anything.
  absl::Status CheckShape(int input, const Shape& expected) const;
  absl::Status CheckOneElement(int input) const;
  // For axes, shapes and the like: rank 0 or 1, and a length that a rank
  // allows. Gives the length, which may be kDynamic.
  absl::StatusOr<int64_t> ListLength(int input) const;

 private:
  const Graph& graph_;
  const Node& node_;
  absl::Span<const TensorView> inputs_;
  absl::Span<TensorView> outputs_;
};

// "'axis': expected a value in [-2, 2], found 3".
absl::Status CheckInRange(absl::string_view name, int64_t value, int64_t min,
                          int64_t max);

// Checks an axis in [-rank, rank) and makes it non-negative.
absl::StatusOr<int> NormalizeAxis(absl::string_view name, int64_t axis,
                                  int rank);

// The same for a list, as one bit per axis. An axis may be listed twice.
absl::StatusOr<uint32_t> AxisMask(absl::string_view name,
                                  absl::Span<const int64_t> axes, int rank);

constexpr bool HasAxis(uint64_t mask, int axis) {
  return (mask >> axis & 1U) != 0;
}

}  // namespace nnrt

#endif  // NNRT_OPS_OP_VIEW_H_
