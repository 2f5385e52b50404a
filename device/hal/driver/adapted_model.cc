#include "device/hal/driver/adapted_model.h"

#include <cstdint>
#include <string>

#include "device/hal/dim_range.h"
#include "device/hal/driver/adapted_execution.h"
#include "device/hal/driver/call.h"
#include "device/hal/driver/graph_export.h"
#include "device/hal/driver/graph_import.h"

namespace nnrt::driver {

namespace {

class ExportedOptions {
 public:
  explicit ExportedOptions(const CompileOptions& options) {
    configs_.reserve(options.configs.size());
    for (const auto& [name, value] : options.configs) {
      configs_.push_back(
          {sizeof(NNRT_Config), name.c_str(), value.c_str(), value.size()});
      list_.push_back(&configs_.back());
    }
    exported_ = {sizeof exported_, options.float16, options.performance_mode,
                 options.priority, list_.size(),    list_.data()};
  }
  ExportedOptions(const ExportedOptions&) = delete;
  ExportedOptions& operator=(const ExportedOptions&) = delete;

  const NNRT_CompileOptions* get() const { return &exported_; }

 private:
  std::vector<NNRT_Config> configs_;
  std::vector<const NNRT_Config*> list_;
  NNRT_CompileOptions exported_ = {};
};

template <std::vector<Tensor> Interface::*kOperands>
void AddOperand(NNRT_Call* call, const NNRT_GraphTensor* given) {
  Call::Serve<Interface>(call, [&](Interface& interface) -> absl::Status {
    NNRT_ASSIGN_OR_RETURN(Tensor tensor, ImportOperand(Upgraded(given)));
    (interface.*kOperands).push_back(std::move(tensor));
    return absl::OkStatus();
  });
}

}  // namespace

AdaptedModel::Result AdaptedModel::Prepare(const NNRT_Driver& table,
                                           void* device, Graph graph,
                                           const CompileOptions& options,
                                           const Buffer& cache) {
  auto model = std::make_unique<AdaptedModel>(table);
  model->interface_ = Interface::Of(graph);
  model->kept_graph_ = std::move(graph);
  model->kept_bytes_ = cache;
  const ExportedGraph exported(model->kept_graph_);
  const ExportedOptions exported_options(options);
  NNRT_PrepareArgs args = {.device = device,
                           .graph = exported.get(),
                           .options = exported_options.get(),
                           .cache = cache.size() == 0 ? nullptr : cache.data(),
                           .cache_size = cache.size()};
  Call call;
  const absl::Status status = call.Invoke(table.prepare, args);
  model->handle_ = args.model;
  model->has_handle_ = call.entry_succeeded();
  NNRT_RETURN_IF_ERROR(status);
  if (!args.keeps_constants) {
    model->kept_graph_ = {};
    model->kept_bytes_ = {};
  }
  NNRT_RETURN_IF_ERROR(model->ReadRanges());
  return model;
}

AdaptedModel::Result AdaptedModel::PrepareOffline(
    const NNRT_Driver& table, void* device, const Buffer& blob,
    const CompileOptions& options) {
  auto model = std::make_unique<AdaptedModel>(table);
  const ExportedOptions exported_options(options);
  NNRT_PrepareOfflineArgs args = {
      .device = device,
      .blob = blob.data(),
      .blob_size = blob.size(),
      .options = exported_options.get(),
      .add_input = AddOperand<&Interface::inputs>,
      .add_output = AddOperand<&Interface::outputs>};
  Call call(&model->interface_);
  const absl::Status status = call.Invoke(table.prepare_offline, args);
  model->handle_ = args.model;
  model->has_handle_ = call.entry_succeeded();
  if (args.keeps_constants) model->kept_bytes_ = blob;
  NNRT_RETURN_IF_ERROR(status);
  if (model->interface_.outputs.empty()) {
    return absl::InternalError("the driver described no output");
  }
  NNRT_RETURN_IF_ERROR(model->ReadRanges());
  return model;
}

AdaptedModel::~AdaptedModel() {
  if (has_handle_) table_.release_model(handle_);
}

absl::Status AdaptedModel::ReadRanges() {
  if (table_.get_input_range == nullptr) return absl::OkStatus();
  for (size_t i = 0; i < interface_.inputs.size(); ++i) {
    const Shape& shape = interface_.inputs[i].shape;
    DimRange& range = interface_.ranges.emplace_back(RangeOf(shape));
    if (!shape.has_rank()) continue;
    Dims least(range.min.begin(), range.min.end());
    Dims most(range.max.begin(), range.max.end());
    NNRT_InputRangeArgs args = {.model = handle_,
                                .input = i,
                                .rank = least.size(),
                                .min_dims = least.data(),
                                .max_dims = most.data()};
    NNRT_RETURN_IF_ERROR(Call().Invoke(table_.get_input_range, args));
    range = {{least.begin(), least.end()}, {most.begin(), most.end()}};
  }
  return CheckInterface(interface_);
}

absl::StatusOr<std::unique_ptr<Execution>> AdaptedModel::CreateExecution()
    const {
  return AdaptExecution(table_, handle_, interface_);
}

absl::StatusOr<Buffer> AdaptedModel::ExportCache() const {
  if (table_.export_cache == nullptr) return Buffer();
  NNRT_ExportCacheArgs args = {.model = handle_};
  args.write = [](NNRT_Call* call, const void* data, size_t size) {
    const bool written =
        Call::Serve<std::string>(call, [&](std::string& cache) {
          if (size == 0) return absl::OkStatus();
          if (data == nullptr) {
            return InvalidError("it wrote NULL to its cache");
          }
          cache.append(static_cast<const char*>(data), size);
          return absl::OkStatus();
        });
    return written ? OH_NN_SUCCESS : OH_NN_MEMORY_ERROR;
  };
  std::string cache;
  NNRT_RETURN_IF_ERROR(Call(&cache).Invoke(table_.export_cache, args));
  return Buffer::CopyOf(cache.data(), cache.size());
}

}  // namespace nnrt::driver
