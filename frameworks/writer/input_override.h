#ifndef NNRT_FRAMEWORKS_WRITER_INPUT_OVERRIDE_H_
#define NNRT_FRAMEWORKS_WRITER_INPUT_OVERRIDE_H_

#include <cstddef>
#include <utility>

#include "absl/types/span.h"
#include "graph/graph.h"

namespace nnrt {

// Makes its thread import a model as if the file declared these shapes for its
// inputs. They cannot be changed afterwards, since writing folds them into
// constants. The import must add the inputs before it makes its GraphWriter.
class InputOverride {
 public:
  explicit InputOverride(absl::Span<const Shape> shapes) { pending_ = shapes; }
  InputOverride(const InputOverride&) = delete;
  InputOverride& operator=(const InputOverride&) = delete;
  ~InputOverride() { pending_ = {}; }

  static void ApplyTo(Graph& graph) {
    const absl::Span<const Shape> shapes = std::exchange(pending_, {});
    if (shapes.size() != graph.inputs.size()) return;
    for (size_t i = 0; i < shapes.size(); ++i) {
      graph.tensors[graph.inputs[i]].shape = shapes[i];
    }
  }

 private:
  static inline thread_local absl::Span<const Shape> pending_;
};

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_WRITER_INPUT_OVERRIDE_H_
