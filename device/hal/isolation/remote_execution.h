#ifndef NNRT_DEVICE_HAL_ISOLATION_REMOTE_EXECUTION_H_
#define NNRT_DEVICE_HAL_ISOLATION_REMOTE_EXECUTION_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "device/hal/arena_message.h"
#include "device/hal/device.h"
#include "device/hal/driver/contract.h"
#include "device/hal/isolation/host_process.h"
#include "device/hal/isolation/messages.h"

namespace nnrt::driver {

// An execution in a host. Tensors in SharedMemory are mapped there once and
// never copied; others pass through staging memory.
class RemoteExecution final : public Execution {
 public:
  // The host has made the execution on `line`. `interface` outlives this.
  RemoteExecution(Line line, const Interface& interface);

  absl::Status Run(absl::Span<const TensorView> inputs,
                   absl::Span<OutputBuffer> outputs,
                   const StopToken& stop) override;
  absl::StatusOr<std::unique_ptr<State>> KeepState(
      size_t input, size_t output, const TensorView& first) override;

 private:
  struct Mapping {
    SharedMemory::Region region;
    uint64_t last_run = 0;
  };

  // Points `operand` at the bytes, if the host has or can get their mapping.
  bool Share(const void* data, size_t size, bool writable,
             wire::Operand& operand);
  absl::Status PlaceInputs(absl::Span<const TensorView> inputs);
  absl::Status PlaceOutputs(absl::Span<OutputBuffer> outputs);
  // The caller's memory for an output, or as much of it as is known to be
  // there.
  absl::StatusOr<OutputRoom> OfferedRoom(size_t index,
                                         OutputBuffer& output) const;
  void DropStaleMappings();

  Line line_;
  const Interface& interface_;
  ArenaMessage<wire::Request> request_;
  wire::Run& run_ = *request_->mutable_run();
  std::vector<int> request_files_;
  Answer answer_;

  // What the host has mapped, by key; unless a failure left that in doubt.
  std::map<uint64_t, Mapping> mappings_;
  bool mappings_agree_ = true;
  uint64_t runs_ = 0;

  std::optional<SharedMemory> input_staging_;
  std::optional<SharedMemory> output_staging_;
  // The positions of the operands that are staged.
  std::vector<int> staged_;
  std::vector<OutputRoom> rooms_;
  // By input.
  std::vector<const State*> states_;
  // By output, its static size or else its largest so far.
  std::vector<size_t> expected_sizes_;
};

}  // namespace nnrt::driver

#endif  // NNRT_DEVICE_HAL_ISOLATION_REMOTE_EXECUTION_H_
