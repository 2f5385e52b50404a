#ifndef NNRT_DEVICE_GPU_EXECUTOR_H_
#define NNRT_DEVICE_GPU_EXECUTOR_H_

#include <list>
#include <map>
#include <vector>

#include "device/gpu/pool.h"
#include "device/gpu/schedule.h"
#include "device/gpu/state.h"
#include "device/gpu/vulkan/imports.h"
#include "nnrt/driver.h"

namespace nnrt::gpu {

// The memory, the states and the recordings of one executor.
class Executor {
 public:
  explicit Executor(const Model& model);

  absl::Status Run(NNRT_Call& call, const NNRT_RunArgs& args);

  // False for a pair that the runtime had better keep.
  absl::StatusOr<bool> KeepState(size_t input, size_t output,
                                 const TensorView& first);
  DeviceState& StateOf(size_t output) { return states_.at(output).state; }

 private:
  struct Pair {
    size_t input;
    DeviceState state;
  };
  // An input or an output that passes through a pool.
  struct Staged {
    const NNRT_RunTensor* tensor;
    DataType stored;
    Region region;
  };
  // Where a command comes from, for errors.
  struct Origin {
    const Step* step = nullptr;
    ptrdiff_t shift = 0;
  };

  absl::Status MakeSchedule(const NNRT_RunArgs& args);
  absl::Status ClaimOutputs(NNRT_Call& call, const NNRT_RunArgs& args);
  absl::Status MakeCommands(const NNRT_RunArgs& args);
  // These take from the pools, and add to the commands.
  void PlaceAll(const NNRT_RunArgs& args);
  void PlacePort(TensorId id, const NNRT_RunTensor& tensor, bool is_input);
  void PlaceCarried();
  void AddCommands(const FoundPlan<Plan>& stage, const Region& scratch);
  absl::Status Compute(const StopToken& stop);
  absl::Status CheckFault() const;
  void Deliver() const;
  size_t StoredBytes(TensorId id) const;

  const Model& model_;
  Schedule schedule_;
  std::map<size_t, Pair> states_;  // By output.
  Pool arena_{Memory::Use::kDevice};
  Pool uploads_{Memory::Use::kUpload};
  Pool downloads_{Memory::Use::kDownload};
  Imports imports_;
  // The one used last comes first.
  std::list<Recording> recordings_;

  // Of the present run.
  std::vector<const NNRT_RunTensor*> outputs_;
  std::vector<Region> places_;  // By tensor.
  std::vector<Staged> staged_inputs_;
  std::vector<Staged> staged_outputs_;
  Region fault_;
  std::vector<Command> commands_;
  std::vector<Command> last_commands_;
  std::vector<Origin> origins_;
};

}  // namespace nnrt::gpu

#endif  // NNRT_DEVICE_GPU_EXECUTOR_H_
