// Extents for the dynamic dimensions of inputs that no file gives.
#ifndef NNRT_TOOLS_NNRT_INPUTS_EXTENTS_H_
#define NNRT_TOOLS_NNRT_INPUTS_EXTENTS_H_

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "graph/graph.h"
#include "graph/metadata.h"
#include "tools/nnrt/options.h"

namespace nnrt::cli {

// Whether the input's name has one of the words, in any case.
bool NameHas(const std::string& name, std::initializer_list<const char*> words);

// Dimensions that share a name, or the same place in inputs that are alike, get
// one extent. Each starts as what its name and its input suggest.
class Extents {
 public:
  // `metadata` may be null.
  static absl::StatusOr<Extents> Guess(std::vector<Tensor> inputs,
                                       const Metadata* metadata,
                                       const RandomOptions& options);
  static absl::StatusOr<Extents> Guess(const Graph& graph,
                                       const RandomOptions& options);

  // With static shapes.
  std::vector<Tensor> Inputs() const;

  // Changes one extent after another until `attempt` succeeds on the inputs,
  // and otherwise fails with the first guess's error and what to do. `known`
  // has extents that occur in the model.
  absl::Status Settle(
      const std::set<int64_t>& known,
      absl::FunctionRef<absl::Status(const std::vector<Tensor>&)> attempt);

 private:
  struct Symbol {
    std::string name;
    int64_t extent;
    // If there are any, it is their sum, as in "past + 1".
    std::vector<std::string> terms;
  };

  int64_t ExtentOf(const std::string& name) const;
  // A symbol's index and another extent for it, the smallest changes first.
  std::vector<std::pair<size_t, int64_t>> Changes(
      const std::set<int64_t>& known) const;
  absl::Status WithAdvice(const absl::Status& failure) const;

  std::vector<Tensor> inputs_;
  // By input and axis; empty for a fixed extent.
  std::vector<std::vector<std::string>> names_;
  std::vector<Symbol> symbols_;
};

// Those of its tensors, subgraphs included.
std::set<int64_t> KnownExtents(const Graph& graph);

// Fixes the channels of an input of four dynamic axes, if the graph takes only
// 1, 3 or 4 there. An image needs to know them.
void PinChannels(Graph& graph);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_INPUTS_EXTENTS_H_
