// Bounds on the size of a model, and on the work that it may ask of the
// importer, inference and the passes. docs/limits.md states them.
#ifndef NNRT_GRAPH_BUDGET_H_
#define NNRT_GRAPH_BUDGET_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "graph/graph.h"

namespace nnrt {

// Both count the subgraphs' too.
inline constexpr size_t kMaxNodes = size_t{1} << 20;
inline constexpr size_t kMaxTensors = size_t{1} << 22;

// "the model is over the limit of 1048576 nodes".
absl::Status CheckCount(const char* noun, size_t count, size_t limit);

// Checks kMaxNodes and kMaxTensors.
absl::Status CheckCounts(const Graph& graph);

// What one import or one compilation may spend: a fixed sum, and a share for
// each byte of the model, so that a small file cannot ask for much. It counts
// and never times, so a model gets the same answer on every machine.
//
// A Budget binds its thread while it lives, and so reaches into subgraphs and
// passes. One that is made while another lives changes nothing.
class Budget {
 public:
  enum Item : uint8_t {
    kFoldedBytes,
    kFoldingSteps,
    kWrittenNodes,
    kWrittenBytes,
    kNestedTensors,
    kItemCount
  };

  explicit Budget(size_t file_bytes);
  explicit Budget(const Graph& graph);
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;
  ~Budget();

  // For a further file of the model.
  static void Extend(size_t file_bytes);

  // These spend nothing if they fail, and never fail on an unbound thread.
  static bool TrySpend(Item item, double amount);
  static absl::Status Spend(Item item, double amount);

 private:
  double Allowance(Item item) const;

  double model_bytes_;
  std::array<double, kItemCount> spent_{};
};

}  // namespace nnrt

#endif  // NNRT_GRAPH_BUDGET_H_
