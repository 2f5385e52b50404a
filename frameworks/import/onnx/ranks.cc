#include "frameworks/import/onnx/ranks.h"

#include <algorithm>
#include <vector>

#include "frameworks/import/onnx/subgraph.h"
#include "frameworks/writer/term.h"
#include "interfaces/proto/onnx_model.pb.h"
#include "ops/elementwise/compare.h"
#include "ops/shape/reshape.h"

namespace nnrt::onnx {

namespace {

// Each rank costs a copy of the node.
constexpr int kHighestRank = 8;
// If no rank will do, the error for this one is the likeliest to help.
constexpr int kUsualRank = 4;

struct Conversion {
  // Writes a tree of branches, with a leaf for each of the rising ranks.
  absl::StatusOr<TensorIds> Write(const Scope& scope,
                                  absl::Span<const int> ranks) const {
    GraphWriter& graph = scope.writer();
    if (ranks.size() == 1) {
      TensorIds ranked = inputs;
      std::replace(ranked.begin(), ranked.end(), unranked,
                   WithKnownRank(graph, unranked, ranks[0]));
      NNRT_ASSIGN_OR_RETURN(TensorIds outputs, scope.Convert(source, ranked));
      outputs.resize(std::min<size_t>(outputs.size(), source.output_size()));
      return outputs;
    }
    const size_t half = ranks.size() / 2;
    Subgraph lower(scope);
    Subgraph higher(scope);
    NNRT_RETURN_IF_ERROR(Fill(lower, ranks.first(half)));
    NNRT_RETURN_IF_ERROR(Fill(higher, ranks.subspan(half)));
    const TensorIds outputs = Subgraph::AddIf(
        graph.Add<LessBuilder>(
            {Term(graph, unranked).AxisCount(), graph.Int64(ranks[half])}),
        lower, higher);
    NNRT_RETURN_IF_ERROR(graph.status());
    return outputs;
  }

  absl::Status Fill(Subgraph& branch, absl::Span<const int> ranks) const {
    Conversion inside = {source, inputs, branch.Capture(unranked)};
    for (TensorId& id : inside.inputs) {
      if (id != kNoTensor) id = branch.Capture(id);
    }
    NNRT_ASSIGN_OR_RETURN(const TensorIds outputs,
                          inside.Write(branch.OpenScope(), ranks));
    return branch.Finish(outputs);
  }

  wire::Node& source;
  TensorIds inputs;
  TensorId unranked;
};

}  // namespace

TensorId WithKnownRank(GraphWriter& graph, TensorId x, int rank) {
  graph.Require(
      graph.Add<EqualBuilder>({Term(graph, x).AxisCount(), graph.Int64(rank)}),
      absl::StrCat("the rank of an input is not supported; ", rank,
                   " would do"));
  return graph.Add<ReshapeBuilder>({x, graph.Ints(Dims(rank, 0))});
}

absl::StatusOr<TensorIds> ConvertByRank(const Scope& scope, wire::Node& source,
                                        const TensorIds& inputs,
                                        TensorId unranked) {
  const Conversion conversion = {source, inputs, unranked};
  std::vector<int> ranks;
  absl::Status error;
  for (int rank = 0; rank <= kHighestRank; ++rank) {
    Subgraph trial(scope);
    const absl::Status status = conversion.Fill(trial, {rank});
    if (absl::IsResourceExhausted(status)) return status;
    if (status.ok()) ranks.push_back(rank);
    if (rank == kUsualRank) error = status;
  }
  if (ranks.empty()) return error;
  return conversion.Write(scope, ranks);
}

}  // namespace nnrt::onnx
