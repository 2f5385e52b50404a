// The entries of nnrt/driver.h.
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "device/gpu/executor.h"
#include "device/gpu/support.h"
#include "device/hal/driver/entries.h"
#include "device/hal/driver/graph_import.h"
#include "nnrt/driver.h"

namespace nnrt::gpu {

namespace {

using driver::Entry;
using driver::Release;
using driver::ViewOf;

class Device {
 public:
  explicit Device(const Adapter& adapter) : adapter_(adapter) {}

  const Adapter& adapter() const { return adapter_; }

  // One that was lost stays with its models, and later ones get a new one.
  absl::StatusOr<std::shared_ptr<Gpu>> Open() {
    const std::lock_guard lock(mutex_);
    if (gpu_ == nullptr || gpu_->is_lost()) {
      NNRT_ASSIGN_OR_RETURN(gpu_, Gpu::Open(adapter_));
    }
    return gpu_;
  }

 private:
  Adapter adapter_;
  std::mutex mutex_;
  std::shared_ptr<Gpu> gpu_;
};

Device& DeviceOf(void* handle) { return *static_cast<Device*>(handle); }
Executor& ExecutorOf(void* handle) { return *static_cast<Executor*>(handle); }

absl::Status ListDevices(NNRT_Call* call, NNRT_ListDevicesArgs* args) {
  // Vendors' libraries do not survive being closed while a process exits.
  static auto& devices = *new std::deque<Device>;
  if (const absl::Status status = LoadVulkan(); !status.ok()) {
    call->log(call, NNRT_LOG_INFO, std::string(status.message()).c_str());
    return absl::OkStatus();
  }
  std::vector<std::string> skipped;
  for (const Adapter& adapter : FindAdapters(skipped)) {
    const std::string name =
        devices.empty() ? "vulkan" : absl::StrCat("vulkan-", devices.size());
    const NNRT_DeviceInfo info = {
        .struct_size = sizeof info,
        .name = name.c_str(),
        .vendor = "nnrt",
        .version_major = 1,
        .description = adapter.properties.deviceName,
        .type = OH_NN_GPU,
        .flags =
            NNRT_DEVICE_FLOAT16 |
            (adapter.is_software() ? uint32_t{NNRT_DEVICE_ON_REQUEST} : 0U),
        .handle = &devices.emplace_back(adapter)};
    args->add_device(call, &info);
  }
  for (const std::string& line : skipped) {
    call->log(call, NNRT_LOG_WARNING, line.c_str());
  }
  return absl::OkStatus();
}

absl::Status QuerySupport(NNRT_Call* call, NNRT_QuerySupportArgs* args) {
  NNRT_ASSIGN_OR_RETURN(const Graph graph, driver::ImportGraph(*args->graph));
  const std::vector<std::string> refusals =
      FindRefusals(graph, DeviceOf(args->device).adapter());
  for (size_t node = 0; node < refusals.size(); ++node) {
    if (!refusals[node].empty()) {
      args->refuse(call, node, refusals[node].c_str());
    }
  }
  return absl::OkStatus();
}

// With fixed shapes, Build compiles the shaders and meets the device's limits.
absl::Status PlanAhead(const Model& model) {
  Schedule schedule(model);
  const Graph& graph = model.graph();
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const Tensor& input = graph.tensors[graph.inputs[i]];
    if (!input.shape.IsStatic() || model.role(graph.inputs[i]).is_on_host) {
      return absl::OkStatus();
    }
    schedule.SetInput(i, input.View());
  }
  const absl::Status status = schedule.Update();
  // A fault in the model's values fails its runs, as on other devices.
  return absl::IsInvalidArgument(status) ? absl::OkStatus() : status;
}

absl::Status Prepare(NNRT_Call* /*call*/, NNRT_PrepareArgs* args) {
  NNRT_ASSIGN_OR_RETURN(std::shared_ptr<Gpu> gpu,
                        DeviceOf(args->device).Open());
  NNRT_RETURN_IF_ERROR(gpu->pipelines().ImportCache(
      {static_cast<const std::byte*>(args->cache), args->cache_size}));
  NNRT_ASSIGN_OR_RETURN(Graph graph, driver::ImportGraph(*args->graph));
  NNRT_ASSIGN_OR_RETURN(
      std::unique_ptr<Model> model,
      Model::Create(std::move(gpu), std::move(graph), args->options->float16));
  NNRT_RETURN_IF_ERROR(PlanAhead(*model));
  args->model = model.release();
  return absl::OkStatus();
}

absl::Status ExportCache(NNRT_Call* call, NNRT_ExportCacheArgs* args) {
  NNRT_ASSIGN_OR_RETURN(
      const std::string cache,
      static_cast<Model*>(args->model)->gpu().pipelines().ExportCache());
  return driver::WriteCache(*call, *args, cache.data(), cache.size());
}

absl::Status CreateExecution(NNRT_Call* /*call*/,
                             NNRT_CreateExecutionArgs* args) {
  args->execution = new Executor(*static_cast<Model*>(args->model));
  return absl::OkStatus();
}

absl::Status Run(NNRT_Call* call, NNRT_RunArgs* args) {
  return ExecutorOf(args->execution).Run(*call, *args);
}

absl::Status KeepState(NNRT_Call* /*call*/, NNRT_StateArgs* args) {
  NNRT_ASSIGN_OR_RETURN(
      const bool kept,
      ExecutorOf(args->execution)
          .KeepState(args->input, args->output, ViewOf(*args->value)));
  args->declined = !kept;
  return absl::OkStatus();
}

DeviceState& StateOf(const NNRT_StateArgs& args) {
  return ExecutorOf(args.execution).StateOf(args.output);
}

absl::Status WriteState(NNRT_Call* /*call*/, NNRT_StateArgs* args) {
  return StateOf(*args).Write(args->value->slot, ViewOf(*args->value));
}

absl::Status ReadState(NNRT_Call* /*call*/, NNRT_StateArgs* args) {
  return StateOf(*args).Read(args->value->slot, args->value->data);
}

absl::Status CutState(NNRT_Call* /*call*/, NNRT_StateArgs* args) {
  return StateOf(*args).Cut(args->value->slot, ViewOf(*args->value),
                            args->axis);
}

constexpr NNRT_Driver kDriver = {.struct_size = sizeof kDriver,
                                 .abi_major = NNRT_DRIVER_ABI_MAJOR,
                                 .abi_minor = NNRT_DRIVER_ABI_MINOR,
                                 .list_devices = Entry<ListDevices>,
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

}  // namespace nnrt::gpu

const NNRT_Driver* NNRT_GetDriver() { return &nnrt::gpu::kDriver; }
