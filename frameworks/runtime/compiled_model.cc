#include "frameworks/runtime/compiled_model.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "device/reference/evaluate.h"
#include "frameworks/compiler/decompose.h"
#include "frameworks/compiler/optimize.h"
#include "frameworks/runtime/errors.h"
#include "frameworks/runtime/fallback.h"
#include "frameworks/runtime/input_shapes.h"
#include "graph/budget.h"
#include "ops/inference.h"
#include "ops/shape/random.h"

namespace nnrt {

namespace {

absl::Status CheckSupport(const Device& device, const Graph& graph) {
  constexpr size_t kMaxListed = 100;
  NNRT_ASSIGN_OR_RETURN(
      const std::vector<absl::Status> support,
      OrReturnCode(SupportOf(device, graph), OH_NN_UNAVAILABLE_DEVICE));
  std::string refusals;
  size_t count = 0;
  for (size_t i = 0; i < support.size(); ++i) {
    if (support[i].ok() || ++count > kMaxListed) continue;
    absl::StrAppend(&refusals, refusals.empty() ? "" : "; ",
                    graph.nodes[i].Label(), ": ", support[i].message());
  }
  if (refusals.empty()) return absl::OkStatus();
  if (count > kMaxListed) {
    absl::StrAppend(&refusals, "; and ", count - kMaxListed, " more");
  }
  return UnsupportedError(
      "device ", Quoted(device.info().short_name), " cannot run ", refusals,
      R"(. With the fallback "cpu", the CPU runs such nodes)");
}

std::vector<Tensor> Describe(const Graph& graph,
                             const std::vector<TensorId>& ids) {
  std::vector<Tensor> tensors;
  tensors.reserve(ids.size());
  for (const TensorId id : ids) {
    tensors.emplace_back(graph.tensors[id]).data = {};
  }
  return tensors;
}

std::string Label(const char* noun, size_t index, const Tensor& tensor) {
  return absl::StrCat(noun, " ", index,
                      tensor.name.empty() ? "" : " " + Quoted(tensor.name));
}

absl::Status CheckRange(const DimRange& range, const Shape& shape) {
  const size_t rank =
      std::min({range.min.size(), range.max.size(), shape.dims().size()});
  for (size_t axis = 0; axis < rank; ++axis) {
    const int64_t dim = shape.dims()[axis];
    if (std::cmp_less(dim, range.min[axis]) ||
        std::cmp_greater(dim, range.max[axis])) {
      return InvalidError("the device takes ", range.min[axis], " to ",
                          range.max[axis], " on axis ", axis, ", found ",
                          shape.ToString());
    }
  }
  return absl::OkStatus();
}

// OpenHarmony checks dimensions itself and leaves type and rank to the driver,
// hence the two return codes.
absl::Status CheckAgainst(const Tensor& declared, const TensorView& value) {
  const auto mismatch = [&] {
    return InvalidError("expected ", declared.View().ToString(), ", found ",
                        value.ToString());
  };
  if (!value.shape.IsStatic()) {
    return InvalidError("expected a shape with every dimension set, found ",
                        value.shape.ToString());
  }
  const int rank = std::min(declared.shape.rank(), value.shape.rank());
  for (int axis = 0; axis < rank; ++axis) {
    if (!MayEqual(declared.shape[axis], value.shape[axis])) return mismatch();
  }
  if (declared.type != value.type ||
      (declared.shape.has_rank() &&
       declared.shape.rank() != value.shape.rank())) {
    return WithReturnCode(mismatch(), OH_NN_UNAVAILABLE_DEVICE);
  }
  return CheckLimits(value.shape);
}

absl::Status ApplySeed(const CompileOptions& options, Graph& graph) {
  const auto config = options.configs.find(kSeedConfig);
  if (config == options.configs.end()) return absl::OkStatus();
  int64_t seed = 0;
  if (!absl::SimpleAtoi(config->second, &seed)) {
    return WithReturnCode(
        InvalidError("config \"seed\": expected a whole number, found ",
                     Quoted(config->second)),
        OH_NN_INVALID_PARAMETER);
  }
  SeedRandomNodes(graph, seed);
  return absl::OkStatus();
}

absl::Status LoadDeferred(Graph& graph) {
  for (Tensor& tensor : graph.tensors) {
    NNRT_ASSIGN_OR_RETURN(tensor.data, tensor.data.Load());
  }
  for (Node& node : graph.nodes) {
    for (Graph& subgraph : node.subgraphs) {
      NNRT_RETURN_IF_ERROR(LoadDeferred(subgraph));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<absl::Status>> SupportOf(const Device& device,
                                                    const Graph& graph) {
  absl::StatusOr<std::vector<absl::Status>> support =
      device.QuerySupport(graph);
  if (!support.ok() || support->size() == graph.nodes.size()) return support;
  return absl::InternalError(
      absl::StrCat("the device answered for ", support->size(),
                   " operations, and the model has ", graph.nodes.size()));
}

CompiledModel::Result CompiledModel::Compile(
    Graph graph, const std::shared_ptr<const Device>& device,
    const CompileOptions& options, const Buffer& device_cache) {
  const Budget budget(graph);
  NNRT_RETURN_IF_ERROR(PinInputShapes(options, graph));
  NNRT_RETURN_IF_ERROR(ApplySeed(options, graph));
  NNRT_ASSIGN_OR_RETURN(const bool falls_back, WantsFallback(options, *device));
  if (falls_back || !device->capabilities().defers_weights) {
    NNRT_RETURN_IF_ERROR(LoadDeferred(graph));
  }
  auto model = std::make_shared<CompiledModel>();
  model->device_ = device;
  model->metadata_ = graph.metadata;
  model->inputs_ = Describe(graph, graph.inputs);
  model->outputs_ = Describe(graph, graph.outputs);

  // Before the device is asked, so that it sees the shapes, and need not know
  // the operators that fold away.
  NNRT_RETURN_IF_ERROR(InferGraph(graph, reference::EvaluateConstant));
  if (HasComposite(graph)) {
    NNRT_ASSIGN_OR_RETURN(
        const std::vector<absl::Status> support,
        OrReturnCode(SupportOf(*device, graph), OH_NN_UNAVAILABLE_DEVICE));
    NNRT_RETURN_IF_ERROR(Decompose(graph, support));
  }
  // Apps read back the shapes they declared, unless they ask for pinned ones.
  const bool pinned = options.configs.contains(kInputShapesConfig);
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const Tensor& inferred = graph.tensors[graph.outputs[i]];
    Tensor& output = model->outputs_[i];
    output.name = graph.OutputName(i);
    output.type = inferred.type;
    output.quantization = inferred.quantization;
    if (pinned || !output.shape.has_rank()) output.shape = inferred.shape;
  }

  NNRT_ASSIGN_OR_RETURN(
      model->prepared_,
      falls_back
          ? PrepareWithFallback(graph, device, options, device_cache,
                                model->placement_)
          : model->PrepareWhole(std::move(graph), options, device_cache));
  model->device_ranges_ = model->prepared_->InputRanges();
  return model;
}

CompiledModel::Result CompiledModel::Load(
    const Buffer& blob, const std::shared_ptr<const Device>& device,
    const CompileOptions& options) {
  NNRT_ASSIGN_OR_RETURN(OfflineModel offline,
                        device->PrepareOffline(blob, options));
  auto model = std::make_shared<CompiledModel>();
  model->device_ = device;
  model->inputs_ = std::move(offline.inputs);
  model->outputs_ = std::move(offline.outputs);
  model->prepared_ = std::move(offline.prepared);
  model->device_ranges_ = model->prepared_->InputRanges();
  model->placement_.devices = {device->info().short_name};
  return model;
}

Device::Prepared CompiledModel::PrepareWhole(Graph graph,
                                             const CompileOptions& options,
                                             const Buffer& device_cache) {
  NNRT_RETURN_IF_ERROR(CheckSupport(*device_, graph));
  placement_.devices = {device_->info().short_name};
  placement_.nodes.reserve(graph.nodes.size());
  for (const Node& node : graph.nodes) placement_.Add(node);
  if (device_->capabilities().accepts_rewrites) {
    NNRT_RETURN_IF_ERROR(OptimizeWidely(graph));
  }
  return device_cache.has_value()
             ? device_->Restore(std::move(graph), options, device_cache)
             : device_->Prepare(std::move(graph), options);
}

std::string CompiledModel::InputLabel(size_t index) const {
  return Label("input", index, inputs_[index]);
}

std::string CompiledModel::OutputLabel(size_t index) const {
  return Label("output", index, outputs_[index]);
}

absl::Status CompiledModel::CheckCounts(size_t inputs, size_t outputs) const {
  if (inputs != inputs_.size()) {
    return InvalidError("expected ", inputs_.size(), " input(s), found ",
                        inputs);
  }
  if (outputs != outputs_.size()) {
    return InvalidError("expected ", outputs_.size(), " output(s), found ",
                        outputs);
  }
  return absl::OkStatus();
}

absl::Status CompiledModel::CheckInput(size_t index,
                                       const TensorView& value) const {
  absl::Status status;
  if (device_ranges_.ok() && index < device_ranges_->size()) {
    status = CheckRange((*device_ranges_)[index], value.shape);
  }
  if (status.ok()) status = CheckAgainst(inputs_[index], value);
  return status.ok() ? status : InContext(InputLabel(index), status);
}

absl::StatusOr<Runner> Runner::Create(
    std::shared_ptr<const CompiledModel> model) {
  NNRT_ASSIGN_OR_RETURN(std::unique_ptr<Execution> execution,
                        model->prepared().CreateExecution());
  return Runner(std::move(model), std::move(execution));
}

absl::Status Runner::Run(absl::Span<const TensorView> inputs,
                         absl::Span<OutputBuffer> outputs,
                         const StopToken& stop) {
  NNRT_RETURN_IF_ERROR(model_->CheckCounts(inputs.size(), outputs.size()));
  for (size_t i = 0; i < inputs.size(); ++i) {
    NNRT_RETURN_IF_ERROR(model_->CheckInput(i, inputs[i]));
  }
  return RunChecked(inputs, outputs, stop);
}

absl::Status Runner::RunChecked(absl::Span<const TensorView> inputs,
                                absl::Span<OutputBuffer> outputs,
                                const StopToken& stop) {
  absl::Status status = execution_->Run(inputs, outputs, stop);
  // A run that ends after its deadline counts as stopped, whatever the device;
  // but the app must hear of a driver that died.
  if (!absl::IsUnavailable(status)) NNRT_RETURN_IF_ERROR(stop.Check());
  if (!status.ok()) {
    return OrReturnCode(std::move(status), OH_NN_UNAVAILABLE_DEVICE);
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i].has_result()) {
      return WithReturnCode(
          absl::InternalError("the device gave no result for " +
                              model_->OutputLabel(i)),
          OH_NN_UNAVAILABLE_DEVICE);
    }
  }
  return absl::OkStatus();
}

}  // namespace nnrt
