#ifndef NNRT_FRAMEWORKS_RUNTIME_LEGACY_BINDINGS_H_
#define NNRT_FRAMEWORKS_RUNTIME_LEGACY_BINDINGS_H_

#include <cstddef>
#include <memory>
#include <vector>

#include "frameworks/runtime/memory_runner.h"

namespace nnrt {

// What the executor calls of API level 9 have bound. A call that fails leaves
// the earlier binding.
class LegacyBindings {
 public:
  explicit LegacyBindings(const CompiledModel& model)
      : model_(model),
        inputs_(model.inputs().size()),
        outputs_(model.outputs().size()) {}

  absl::Status SetInput(size_t index, const Tensor& tensor, const void* data,
                        size_t size);
  absl::Status SetInput(size_t index, const Tensor& tensor,
                        const OH_NN_Memory& memory);
  absl::Status SetOutput(size_t index, void* data, size_t size);
  absl::Status SetOutput(size_t index, const OH_NN_Memory& memory);

  // Hands the bindings to `runner`. Their memory lasts until EndRun.
  absl::Status BeginRun(MemoryRunner& runner);
  // Copies the results that go to the app's own buffers.
  void CopyResults(const MemoryRunner& runner) const;
  void EndRun();

 private:
  struct Binding {
    // 0 while unbound.
    size_t size = 0;
    std::weak_ptr<const SharedMemory> memory;
    // Device memory that stands in for a buffer of the app's.
    std::shared_ptr<const SharedMemory> copy;
    std::shared_ptr<const SharedMemory> in_use;
    TensorView value;             // Of an input.
    void* destination = nullptr;  // Of an output that is copied.
  };

  absl::Status CheckInput(size_t index, const Tensor& tensor,
                          size_t size) const;
  absl::Status CheckOutput(size_t index, size_t size) const;
  absl::Status BindCopy(Binding& binding, size_t size) const;
  static absl::Status Acquire(Binding& binding);

  const CompiledModel& model_;
  std::vector<Binding> inputs_;
  std::vector<Binding> outputs_;
};

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_LEGACY_BINDINGS_H_
