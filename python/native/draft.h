#ifndef NNRT_PYTHON_NATIVE_DRAFT_H_
#define NNRT_PYTHON_NATIVE_DRAFT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "graph/graph.h"
#include "python/native/arrays.h"

namespace nnrt::python {

// A graph that grows node by node, each inferred as it is added.
class Draft {
 public:
  // Scales and zero points.
  using Entries =
      std::optional<std::tuple<std::vector<double>, std::vector<int32_t>>>;
  // A parameter's position in the signature, and its integers or its floats.
  using Param = std::tuple<int, std::vector<int64_t>, std::vector<float>>;
  // An output's OH_NN_DataType, or 0 to infer it.
  using Result = std::tuple<int, Entries>;

  TensorId AddInput(const nb::bytes& name, int type,
                    const std::vector<int64_t>& dims, const Entries& entries);
  TensorId AddConstant(const DenseArray& array, const Entries& entries);
  // A node that is refused leaves the graph as it was.
  std::vector<TensorId> AddNode(OpType type,
                                const std::vector<TensorId>& inputs,
                                const std::vector<Param>& params,
                                const std::vector<Result>& results,
                                const nb::bytes& name);
  void AddOutput(TensorId id, const nb::bytes& name);

  Description DescribeTensor(TensorId id) const {
    return Describe(graph_.tensors.at(id));
  }

  // As a .nnrt file.
  nb::bytes Export() const;
  void Save(const nb::bytes& path) const;

 private:
  Graph Finished() const;

  Graph graph_;
  // Folded ones included.
  int32_t nodes_added_ = 0;
};

}  // namespace nnrt::python

#endif  // NNRT_PYTHON_NATIVE_DRAFT_H_
