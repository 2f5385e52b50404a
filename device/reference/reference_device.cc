#include "device/reference/reference_device.h"

#include <utility>
#include <vector>

#include "device/reference/evaluate.h"
#include "ops/inference.h"

namespace nnrt::reference {

namespace {

class Interpreter final : public Execution, public Environment {
 public:
  explicit Interpreter(const Graph& graph, Observer observer = {},
                       Environment* outer = nullptr)
      : graph_(graph),
        observer_(std::move(observer)),
        outer_(outer),
        last_reader_(graph.tensors.size()) {
    for (const Node& node : graph.nodes) {
      for (const TensorId id : node.inputs) {
        if (id != kNoTensor) last_reader_[id] = &node;
      }
    }
    for (const TensorId id : graph.outputs) last_reader_[id] = nullptr;
  }

  absl::Status Run(absl::Span<const TensorView> inputs,
                   absl::Span<OutputBuffer> outputs,
                   const StopToken& stop) override {
    set_stop(stop);
    std::vector<Value> values;
    values.reserve(graph_.tensors.size());
    for (const Tensor& tensor : graph_.tensors) {
      values.push_back({tensor.View()});
    }
    for (size_t i = 0; i < inputs.size(); ++i) {
      values[graph_.inputs[i]].view.shape = inputs[i].shape;
      values[graph_.inputs[i]].view.data = inputs[i].data;
    }
    for (const Node& node : graph_.nodes) {
      NNRT_RETURN_IF_ERROR(stop.Check());
      NNRT_RETURN_IF_ERROR(RunNode(node, values));
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      NNRT_RETURN_IF_ERROR(outputs[i].CopyFrom(values[graph_.outputs[i]].view));
    }
    return absl::OkStatus();
  }

  absl::Status RunSubgraph(const Node& node, int index,
                           absl::Span<const TensorView> inputs,
                           absl::Span<OutputBuffer> outputs) override {
    return Interpreter(node.subgraphs[index], observer_, this)
        .Run(inputs, outputs, stop());
  }

  Generators& generators() override {
    return outer_ != nullptr ? outer_->generators() : Environment::generators();
  }

 private:
  struct Value {
    TensorView view;
    Buffer storage;
  };

  absl::Status RunNode(const Node& node, std::vector<Value>& values) {
    std::vector<TensorView> inputs;
    for (const TensorId id : node.inputs) {
      inputs.push_back(id == kNoTensor ? TensorView() : values[id].view);
    }
    std::vector<TensorView> outputs(node.outputs.size());
    std::vector<OutputBuffer> results(node.outputs.size());
    const OpView op(graph_, node, inputs, absl::MakeSpan(outputs));
    if (observer_) {
      NNRT_RETURN_IF_ERROR(InferNode(op));
      observer_(op, false);
    }
    NNRT_RETURN_IF_ERROR(InferAndCompute(op, absl::MakeSpan(results), *this));
    if (observer_) observer_(op, true);
    for (size_t i = 0; i < outputs.size(); ++i) {
      values[node.outputs[i]] = {outputs[i], results[i].Release()};
    }
    for (const TensorId id : node.inputs) {
      if (id != kNoTensor && last_reader_[id] == &node) values[id] = {};
    }
    return absl::OkStatus();
  }

  const Graph& graph_;
  Observer observer_;
  Environment* outer_;
  std::vector<const Node*> last_reader_;
};

class Model final : public PreparedModel {
 public:
  explicit Model(Graph graph) : graph_(std::move(graph)) {}

  absl::StatusOr<std::unique_ptr<Execution>> CreateExecution() const override {
    return std::make_unique<Interpreter>(graph_);
  }

 private:
  Graph graph_;
};

class ReferenceDevice final : public Device {
 public:
  DeviceInfo info() const override {
    return {"reference", "reference_nnrt_v1_0", OH_NN_CPU,
            "plain kernels that other devices are checked against"};
  }

  // The options are accepted and change nothing, so any app can be checked.
  Capabilities capabilities() const override {
    return {.float16 = true,
            .performance_modes = true,
            .priorities = true,
            .caches = true,
            .async_runs = true};
  }

  absl::StatusOr<std::vector<absl::Status>> QuerySupport(
      const Graph& graph) const override {
    return SupportOfKernels(graph);
  }

  Prepared Prepare(Graph graph,
                   const CompileOptions& /*options*/) const override {
    return std::make_unique<Model>(std::move(graph));
  }
};

}  // namespace

std::shared_ptr<Device> CreateDevice() {
  return std::make_shared<ReferenceDevice>();
}

std::unique_ptr<Execution> CreateObservedExecution(const Graph& graph,
                                                   Observer observer) {
  return std::make_unique<Interpreter>(graph, std::move(observer));
}

}  // namespace nnrt::reference
