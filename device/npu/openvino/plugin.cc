#include "device/npu/openvino/plugin.h"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <sstream>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "device/npu/openvino/error.h"
#include "openvino/core/model.hpp"
#include "openvino/core/version.hpp"
#include "openvino/runtime/core.hpp"
#include "openvino/runtime/exception.hpp"

namespace nnrt::openvino {

namespace {

// Never destroyed: at exit, the plug-ins' threads may still be at work.
ov::Core& Core() {
  static ov::Core& core = *new ov::Core;
  return core;
}

ov::AnyMap Properties(const Plugin& plugin, const Options& options) {
  ov::AnyMap properties = {
      ov::hint::performance_mode(ov::hint::PerformanceMode::LATENCY),
      ov::hint::inference_precision(options.float16 ? ov::element::f16
                                                    : ov::element::f32)};
  if (!plugin.is_cpu()) return properties;
  properties.insert(
      {ov::inference_num_threads(options.threads),
       // The app's other threads share the cores.
       ov::hint::enable_cpu_pinning(false),
       // Or floats that meet quantised weights would be rounded to 8 bits.
       ov::hint::dynamic_quantization_group_size(0),
       // Without VNNI, the 8-bit kernels saturate their sums at 16 bits.
       {"LP_TRANSFORMS_MODE", false}});
  return properties;
}

ov::OutputVector OutputsOf(const Values& values) {
  ov::OutputVector outputs;
  for (const Value& value : values) {
    outputs.emplace_back(value.node, value.port);
  }
  return outputs;
}

bool Agree(const std::vector<ov::Output<const ov::Node>>& ports,
           const Values& values) {
  return std::ranges::equal(
      ports, OutputsOf(values), [](const auto& port, const auto& value) {
        return port.get_element_type() == value.get_element_type() &&
               port.get_shape() == value.get_shape();
      });
}

// The operations that the values are computed with.
std::vector<const ov::Node*> OperationsOf(const Values& values) {
  std::vector<const ov::Node*> found;
  std::unordered_set<const ov::Node*> seen;
  const auto add = [&](const ov::Node* node) {
    if (node->get_input_size() > 0 && seen.insert(node).second) {
      found.push_back(node);
    }
  };
  for (const Value& value : values) add(value.node.get());
  for (size_t next = 0; next < found.size(); ++next) {
    for (const ov::Output<ov::Node>& input : found[next]->input_values()) {
      add(input.get_node());
    }
  }
  return found;
}

// The operations that the CPU plug-in has said it runs, by their operands'
// types and ranks. A question takes it as long as a compilation does.
class KnownKinds {
 public:
  bool Has(const ov::Node* node) {
    const std::lock_guard lock(mutex_);
    return kinds_.contains(KindOf(*node));
  }
  void Add(const ov::Node* node) {
    const std::lock_guard lock(mutex_);
    kinds_.insert(KindOf(*node));
  }

 private:
  static std::string KindOf(const ov::Node& node) {
    std::string kind = node.get_type_name();
    for (const ov::Output<ov::Node>& input : node.input_values()) {
      absl::StrAppend(&kind, " ", input.get_element_type().get_type_name(), "/",
                      input.get_shape().size());
    }
    return kind;
  }

  std::mutex mutex_;
  std::unordered_set<std::string> kinds_;
};

}  // namespace

std::string OpenVinoBuild() { return ov::get_openvino_version().buildNumber; }

std::string Network::Export() const {
  if (!imported_.empty()) return {imported_.begin(), imported_.end()};
  std::ostringstream bytes;
  compiled_->export_model(bytes);
  return std::move(bytes).str();
}

Request::Request(const Network& network)
    : compiled_(network.compiled_),
      request_(std::make_shared<ov::InferRequest>(
          compiled_->create_infer_request())) {}

void Request::Run(std::span<void* const> inputs, std::span<void* const> outputs,
                  const std::function<bool()>& should_stop) {
  const auto bind = [&](const auto& ports, std::span<void* const> addresses) {
    for (size_t i = 0; i < ports.size(); ++i) {
      request_->set_tensor(ports[i],
                           ov::Tensor(ports[i].get_element_type(),
                                      ports[i].get_shape(), addresses[i]));
    }
  };
  bind(compiled_->inputs(), inputs);
  bind(compiled_->outputs(), outputs);
  request_->start_async();
  try {
    // It waits even after cancelling, as the run uses the caller's memory.
    while (!request_->wait_for(std::chrono::milliseconds(2))) {
      if (should_stop()) request_->cancel();
    }
  } catch (const ov::Cancelled&) {
    throw Error(OH_NN_FAILED, "the run was stopped");
  }
}

bool Plugin::IsPresent() const {
  try {
    return !Core().get_property(name_, ov::available_devices).empty();
  } catch (const ov::Exception&) {
    return false;
  }
}

bool Plugin::is_cpu() const { return std::string_view(name_) == "CPU"; }

std::vector<std::string> Plugin::FindMissing(
    const std::vector<Values>& samples) const {
  static KnownKinds& known = *new KnownKinds;
  Values asked;
  std::vector<std::vector<const ov::Node*>> doubts;
  for (const Values& sample : samples) {
    doubts.push_back(OperationsOf(sample));
    // An NPU's answer depends on extents and attributes too.
    if (is_cpu()) {
      std::erase_if(doubts.back(),
                    [](const ov::Node* node) { return known.Has(node); });
    }
    if (!doubts.back().empty()) {
      asked.insert(asked.end(), sample.begin(), sample.end());
    }
  }
  std::vector<std::string> missing(samples.size());
  if (asked.empty()) return missing;
  const ov::SupportedOpsMap supported =
      Core().query_model(std::make_shared<ov::Model>(OutputsOf(asked)), name_,
                         Properties(*this, {.float16 = !HasFloat32()}));
  for (size_t i = 0; i < samples.size(); ++i) {
    for (const ov::Node* node : doubts[i]) {
      if (!supported.contains(node->get_friendly_name())) {
        missing[i] = node->get_type_name();
      } else if (is_cpu()) {
        known.Add(node);
      }
    }
  }
  return missing;
}

Network Plugin::Compile(const Values& parameters, const Values& results,
                        const Options& options) const {
  ov::ParameterVector inputs;
  for (const Value& parameter : parameters) {
    inputs.push_back(
        std::static_pointer_cast<ov::op::v0::Parameter>(parameter.node));
  }
  const auto model = std::make_shared<ov::Model>(OutputsOf(results), inputs);
  return Network(std::make_shared<ov::CompiledModel>(
      Core().compile_model(model, name_, Properties(*this, options))));
}

Network Plugin::Import(std::span<const char> exported, const Values& parameters,
                       const Values& results, const Options& options) const {
  const ov::Tensor blob(ov::element::u8, {exported.size()}, exported.data());
  auto compiled = std::make_shared<ov::CompiledModel>(
      Core().import_model(blob, name_, Properties(*this, options)));
  Require(Agree(compiled->inputs(), parameters) &&
              Agree(compiled->outputs(), results),
          "the cache is of another model");
  return Network(std::move(compiled), exported);
}

}  // namespace nnrt::openvino
