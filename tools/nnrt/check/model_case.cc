// A model on the device against the reference, and the node to blame.
#include <utility>

#include "tools/nnrt/check/cases.h"
#include "tools/nnrt/inputs/random_input.h"
#include "tools/nnrt/session.h"

namespace nnrt::cli {

namespace {

// A device fuses no node whose output it must deliver. So one run that exposes
// every tensor finds the faults of single nodes, and those of fused nodes are
// found by cutting the model short, which leaves what is before the cut fused.
class StraySearch {
 public:
  StraySearch(const Graph& graph, const Arrays& inputs,
              const Tolerances& tolerances, Trial& trial)
      : graph_(graph),
        inputs_(inputs),
        tolerances_(tolerances),
        trial_(trial) {}

  // For a model whose outputs stray.
  absl::StatusOr<std::string> Run() {
    const Graph exposed = Cut(graph_.nodes.size(), /*expose_all=*/true);
    NNRT_ASSIGN_OR_RETURN(const Arrays trusted,
                          trial_.RunOnReference(exposed, inputs_));
    expected_.resize(graph_.tensors.size());
    for (size_t i = 0; i < trusted.size(); ++i) {
      expected_[exposed.outputs[i]] = trusted[i];
    }
    NNRT_ASSIGN_OR_RETURN(const Stray alone, FirstStray(exposed));

    NNRT_ASSIGN_OR_RETURN(Stray fused, FirstStray(Cut(alone.position)));
    if (!fused.found() && !alone.found()) {
      return "no node's output strays when it is run again";
    }
    if (!fused.found()) return Describe(alone, "");
    size_t agrees = 0;
    for (size_t strays = alone.position; strays - agrees > 1;) {
      const size_t middle = agrees + (strays - agrees) / 2;
      NNRT_ASSIGN_OR_RETURN(Stray stray, FirstStray(Cut(middle)));
      (stray.found() ? strays : agrees) = middle;
      if (stray.found()) fused = std::move(stray);
    }
    return Describe(fused,
                    ", but only when the tensors before it are not exposed, so "
                    "fusion or memory reuse is at fault");
  }

 private:
  struct Stray {
    // Of the node, or the count of nodes.
    size_t position = 0;
    absl::Status mismatch;

    bool found() const { return !mismatch.ok(); }
  };

  // The first `count` nodes. The outputs are what the rest needs of them.
  Graph Cut(size_t count, bool expose_all = false) const {
    std::vector<bool> needed(graph_.tensors.size(), expose_all);
    for (const TensorId id : graph_.outputs) needed[id] = true;
    for (const Node& node : absl::MakeSpan(graph_.nodes).subspan(count)) {
      for (const TensorId id : node.inputs) {
        if (id != kNoTensor) needed[id] = true;
      }
    }
    Graph part = {.tensors = graph_.tensors,
                  .nodes = {graph_.nodes.begin(), graph_.nodes.begin() + count},
                  .inputs = graph_.inputs};
    for (const Node& node : part.nodes) {
      for (const TensorId id : node.outputs) {
        if (needed[id]) part.outputs.push_back(id);
      }
    }
    return part;
  }

  absl::StatusOr<Stray> FirstStray(const Graph& part) const {
    if (part.outputs.empty()) return Stray{part.nodes.size()};
    NNRT_ASSIGN_OR_RETURN(const Arrays found, trial_.Run(part, inputs_));
    size_t output = 0;
    for (size_t position = 0; position < part.nodes.size(); ++position) {
      for (const TensorId id : part.nodes[position].outputs) {
        if (output == found.size() || part.outputs[output] != id) continue;
        const absl::Status mismatch =
            trial_.Compare(found[output++], expected_[id], tolerances_)
                .status();
        if (!mismatch.ok()) {
          return Stray{position, InContext(graph_.TensorLabel(id), mismatch)};
        }
      }
    }
    return Stray{part.nodes.size()};
  }

  std::string Describe(const Stray& stray, absl::string_view remark) const {
    return absl::StrCat("the first node to stray is ",
                        graph_.nodes[stray.position].Label(), remark, ": ",
                        stray.mismatch.message());
  }

  const Graph& graph_;
  const Arrays& inputs_;
  const Tolerances& tolerances_;
  Trial& trial_;
  Arrays expected_;  // By tensor.
};

Verdict RunCase(const std::string& path, Trial& trial) {
  const Options& options = trial.options();
  NNRT_ASSIGN_OR_RETURN(const Graph graph,
                        LoadInferredModel(path, options.model));
  NNRT_ASSIGN_OR_RETURN(const Arrays inputs,
                        RandomInputs(graph, options.inputs.random));

  NNRT_ASSIGN_OR_RETURN(const Arrays found, trial.Run(graph, inputs));
  NNRT_ASSIGN_OR_RETURN(const Arrays expected,
                        trial.RunOnReference(graph, inputs));
  const Tolerances tolerances = ReferenceTolerances(1e-3, /*sums=*/true);
  Verdict verdict = trial.Judge(found, expected, tolerances);
  if (verdict.ok()) return verdict;
  const absl::StatusOr<std::string> blame =
      StraySearch(graph, inputs, tolerances, trial).Run();
  return InvalidError(
      verdict.status().message(), "; ",
      blame.ok()
          ? *blame
          : absl::StrCat("the search for the first node to stray failed: ",
                         blame.status().message()));
}

}  // namespace

Case ModelCase(const std::string& path) {
  return {path, "", [path](Trial& trial) { return RunCase(path, trial); }};
}

}  // namespace nnrt::cli
