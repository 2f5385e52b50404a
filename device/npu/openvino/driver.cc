// The entries of nnrt/driver.h.
#include "nnrt/driver.h"

#include <algorithm>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "absl/strings/numbers.h"
#include "device/hal/driver/entries.h"
#include "device/npu/openvino/error.h"
#include "device/npu/openvino/model.h"
#include "device/npu/openvino/plugin.h"
#include "device/npu/openvino/translate.h"

namespace nnrt::openvino {

namespace {

constinit Plugin npu("NPU");
constinit Plugin cpu("CPU");

const Plugin& PluginOf(void* device) { return *static_cast<Plugin*>(device); }
Model& ModelOf(void* model) { return *static_cast<Model*>(model); }

void ListDevices(NNRT_Call& call, NNRT_ListDevicesArgs& args) {
  const auto add = [&](const char* name, const char* description,
                       OH_NN_DeviceType type, uint32_t flags, Plugin& plugin) {
    const NNRT_DeviceInfo info = {.struct_size = sizeof info,
                                  .name = name,
                                  .vendor = "Intel",
                                  .version_major = 1,
                                  .description = description,
                                  .type = type,
                                  .flags = flags | NNRT_DEVICE_FLOAT16,
                                  .handle = &plugin};
    args.add_device(&call, &info);
  };
  // Linux shows an NPU there. Without one, no app waits for a plug-in to load.
  std::error_code ignored;
  if (std::filesystem::exists("/dev/accel", ignored) && npu.IsPresent()) {
    add("openvino-npu", "An Intel NPU, through OpenVINO", OH_NN_ACCELERATOR, 0,
        npu);
  }
  add("openvino-cpu", "The NPU's driver, on OpenVINO's CPU plug-in", OH_NN_CPU,
      NNRT_DEVICE_ON_REQUEST, cpu);
}

void OpenDevice(NNRT_Call& /*call*/, NNRT_OpenDeviceArgs& args) {
  if (!PluginOf(args.device).IsPresent()) {
    throw Error(OH_NN_UNAVAILABLE_DEVICE,
                "OpenVINO's plug-in for the device does not load");
  }
}

void QuerySupport(NNRT_Call& call, NNRT_QuerySupportArgs& args) {
  const std::vector<std::string> refusals =
      FindRefusals(PluginOf(args.device), Translator(*args.graph));
  for (size_t node = 0; node < refusals.size(); ++node) {
    if (!refusals[node].empty()) {
      args.refuse(&call, node, refusals[node].c_str());
    }
  }
}

Options ReadOptions(const NNRT_CompileOptions& given) {
  Options options = {.float16 = given.float16};
  for (const NNRT_Config* config :
       std::span(given.configs, given.config_count)) {
    if (std::string_view(config->name) != "threads") continue;
    Require(absl::SimpleAtoi(config->value, &options.threads) &&
                options.threads >= 0,
            "config 'threads': expected a whole number from 0 on");
  }
  return options;
}

void Prepare(NNRT_Call& /*call*/, NNRT_PrepareArgs& args) {
  args.model =
      new Model(PluginOf(args.device), *args.graph, ReadOptions(*args.options),
                {static_cast<const char*>(args.cache), args.cache_size});
  args.keeps_constants = true;
}

void GetInputRange(NNRT_Call& /*call*/, NNRT_InputRangeArgs& args) {
  for (int64_t& most : std::span(args.max_dims, args.rank)) {
    most = std::min(most, kMostElements);
  }
}

void ExportCache(NNRT_Call& call, NNRT_ExportCacheArgs& args) {
  const std::string cache = ModelOf(args.model).Export();
  const OH_NN_ReturnCode code = args.write(&call, cache.data(), cache.size());
  if (code != OH_NN_SUCCESS) {
    throw Error(code, "the cache could not be written");
  }
}

void CreateExecution(NNRT_Call& /*call*/, NNRT_CreateExecutionArgs& args) {
  args.execution = new Execution(ModelOf(args.model));
}

void Run(NNRT_Call& call, NNRT_RunArgs& args) {
  static_cast<Execution*>(args.execution)->Run(call, args);
}

template <auto kFunction, typename Args>
OH_NN_ReturnCode Entry(NNRT_Call* call, Args* args) {
  try {
    try {
      kFunction(*call, *args);
      return OH_NN_SUCCESS;
    } catch (...) {
      const Error error = CurrentError();
      return call->fail(call, error.code(), error.what());
    }
  } catch (const std::exception&) {
    return call->fail(call, OH_NN_MEMORY_ERROR, "out of memory");
  }
}

using driver::Release;

constexpr NNRT_Driver kDriver = {
    .struct_size = sizeof kDriver,
    .abi_major = NNRT_DRIVER_ABI_MAJOR,
    .abi_minor = NNRT_DRIVER_ABI_MINOR,
    .list_devices = Entry<ListDevices>,
    .open_device = Entry<OpenDevice>,
    .query_support = Entry<QuerySupport>,
    .prepare = Entry<Prepare>,
    .get_input_range = Entry<GetInputRange>,
    .export_cache = Entry<ExportCache>,
    .release_model = Release<Model>,
    .create_execution = Entry<CreateExecution>,
    .release_execution = Release<Execution>,
    .run = Entry<Run>,
};

}  // namespace

}  // namespace nnrt::openvino

const NNRT_Driver* NNRT_GetDriver() { return &nnrt::openvino::kDriver; }
