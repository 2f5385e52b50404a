#ifndef NNRT_FRAMEWORKS_RUNTIME_COMPILED_MODEL_H_
#define NNRT_FRAMEWORKS_RUNTIME_COMPILED_MODEL_H_

#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "device/hal/device.h"
#include "device/hal/dim_range.h"
#include "frameworks/runtime/placement.h"

namespace nnrt {

// The extension config that fixes the model's random numbers.
inline constexpr char kSeedConfig[] = "seed";

// Device::QuerySupport, checked to have one answer per node.
absl::StatusOr<std::vector<absl::Status>> SupportOf(const Device& device,
                                                    const Graph& graph);

// A graph compiled for one device, and perhaps in part for the CPU. It does not
// change, and many threads may use it at once, each through a Runner.
class CompiledModel {
 public:
  using Result = absl::StatusOr<std::shared_ptr<const CompiledModel>>;

  // Fails with kUnimplemented, naming each node, if the device lacks operators
  // and the options allow no fallback. `device_cache` is what ExportCache gave
  // for this graph and these options.
  static Result Compile(Graph graph,
                        const std::shared_ptr<const Device>& device,
                        const CompileOptions& options,
                        const Buffer& device_cache = {});

  // A model in the device's own format.
  static Result Load(const Buffer& blob,
                     const std::shared_ptr<const Device>& device,
                     const CompileOptions& options);

  // Names, types and shapes; they have no data.
  const std::vector<Tensor>& inputs() const { return inputs_; }
  const std::vector<Tensor>& outputs() const { return outputs_; }

  // `input 0` or `input 0 "image"`.
  std::string InputLabel(size_t index) const;
  std::string OutputLabel(size_t index) const;

  // Null if it has none.
  const Metadata* metadata() const { return metadata_.get(); }

  const Device& device() const { return *device_; }
  const PreparedModel& prepared() const { return *prepared_; }
  const Placement& placement() const { return placement_; }
  // What PreparedModel::InputRanges said.
  const absl::StatusOr<std::vector<DimRange>>& device_ranges() const {
    return device_ranges_;
  }

  absl::Status CheckCounts(size_t inputs, size_t outputs) const;
  // Whether a run may feed `value`, which needs no data, to an input.
  absl::Status CheckInput(size_t index, const TensorView& value) const;

 private:
  Device::Prepared PrepareWhole(Graph graph, const CompileOptions& options,
                                const Buffer& device_cache);

  std::vector<Tensor> inputs_;
  std::vector<Tensor> outputs_;
  std::shared_ptr<const Metadata> metadata_;
  std::shared_ptr<const Device> device_;
  std::unique_ptr<PreparedModel> prepared_;
  absl::StatusOr<std::vector<DimRange>> device_ranges_;
  Placement placement_;
};

// Runs a compiled model on the caller's memory, one run at a time.
class Runner {
 public:
  static absl::StatusOr<Runner> Create(
      std::shared_ptr<const CompiledModel> model);

  Runner(Runner&&) = default;
  // Assignment would free the model before its execution.
  Runner& operator=(Runner&&) = delete;

  const CompiledModel& model() const { return *model_; }
  const std::shared_ptr<const CompiledModel>& shared_model() const {
    return model_;
  }
  Execution& execution() { return *execution_; }
  void RecordInto(Profile* profile) { execution_->RecordInto(profile); }

  // Checks the inputs against the model. Each result is then the view() of its
  // OutputBuffer, which needs no offer. No output may overlap another operand.
  absl::Status Run(absl::Span<const TensorView> inputs,
                   absl::Span<OutputBuffer> outputs,
                   const StopToken& stop = {});
  // Run, for inputs that have passed CheckCounts and CheckInput.
  absl::Status RunChecked(absl::Span<const TensorView> inputs,
                          absl::Span<OutputBuffer> outputs,
                          const StopToken& stop);

 private:
  Runner(std::shared_ptr<const CompiledModel> model,
         std::unique_ptr<Execution> execution)
      : model_(std::move(model)), execution_(std::move(execution)) {}

  std::shared_ptr<const CompiledModel> model_;
  std::unique_ptr<Execution> execution_;
};

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_COMPILED_MODEL_H_
