// What the runtime asks of a device: Device -> PreparedModel -> Execution.
#ifndef NNRT_DEVICE_HAL_DEVICE_H_
#define NNRT_DEVICE_HAL_DEVICE_H_

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "device/hal/host_state.h"
#include "device/hal/profile.h"
#include "device/hal/shared_memory.h"
#include "device/hal/stop_token.h"
#include "graph/graph.h"

namespace nnrt {

struct DeviceInfo {
  // As NNRT_DEVICES and `--device` spell it: "cpu".
  std::string short_name;
  // As the C API reports it: "<device>_<vendor>_v<major>_<minor>".
  std::string name;
  OH_NN_DeviceType type = OH_NN_OTHERS;
  // One line for `nnrt devices`.
  std::string description;
  // It is listed only if NNRT_DEVICES names it.
  bool on_request = false;
};

struct Capabilities {
  bool float16 = false;
  bool performance_modes = false;
  bool priorities = false;
  bool caches = false;
  bool async_runs = false;
  // It runs every operator, so passes may trade the app's for others.
  bool accepts_rewrites = false;
  // It loads each Buffer::Deferred itself, if it needs it.
  bool defers_weights = false;
  // It has PrepareOffline.
  bool offline_models = false;
  // It computes FLOAT32 in FLOAT16, whatever the options say.
  bool always_float16 = false;
};

struct CompileOptions {
  bool float16 = false;
  OH_NN_PerformanceMode performance_mode = OH_NN_PERFORMANCE_NONE;
  OH_NN_Priority priority = OH_NN_PRIORITY_NONE;
  // The app's extension configs. A device ignores those it does not know.
  std::map<std::string, std::string> configs;
};

// Inclusive bounds on each dimension of one input.
struct DimRange {
  std::vector<size_t> min;
  std::vector<size_t> max;
};

// What one executor has of a device. It is used by one thread at a time, and is
// destroyed before its PreparedModel.
class Execution {
 public:
  virtual ~Execution() = default;

  // The inputs' counts, types and shapes agree with the graph's, and no input
  // or output overlaps an output. The device claims each output, then fills it.
  virtual absl::Status Run(absl::Span<const TensorView> inputs,
                           absl::Span<OutputBuffer> outputs,
                           const StopToken& stop) = 0;

  // From here on `output` is the next run's `input`, which is `first` at first.
  // Neither is in another state, and the State binds both for each run.
  virtual absl::StatusOr<std::unique_ptr<State>> KeepState(
      size_t /*input*/, size_t /*output*/, const TensorView& first) {
    return KeepInMemory(first);
  }

  // Later runs append to `profile`, until it is set to null. A device that
  // cannot time its nodes appends nothing.
  virtual void RecordInto(Profile* /*profile*/) {}
};

// A compiled graph. It does not change, and many threads may use it at once.
class PreparedModel {
 public:
  virtual ~PreparedModel() = default;

  virtual absl::StatusOr<std::unique_ptr<Execution>> CreateExecution()
      const = 0;

  // One range per input; none if any shape that the graph allows will do.
  virtual absl::StatusOr<std::vector<DimRange>> InputRanges() const {
    return std::vector<DimRange>();
  }

  // What Device::Restore can use to save work. It may be empty.
  virtual absl::StatusOr<Buffer> ExportCache() const { return Buffer(); }
};

// A model that a vendor's tools compiled, as its device describes it.
struct OfflineModel {
  std::unique_ptr<PreparedModel> prepared;
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
};

// All methods may be called from many threads at once.
class Device {
 public:
  using Prepared = absl::StatusOr<std::unique_ptr<PreparedModel>>;

  virtual ~Device() = default;

  virtual DeviceInfo info() const = 0;
  virtual Capabilities capabilities() const = 0;

  // Per node, OK or why the device cannot run it. The graph may be one that
  // inference has not seen, or would refuse.
  virtual absl::StatusOr<std::vector<absl::Status>> QuerySupport(
      const Graph& graph) const = 0;

  // The graph has passed InferGraph.
  virtual Prepared Prepare(Graph graph,
                           const CompileOptions& options) const = 0;

  // Prepare, given what ExportCache gave for this graph, perhaps on another
  // machine or in another release. `cache` is aligned to kAlignment.
  virtual Prepared Restore(Graph graph, const CompileOptions& options,
                           const Buffer& /*cache*/) const {
    return Prepare(std::move(graph), options);
  }

  // `blob` is in the vendor's own format, or is junk.
  virtual absl::StatusOr<OfflineModel> PrepareOffline(
      const Buffer& /*blob*/, const CompileOptions& /*options*/) const {
    return UnsupportedError("the device has no model format of its own");
  }

  // Memory for an app's tensor.
  virtual absl::StatusOr<SharedMemory> Allocate(size_t bytes) const {
    return SharedMemory::Create(bytes);
  }
};

}  // namespace nnrt

#endif  // NNRT_DEVICE_HAL_DEVICE_H_
