#include "python/native/session.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "frameworks/runtime/devices.h"
#include "python/native/interrupt.h"

namespace nnrt::python {

namespace {

template <typename T>
using Few = absl::InlinedVector<T, 4>;

std::vector<Description> DescribeAll(const std::vector<Tensor>& tensors) {
  std::vector<Description> descriptions(tensors.size());
  std::transform(tensors.begin(), tensors.end(), descriptions.begin(),
                 Describe);
  return descriptions;
}

}  // namespace

Session::Session(
    const nb::bytes& model, bool is_path,
    const std::optional<std::string>& device, bool float16,
    const nb::bytes& cache_directory,
    const std::vector<std::tuple<std::string, nb::bytes>>& configs) {
  Compilation::Request request = {.cache_directory = ToString(cache_directory),
                                  .float16 = float16};
  if (is_path) {
    request.path = ToString(model);
  } else {
    request.buffer = Buffer(nullptr, model.c_str(), model.size());
  }
  for (const auto& [name, value] : configs) {
    request.AddConfig(name, ToString(value));
  }
  const absl::Status status = WithoutGil([&]() -> absl::Status {
    if (device) {
      NNRT_ASSIGN_OR_RETURN(request.device, Devices().FindByName(*device));
    }
    compilation_ = std::make_unique<Compilation>(std::move(request));
    return compilation_->Build();
  });
  if (compilation_ == nullptr || !compilation_->compiled().ok()) Check(status);
  // A cache that cannot be saved costs only time.
  if (!status.ok() &&
      PyErr_WarnEx(PyExc_RuntimeWarning, Printable(status.message()).c_str(),
                   2) != 0) {
    nb::raise_python_error();
  }
  model_ = Check(compilation_->compiled());
  pools_.resize(model_->outputs().size());
}

std::vector<Description> Session::Inputs() const {
  return DescribeAll(model_->inputs());
}

std::vector<Description> Session::Outputs() const {
  return DescribeAll(model_->outputs());
}

std::vector<Session::Placed> Session::PlacedNodes() const {
  const Placement& placement = model_->placement();
  std::vector<Placed> nodes;
  nodes.reserve(placement.nodes.size());
  for (const PlacedNode& placed : placement.nodes) {
    const Node& node = placed.node;
    nodes.emplace_back(node.index, ToBytes(node.name), node.op->name(),
                       placed.part, placement.devices[placed.part],
                       Printable(placed.reason));
  }
  return nodes;
}

std::unique_ptr<Runner> Session::TakeRunner() {
  if (idle_.empty()) return nullptr;
  std::unique_ptr<Runner> runner = std::move(idle_.back());
  idle_.pop_back();
  return runner;
}

std::optional<std::vector<Array>> Session::Run(const nb::list& values,
                                               nb::handle check) {
  Check(model_->CheckCounts(values.size(), pools_.size()));
  Few<DenseArray> arrays(values.size());
  Few<TensorView> inputs(values.size());
  for (size_t i = 0; i < arrays.size(); ++i) {
    if (!ReadInput(values[i], model_->inputs()[i], arrays[i], inputs[i])) {
      return std::nullopt;
    }
  }

  Few<OutputBuffer> results(pools_.size());
  Few<Buffer> offered;
  for (size_t i = 0; i < results.size(); ++i) {
    offered.push_back(pools_[i].OfferTo(results[i]));
  }
  std::unique_ptr<Runner> runner = TakeRunner();
  Profile timed;
  Profile* const profile = profile_ ? &timed : nullptr;
  const absl::Status status =
      Interruptibly(check, [&](const StopToken& stop) -> absl::Status {
        if (runner == nullptr) {
          NNRT_ASSIGN_OR_RETURN(Runner made, Runner::Create(model_));
          runner = std::make_unique<Runner>(std::move(made));
        }
        runner->RecordInto(profile);
        return runner->Run(inputs, absl::MakeSpan(results), stop);
      });
  if (runner != nullptr) idle_.push_back(std::move(runner));
  Check(status);
  if (profile_) profile_->insert(profile_->end(), timed.begin(), timed.end());

  std::vector<Array> outputs;
  outputs.reserve(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    outputs.push_back(pools_[i].ToArray(results[i], std::move(offered[i])));
  }
  return outputs;
}

std::vector<Session::Timed> Session::EndProfile() {
  const auto nanoseconds = [](std::chrono::steady_clock::time_point time) {
    return std::chrono::nanoseconds(time.time_since_epoch()).count();
  };
  std::vector<Timed> nodes;
  for (const ProfileEntry& entry :
       std::exchange(profile_, {}).value_or(Profile())) {
    if (entry.node == nullptr) continue;
    nodes.emplace_back(ToBytes(entry.node->name), entry.node->index,
                       entry.node->op->name(), entry.kernel,
                       nanoseconds(entry.start), nanoseconds(entry.end));
  }
  return nodes;
}

nb::bytes Session::Export() const {
  Graph graph;
  Check(WithoutGil([&]() -> absl::Status {
    NNRT_ASSIGN_OR_RETURN(graph, compilation_->PortableGraph());
    return absl::OkStatus();
  }));
  return EncodeModel(std::move(graph));
}

nb::bytes EncodeModel(Graph graph) {
  const FileImage image = Check(Encode({.graph = std::move(graph)}));
  auto bytes = nb::steal<nb::bytes>(PyBytes_FromStringAndSize(
      nullptr, static_cast<Py_ssize_t>(image.size())));
  if (!bytes.is_valid()) nb::raise_python_error();
  image.CopyTo(PyBytes_AsString(bytes.ptr()));
  return bytes;
}

}  // namespace nnrt::python
