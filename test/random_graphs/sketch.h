// A graph that is run on the reference kernels while it is written, so that
// each tensor has a value and a bound on how far a correct device may be from
// it.
//
// The bound comes from twins of each value, in which every operator that rounds
// is disturbed by more than any device would round. A node whose twins drift
// far apart, or differ in a decision or a NaN, has no one right answer and is
// refused.
#ifndef NNRT_TEST_RANDOM_GRAPHS_SKETCH_H_
#define NNRT_TEST_RANDOM_GRAPHS_SKETCH_H_

#include <array>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace nnrt::random_graphs {

// An attribute, by its name in docs/operators.md.
struct Setting {
  template <typename T>
  Setting(const char* name, T value)
      : name(name), values{static_cast<double>(value)} {}
  Setting(const char* name, const Dims& list)
      : name(name), values(list.begin(), list.end()) {}

  const char* name;
  std::vector<double> values;
};
using Settings = std::vector<Setting>;

// A node with no operands yet.
Node MakeNode(const std::string& op, const Settings& settings = {});

// All of a tensor's elements as they are stored, with no regard to
// quantisation.
std::vector<double> Elements(const TensorView& view);

// Calls take kNoTensor for an operand that was refused, and then give it too.
class Sketch {
 public:
  explicit Sketch(uint64_t seed) : random_(seed) {}

  // The standard's distributions differ between libraries, and these do not.
  int64_t Between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random_() %
                                      static_cast<uint64_t>(high - low + 1));
  }
  double Uniform(double low, double high);
  bool Chance(double probability) { return Uniform(0, 1) < probability; }
  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Between(0, std::ssize(choices) - 1)];
  }

  // `values` are as stored.
  TensorId Constant(Tensor like, const std::vector<double>& values);
  // Turns a constant that no node reads yet into an input with its value.
  TensorId Feed(TensorId constant);

  // `outputs` declares the types that the operator leaves open. A quantised
  // output gets entries that suit its values. Gives none if the node is
  // invalid, fails, or has no one right answer.
  TensorIds Add(Node node, TensorIds inputs, std::vector<Tensor> outputs);
  TensorId Op(const std::string& op, TensorIds inputs,
              const Settings& settings = {},
              DataType type = DataType::kUnknown);

  // With the shape and the data of this run.
  const Tensor& value(TensorId id) const { return values_[id].tensor; }
  Shape shape(TensorId id) const { return value(id).shape; }
  DataType type(TensorId id) const { return value(id).type; }
  // How far each element may be off, as stored.
  double bound(TensorId id) const { return values_[id].bound; }

  // It has no outputs, and only its inputs and constants have shapes.
  const Graph& graph() const { return graph_; }

 private:
  // Pairs that are disturbed in opposite directions, so that one of each
  // crosses any threshold that lies near.
  static constexpr int kTwins = 4;

  struct Value {
    Tensor tensor;
    std::array<Buffer, kTwins> twins;
    double bound = 0;
    // Of the finite elements, counted from the zero point.
    double root_mean_square = 0;
  };

  bool Calibrate(const Node& node);
  bool Evaluate(const Node& node);
  bool EvaluateTwin(const Node& node, int twin, uint64_t seed, bool rounds);
  bool Rounds(const Node& node) const;
  bool IsSteady(const Node& node);

  std::mt19937_64 random_;
  Graph graph_;
  // By tensor.
  std::vector<Value> values_;
};

}  // namespace nnrt::random_graphs

#endif  // NNRT_TEST_RANDOM_GRAPHS_SKETCH_H_
