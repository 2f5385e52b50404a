// The driver of `npu-emulated`: an NPU's limits, over a private copy of the CPU
// device.
#include "nnrt/driver.h"

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "device/cpu/cpu_device.h"
#include "device/hal/driver/entries.h"
#include "device/npu/emulated/npu_profile.h"
#include "device/npu/emulated/rounding.h"

namespace nnrt::emulated {

namespace {

using driver::ClaimOutput;
using driver::Entry;
using driver::Release;
using driver::ViewOf;

constexpr char kProfileVariable[] = "NNRT_EMULATED_PROFILE";

const absl::StatusOr<NpuProfile>& TheProfile() {
  static const auto& profile = *[] {
    const char* path = secure_getenv(kProfileVariable);
    if (path == nullptr || *path == '\0') {
      return new absl::StatusOr<NpuProfile>(DefaultProfile());
    }
    auto* loaded = new absl::StatusOr<NpuProfile>(LoadProfile(path));
    if (!loaded->ok()) *loaded = InContext(kProfileVariable, loaded->status());
    return loaded;
  }();
  return profile;
}

struct Model {
  std::unique_ptr<PreparedModel> prepared;
  // Without data.
  std::vector<TensorView> outputs;
};

struct Executor {
  struct Pair {
    size_t input;
    std::unique_ptr<State> state;
  };

  State& StateOf(const NNRT_StateArgs& args) const {
    return *by_output.at(args.output).state;
  }

  std::unique_ptr<Execution> execution;
  std::map<size_t, Pair> by_output;
};

Executor& ExecutorOf(void* handle) { return *static_cast<Executor*>(handle); }

// A faulty profile still lists the device, so that its use can name the fault.
absl::Status ListDevices(NNRT_Call* call, NNRT_ListDevicesArgs* args) {
  if (!TheProfile().ok()) {
    call->log(call, NNRT_LOG_WARNING,
              std::string(TheProfile().status().message()).c_str());
  }
  const NpuProfile profile = TheProfile().value_or(DefaultProfile());
  const NNRT_DeviceInfo info = {
      .struct_size = sizeof info,
      .name = profile.name.c_str(),
      .vendor = "nnrt",
      .version_major = 1,
      .description = "an NPU's limits, emulated on the CPU",
      .type = OH_NN_ACCELERATOR,
      .flags = NNRT_DEVICE_FLOAT16 | NNRT_DEVICE_PERFORMANCE_MODES |
               NNRT_DEVICE_PRIORITIES | NNRT_DEVICE_ON_REQUEST |
               (profile.float16_rounding ? uint32_t{NNRT_DEVICE_ALWAYS_FLOAT16}
                                         : 0U)};
  args->add_device(call, &info);
  return absl::OkStatus();
}

absl::Status OpenDevice(NNRT_Call* /*call*/, NNRT_OpenDeviceArgs* /*args*/) {
  return TheProfile().status();
}

absl::Status QuerySupport(NNRT_Call* call, NNRT_QuerySupportArgs* args) {
  const NNRT_Graph& graph = *args->graph;
  for (size_t i = 0; i < graph.node_count; ++i) {
    const std::string refusal = TheProfile()->Refusal(graph, *graph.nodes[i]);
    if (!refusal.empty()) args->refuse(call, i, refusal.c_str());
  }
  return absl::OkStatus();
}

absl::Status Prepare(NNRT_Call* /*call*/, NNRT_PrepareArgs* args) {
  NNRT_ASSIGN_OR_RETURN(Graph graph, driver::ImportGraph(*args->graph));
  auto model = std::make_unique<Model>();
  for (const TensorId id : graph.outputs) {
    model->outputs.push_back({graph.tensors[id].type, graph.tensors[id].shape});
  }
  if (TheProfile()->float16_rounding) RoundOutputsToFloat16(graph);
  CompileOptions options = driver::ImportOptions(*args->options);
  // The profile alone says what is rounded.
  options.float16 = false;
  NNRT_ASSIGN_OR_RETURN(
      model->prepared,
      cpu::CreateDevice()->Restore(std::move(graph), options,
                                   {nullptr, args->cache, args->cache_size}));
  args->keeps_constants = true;
  args->model = model.release();
  return absl::OkStatus();
}

absl::Status ExportCache(NNRT_Call* call, NNRT_ExportCacheArgs* args) {
  NNRT_ASSIGN_OR_RETURN(
      const Buffer cache,
      static_cast<Model*>(args->model)->prepared->ExportCache());
  return driver::WriteCache(*call, *args, cache.data(), cache.size());
}

absl::Status CreateExecution(NNRT_Call* /*call*/,
                             NNRT_CreateExecutionArgs* args) {
  NNRT_ASSIGN_OR_RETURN(
      std::unique_ptr<Execution> execution,
      static_cast<Model*>(args->model)->prepared->CreateExecution());
  args->execution = new Executor{std::move(execution)};
  return absl::OkStatus();
}

absl::Status Run(NNRT_Call* call, NNRT_RunArgs* args) {
  const std::vector<TensorView>& declared =
      static_cast<Model*>(args->model)->outputs;
  std::vector<TensorView> inputs;
  for (const NNRT_RunTensor* input :
       absl::MakeConstSpan(args->inputs, args->input_count)) {
    inputs.push_back(ViewOf(*input));
  }
  const auto& [execution, states] = ExecutorOf(args->execution);
  // Only an output whose shape is known already can be written in place.
  std::vector<OutputBuffer> results(declared.size());
  for (size_t i = 0; i < results.size(); ++i) {
    if (!declared[i].shape.IsStatic() || states.contains(i)) continue;
    NNRT_ASSIGN_OR_RETURN(const NNRT_RunTensor* output,
                          ClaimOutput(*call, *args, i, declared[i].shape));
    results[i].Offer(output->data, declared[i].bytes());
  }
  for (const auto& [output, pair] : states) {
    NNRT_RETURN_IF_ERROR(pair.state->Select(args->inputs[pair.input]->slot));
    pair.state->Bind(inputs[pair.input], results[output]);
  }
  NNRT_RETURN_IF_ERROR(execution->Run(inputs, absl::MakeSpan(results),
                                      driver::StopTokenOf(*call)));
  for (const auto& [output, pair] : states) {
    NNRT_RETURN_IF_ERROR(
        ClaimOutput(*call, *args, output, results[output].view().shape)
            .status());
    NNRT_RETURN_IF_ERROR(pair.state->Take(results[output]));
  }
  for (size_t i = 0; i < results.size(); ++i) {
    if (declared[i].shape.IsStatic() || states.contains(i)) continue;
    const TensorView& result = results[i].view();
    NNRT_ASSIGN_OR_RETURN(const NNRT_RunTensor* output,
                          ClaimOutput(*call, *args, i, result.shape));
    std::memcpy(output->data, result.data, result.bytes());
  }
  return absl::OkStatus();
}

absl::Status KeepState(NNRT_Call* /*call*/, NNRT_StateArgs* args) {
  Executor& executor = ExecutorOf(args->execution);
  NNRT_ASSIGN_OR_RETURN(std::unique_ptr<State> state,
                        executor.execution->KeepState(args->input, args->output,
                                                      ViewOf(*args->value)));
  executor.by_output[args->output] = {args->input, std::move(state)};
  return absl::OkStatus();
}

absl::Status WriteState(NNRT_Call* /*call*/, NNRT_StateArgs* args) {
  State& state = ExecutorOf(args->execution).StateOf(*args);
  NNRT_RETURN_IF_ERROR(state.Select(1 - args->value->slot));
  return state.Write(ViewOf(*args->value));
}

absl::Status ReadState(NNRT_Call* /*call*/, NNRT_StateArgs* args) {
  State& state = ExecutorOf(args->execution).StateOf(*args);
  NNRT_RETURN_IF_ERROR(state.Select(args->value->slot));
  return state.Read(args->value->data);
}

absl::Status CutState(NNRT_Call* /*call*/, NNRT_StateArgs* args) {
  State& state = ExecutorOf(args->execution).StateOf(*args);
  NNRT_RETURN_IF_ERROR(state.Select(1 - args->value->slot));
  return state.Cut(args->axis, args->value->dims[args->axis]);
}

constexpr NNRT_Driver kDriver = {.struct_size = sizeof(NNRT_Driver),
                                 .abi_major = NNRT_DRIVER_ABI_MAJOR,
                                 .abi_minor = NNRT_DRIVER_ABI_MINOR,
                                 .list_devices = Entry<ListDevices>,
                                 .open_device = Entry<OpenDevice>,
                                 .query_support = Entry<QuerySupport>,
                                 .prepare = Entry<Prepare>,
                                 .export_cache = Entry<ExportCache>,
                                 .release_model = Release<Model>,
                                 .create_execution = Entry<CreateExecution>,
                                 .release_execution = Release<Executor>,
                                 .run = Entry<Run>,
                                 .keep_state = Entry<KeepState>,
                                 .write_state = Entry<WriteState>,
                                 .read_state = Entry<ReadState>,
                                 .cut_state = Entry<CutState>};

}  // namespace

}  // namespace nnrt::emulated

const NNRT_Driver* NNRT_GetDriver() { return &nnrt::emulated::kDriver; }
