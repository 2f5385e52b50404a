#include "frameworks/lite/session.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "device/cpu/machine.h"
#include "device/reference/evaluate.h"
#include "device/reference/reference_device.h"
#include "frameworks/runtime/compilation.h"
#include "frameworks/runtime/devices.h"
#include "frameworks/runtime/fallback.h"
#include "frameworks/runtime/input_shapes.h"
#include "frameworks/runtime/model_file.h"
#include "ops/inference.h"

namespace nnrt::lite {

namespace {

// Constants that decide shapes are far smaller than this.
constexpr size_t kLeastWeightBytes = 4096;

absl::StatusOr<Compilation::Request> RequestFor(const Settings& settings) {
  Compilation::Request request;
  NNRT_ASSIGN_OR_RETURN(request.device,
                        settings.device_id
                            ? Devices().FindById(*settings.device_id)
                            : Devices().FindByName("cpu"));
  if (settings.path != nullptr) {
    request.path = settings.path;
  } else {
    request.buffer = {nullptr, settings.bytes.data(), settings.bytes.size()};
  }
  const Capabilities has = request.device->device->capabilities();
  request.float16 = settings.float16 && has.float16;
  if (has.performance_modes) {
    request.performance_mode = settings.performance_mode;
  }
  if (has.priorities) request.priority = settings.priority;
  for (const auto& [name, value] : settings.extensions) {
    const std::string text = value.substr(0, value.find('\0'));
    if (name == kCachePath) {
      if (has.caches) request.cache_directory = text;
    } else if (name != kCacheVersion) {
      request.AddConfig(name, value);
    } else if (!absl::SimpleAtoi(text, &request.cache_version)) {
      return InvalidError(name, ": expected a whole number, found ",
                          Quoted(text));
    }
  }
  request.AddConfig("threads", absl::StrCat(std::clamp(settings.threads, 0,
                                                       cpu::UsableCores())));
  request.AddConfig(kFallbackConfig, "cpu");
  // It pins nothing, and gets the outputs their inferred shapes.
  request.AddConfig(kInputShapesConfig, "");
  return request;
}

// A Compilation would do, but it forgets the file once it has found a cache.
absl::StatusOr<ModelSource> SourceFor(const Settings& settings) {
  if (settings.path == nullptr) {
    NNRT_ASSIGN_OR_RETURN(Buffer bytes, Buffer::CopyOf(settings.bytes.data(),
                                                       settings.bytes.size()));
    return ModelSource(std::move(bytes), "the buffer");
  }
  NNRT_ASSIGN_OR_RETURN(File file, File::Open(settings.path));
  return ModelSource(std::move(file), Quoted(settings.path),
                     {AbsolutePath(settings.path)});
}

CompiledModel::Result Compile(const Compilation::Request& request) {
  Compilation compilation(request);
  NNRT_RETURN_IF_ERROR(compilation.Build());
  return compilation.compiled();
}

std::vector<Operand> Describe(const std::vector<Tensor>& tensors) {
  std::vector<Operand> operands;
  operands.reserve(tensors.size());
  for (const Tensor& tensor : tensors) {
    operands.push_back({tensor.name,
                        {.type = tensor.type,
                         .shape = tensor.shape,
                         .format = tensor.format}});
  }
  return operands;
}

Step StepOf(const OpView& op, bool is_computed) {
  const Node& node = op.node();
  Step step = {node.name, node.op->name()};
  step.is_computed = is_computed;
  if (step.name.empty()) step.name = absl::StrCat(step.type, "-", node.index);
  for (int i = 0; i < op.num_inputs(); ++i) {
    if (!op.has_input(i)) continue;
    step.inputs.push_back(
        {op.graph().tensors[node.inputs[i]].name, op.input(i)});
  }
  for (int i = 0; i < op.num_outputs(); ++i) {
    step.outputs.push_back({op.declared(i).name, op.output(i)});
  }
  return step;
}

// Makes the weights further inputs, so that the graph is cheap to keep and
// still gives its shapes.
void DropWeights(Graph& graph) {
  for (const TensorId id : graph.inputs) graph.tensors[id].data = {};
  for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
    if (graph.tensors[id].data.size() < kLeastWeightBytes) continue;
    graph.tensors[id].data = {};
    graph.inputs.push_back(id);
  }
}

absl::Status Pin(absl::Span<const Shape> shapes, Graph& graph) {
  for (size_t i = 0; i < shapes.size(); ++i) {
    Shape& shape = graph.tensors[graph.inputs[i]].shape;
    if (shape == shapes[i]) continue;
    if (!Merge(shape, shapes[i])) {
      return InvalidError("input ", i, ": the file fixes its shape as ",
                          shape.ToString(), ", found ", shapes[i].ToString());
    }
    shape = shapes[i];
    graph.is_optimized = false;
  }
  return absl::OkStatus();
}

bool IsAligned(const void* data, DataType type) {
  return reinterpret_cast<uintptr_t>(data) %
             std::max<size_t>(SizeOf(type), 1) ==
         0;
}

bool Overlap(Session::Place a, Session::Place b) {
  return std::less()(a.begin(), b.end()) && std::less()(b.begin(), a.end());
}

class RuntimeSession final : public Session {
 public:
  RuntimeSession(const Compilation::Request& request, ModelSource source)
      : device_(request.device->device),
        options_{request.float16,
                 static_cast<OH_NN_PerformanceMode>(request.performance_mode),
                 static_cast<OH_NN_Priority>(request.priority),
                 request.configs},
        source_(std::move(source)) {}

  absl::Status Adopt(const std::shared_ptr<const CompiledModel>& model) {
    NNRT_ASSIGN_OR_RETURN(Runner runner, Runner::Create(model));
    std::vector<Operand> inputs = Describe(model->inputs());
    std::vector<Operand> outputs = Describe(model->outputs());
    values_.resize(inputs.size());
    staging_.resize(inputs.size());
    results_.resize(outputs.size());
    runner_.emplace(std::move(runner));
    inputs_ = std::move(inputs);
    outputs_ = std::move(outputs);
    observed_ = nullptr;
    return absl::OkStatus();
  }

  const std::vector<Operand>& inputs() const override { return inputs_; }
  const std::vector<Operand>& outputs() const override { return outputs_; }

  absl::Status Resize(absl::Span<const Shape> shapes) override {
    bool fits = true;
    bool is_dynamic = false;
    for (size_t i = 0; i < shapes.size(); ++i) {
      NNRT_RETURN_IF_ERROR(
          InContext(model().InputLabel(i), CheckLimits(shapes[i])));
      const Tensor& input = model().inputs()[i];
      fits = fits && CheckInput(i, {input.type, shapes[i]}).ok();
      is_dynamic = is_dynamic || !input.shape.IsStatic();
    }
    if (fits && !is_dynamic) return absl::OkStatus();
    // A device may take the nodes that it refused while their shapes were open.
    if (fits && !FellBack()) return Infer(shapes);
    NNRT_ASSIGN_OR_RETURN(Graph graph, Load(shapes));
    NNRT_ASSIGN_OR_RETURN(
        const auto compiled,
        CompiledModel::Compile(std::move(graph), device_, options_));
    return Adopt(compiled);
  }

  absl::Status CheckInput(size_t index,
                          const TensorView& value) const override {
    return model().CheckInput(index, value);
  }

  absl::Status Run(absl::Span<const TensorView> inputs,
                   absl::Span<const Place> places,
                   const Observer& observer) override {
    NNRT_RETURN_IF_ERROR(BindInputs(inputs));
    OfferPlaces(places);
    NNRT_RETURN_IF_ERROR(
        observer ? RunObserved(observer)
                 : runner_->RunChecked(values_, absl::MakeSpan(results_), {}));
    for (size_t i = 0; i < outputs_.size(); ++i) {
      const TensorView& result = results_[i].view();
      TensorView& output = outputs_[i].view;
      output = {result.type, result.shape, result.data, nullptr, output.format};
    }
    return absl::OkStatus();
  }

 private:
  struct Observed {
    Graph graph;
    std::unique_ptr<Execution> execution;
    // That of the run.
    const Observer* observer = nullptr;
  };

  const CompiledModel& model() const { return runner_->model(); }

  bool FellBack() const {
    return std::ranges::any_of(
        model().placement().nodes,
        [](const PlacedNode& placed) { return !placed.reason.empty(); });
  }

  absl::StatusOr<Graph> Load(absl::Span<const Shape> shapes) {
    source_.Resize(shapes);
    NNRT_ASSIGN_OR_RETURN(NnrtFile file, source_.Load());
    Graph& graph = *file.graph;
    // The path was opened twice, and another file may have taken it between.
    NNRT_RETURN_IF_ERROR(
        model().CheckCounts(graph.inputs.size(), graph.outputs.size()));
    NNRT_RETURN_IF_ERROR(Pin(shapes, graph));
    return std::move(graph);
  }

  absl::StatusOr<Graph> LoadAsCompiled() {
    std::vector<Shape> shapes;
    for (const Tensor& input : model().inputs()) shapes.push_back(input.shape);
    return Load(shapes);
  }

  // Resize for a compiled model that takes the shapes as it is.
  absl::Status Infer(absl::Span<const Shape> shapes) {
    std::vector<Operand> outputs = Describe(model().outputs());
    // A model in its device's own format shows no nodes.
    if (!model().placement().nodes.empty()) {
      if (!skeleton_) {
        NNRT_ASSIGN_OR_RETURN(Graph whole, LoadAsCompiled());
        DropWeights(whole);
        skeleton_ = std::move(whole);
      }
      Graph graph = *skeleton_;
      NNRT_RETURN_IF_ERROR(Pin(shapes, graph));
      NNRT_RETURN_IF_ERROR(InferGraph(graph, reference::EvaluateConstant));
      for (size_t i = 0; i < outputs.size(); ++i) {
        outputs[i].view.shape = graph.tensors[graph.outputs[i]].shape;
      }
    }
    for (size_t i = 0; i < shapes.size(); ++i) {
      inputs_[i].view.shape = shapes[i];
    }
    outputs_ = std::move(outputs);
    return absl::OkStatus();
  }

  absl::Status BindInputs(absl::Span<const TensorView> inputs) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      TensorView& value = values_[i] = inputs[i];
      if (value.data != nullptr && IsAligned(value.data, value.type)) continue;
      NNRT_RETURN_IF_ERROR(staging_[i].Reserve(value.bytes()));
      std::copy_n(value.At(0), value.bytes(), staging_[i].data());
      value.data = staging_[i].data();
    }
    return absl::OkStatus();
  }

  void OfferPlaces(absl::Span<const Place> places) {
    for (size_t i = 0; i < places.size(); ++i) {
      const Place place = places[i];
      bool suits = IsAligned(place.data(), outputs_[i].view.type);
      for (const TensorView& value : values_) {
        suits = suits && !Overlap(place, {value.At(0), value.bytes()});
      }
      for (const Place earlier : places.first(i)) {
        suits = suits && !Overlap(place, earlier);
      }
      results_[i].Offer(suits ? place.data() : nullptr, place.size());
    }
  }

  absl::Status RunObserved(const Observer& observer) {
    if (observed_ == nullptr) {
      auto made = std::make_unique<Observed>();
      NNRT_ASSIGN_OR_RETURN(made->graph, LoadAsCompiled());
      NNRT_RETURN_IF_ERROR(
          InferGraph(made->graph, reference::EvaluateConstant));
      made->execution = reference::CreateObservedExecution(
          made->graph, [this](const OpView& op, bool is_computed) {
            Step step = StepOf(op, is_computed);
            (*observed_->observer)(step);
          });
      observed_ = std::move(made);
    }
    observed_->observer = &observer;
    return observed_->execution->Run(values_, absl::MakeSpan(results_), {});
  }

  const std::shared_ptr<const Device> device_;
  const CompileOptions options_;
  ModelSource source_;
  std::optional<Runner> runner_;
  std::vector<Operand> inputs_;
  std::vector<Operand> outputs_;

  // Each is made when it is first needed.
  std::optional<Graph> skeleton_;
  std::unique_ptr<Observed> observed_;

  // Kept, so that a repeated run allocates nothing.
  std::vector<TensorView> values_;
  std::vector<Block> staging_;
  std::vector<OutputBuffer> results_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Session>> OpenSession(const Settings& settings) {
  NNRT_ASSIGN_OR_RETURN(const Compilation::Request request,
                        RequestFor(settings));
  NNRT_ASSIGN_OR_RETURN(const auto model, Compile(request));
  NNRT_ASSIGN_OR_RETURN(ModelSource source, SourceFor(settings));
  auto session = std::make_unique<RuntimeSession>(request, std::move(source));
  NNRT_RETURN_IF_ERROR(session->Adopt(model));
  return session;
}

}  // namespace nnrt::lite
