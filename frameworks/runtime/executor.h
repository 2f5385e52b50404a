#ifndef NNRT_FRAMEWORKS_RUNTIME_EXECUTOR_H_
#define NNRT_FRAMEWORKS_RUNTIME_EXECUTOR_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "device/hal/fork_safe_mutex.h"
#include "frameworks/runtime/legacy_bindings.h"
#include "frameworks/runtime/legacy_memory.h"
#include "frameworks/runtime/memory_runner.h"
#include "frameworks/runtime/run_queue.h"
#include "frameworks/runtime/shared_tensor.h"

namespace nnrt {

// An OH_NNExecutor. Any thread may call it; runs take turns.
class Executor {
 public:
  using Tensors = absl::Span<SharedTensor* const>;

  // What the app wants called after an asynchronous run.
  struct Callbacks {
    std::atomic<NN_OnRunDone> on_run_done = nullptr;
    std::atomic<NN_OnServiceDied> on_service_died = nullptr;
    // Whether on_service_died may expect the user data of such a run.
    std::atomic<bool> has_run_async = false;
  };

  explicit Executor(Runner runner);
  ~Executor();

  const CompiledModel& model() const { return *model_; }

  absl::StatusOr<TensorDesc> InputDesc(size_t index) const;
  // With the shape of the latest result.
  absl::StatusOr<TensorDesc> OutputDesc(size_t index) const;
  // These two stay valid as long as the executor.
  absl::StatusOr<absl::Span<int32_t>> OutputShape(size_t index);
  absl::StatusOr<DimRange*> InputRange(size_t index) const;

  absl::Status Run(Tensors inputs, Tensors outputs, const StopToken& stop = {});
  // The counts are right. The outputs that are states stay null.
  absl::Status RunAndCreate(Tensors inputs,
                            absl::Span<std::unique_ptr<SharedTensor>> outputs);

  // Passes on the result of a synchronous run, after telling an app that makes
  // no others if the driver died. The callback may destroy the executor.
  absl::Status AfterSyncRun(absl::Status status) const;

  // Fails unless the device has asynchronous runs.
  absl::StatusOr<Callbacks*> callbacks();
  // If this succeeds, `done` gets the result on another thread. A `timeout_ms`
  // below 1 is none.
  absl::Status RunAsync(Tensors inputs, Tensors outputs, int32_t timeout_ms,
                        std::function<void(const absl::Status&)> done);

  // These wait for any run. A run then takes NULL for the states' tensors.
  absl::Status KeepState(size_t input, size_t output,
                         const SharedTensor& first);
  absl::Status SetState(size_t input, const SharedTensor& value);
  SharedTensor::Result CopyState(size_t input);
  // `change` takes the States.
  template <typename Change>
  absl::Status ChangeStates(const Change& change) {
    const std::lock_guard lock(run_mutex_);
    NNRT_RETURN_IF_ERROR(PrepareRunner());
    return change(runner_->states());
  }

  // API level 9. `change` takes the LegacyBindings.
  template <typename Change>
  absl::Status ChangeBindings(const Change& change) {
    const std::lock_guard lock(run_mutex_);
    return change(bindings());
  }
  absl::Status RunBindings();
  absl::StatusOr<OH_NN_Memory*> AllocateMemory(Direction direction,
                                               size_t index, size_t size) const;
  absl::Status DestroyMemory(Direction direction, size_t index,
                             const OH_NN_Memory& memory) const;

 private:
  absl::Status CheckArrays(Tensors inputs, Tensors outputs) const;
  absl::Status CheckNulls(Tensors inputs, Tensors outputs,
                          const States* states) const;
  absl::StatusOr<TensorView> ValueOf(size_t index,
                                     const SharedTensor& tensor) const;
  // These are for the holder of run_mutex_.
  void DropAbandonedRunner();
  absl::Status PrepareRunner();
  absl::Status BindInput(size_t index, const SharedTensor* tensor);
  absl::Status BindOutput(size_t index, const SharedTensor* tensor);
  absl::Status ComputeBound(const StopToken& stop);
  absl::Status RunBound(const StopToken& stop);
  SharedTensor::Result TensorFor(const Tensor& declared,
                                 const TensorView& value) const;
  LegacyBindings& bindings();

  const uint64_t id_;
  const std::shared_ptr<const CompiledModel> model_;
  Callbacks callbacks_;
  std::atomic<bool> has_states_ = false;

  ForkSafeMutex run_mutex_{ForkSafeMutex::kLong};
  // Null in a child that was forked during a run, until its own first.
  std::unique_ptr<MemoryRunner> runner_;
  std::optional<LegacyBindings> bindings_;

  // Apart from the run's, so that a query does not wait for a run.
  mutable ForkSafeMutex query_mutex_;
  std::vector<TensorDesc> output_descs_;
  mutable std::vector<DimRange> input_ranges_;

  RunQueue queue_;
};

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_EXECUTOR_H_
