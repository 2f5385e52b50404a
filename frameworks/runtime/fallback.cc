#include "frameworks/runtime/fallback.h"

#include <cstdlib>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "device/cpu/cpu_device.h"
#include "device/hal/log.h"
#include "frameworks/compiler/partition.h"
#include "frameworks/runtime/compiled_model.h"
#include "frameworks/runtime/errors.h"
#include "frameworks/runtime/input_shapes.h"
#include "frameworks/runtime/split_cache.h"
#include "frameworks/runtime/split_model.h"

namespace nnrt {

namespace {

constexpr char kCpu[] = "cpu";

// These two bound the search for the nodes that a device fails to compile. Past
// them, what fails goes to the CPU in one piece.
constexpr int kMaxFailures = 256;
constexpr int kMaxRounds = 6;

// A driver that died or hung says nothing about the nodes. One that is short of
// memory may take fewer.
bool IsAboutTheGraph(const absl::Status& status) {
  return !absl::IsUnavailable(status) && !absl::IsDeadlineExceeded(status) &&
         PinnedReturnCode(status) != OH_NN_UNAVAILABLE_DEVICE;
}

class Splitter {
 public:
  using Nodes = absl::Span<const int32_t>;

  Splitter(const Graph& graph, std::shared_ptr<const Device> device,
           CompileOptions options, SplitCache cache)
      : graph_(graph),
        cutter_(graph),
        device_(std::move(device)),
        options_(std::move(options)),
        findings_(std::move(cache.findings)),
        caches_(std::move(cache.parts)) {}

  Device::Prepared Run(Placement& placement) {
    NNRT_ASSIGN_OR_RETURN(support_, OrReturnCode(SupportOf(*device_, graph_),
                                                 OH_NN_UNAVAILABLE_DEVICE));
    std::vector<Part> parts;
    for (int round = 1; round <= kMaxRounds; ++round) {
      if (round == kMaxRounds) failures_ = kMaxFailures;
      parts = Plan();
      NNRT_ASSIGN_OR_RETURN(const bool all_compiled, CompileForDevice(parts));
      if (all_compiled) break;
    }
    std::vector<CompiledPart> compiled;
    for (Part& part : parts) {
      part.on_device = on_device_.contains(part);
      NNRT_ASSIGN_OR_RETURN(compiled.emplace_back(), part.on_device
                                                         ? on_device_.at(part)
                                                         : Compile(part));
      placement.devices.push_back(part.on_device ? device_->info().short_name
                                                 : kCpu);
      for (const int32_t i : part.nodes) {
        placement.Add(graph_.nodes[i], part.on_device ? "" : Reason(i));
      }
    }
    return JoinParts(graph_, device_, std::move(compiled),
                     std::move(findings_));
  }

 private:
  std::vector<Part> Plan() const {
    std::vector<bool> supported(support_.size());
    for (int32_t i = 0; i < std::ssize(supported); ++i) {
      supported[i] = support_[i].ok() && !findings_.failures.contains(i);
    }
    std::vector<Part> parts;
    for (const Part& part : Partition(graph_, supported)) {
      for (const int32_t i : part.nodes) {
        if (i == part.nodes.front() ||
            (part.on_device && findings_.cuts.contains(i))) {
          parts.push_back({part.on_device});
        }
        parts.back().nodes.push_back(i);
      }
    }
    // A graph with no nodes still has outputs to give.
    if (parts.empty()) parts.emplace_back();
    return parts;
  }

  absl::StatusOr<CompiledPart> Compile(const Part& part) const {
    Cutout cut = cutter_.Cut(part.nodes);
    const auto cache = caches_.find(part);
    NNRT_ASSIGN_OR_RETURN(
        auto model,
        CompiledModel::Compile(
            std::move(cut.graph), part.on_device ? device_ : cpu_, options_,
            cache == caches_.end() ? Buffer() : cache->second));
    return CompiledPart{part, std::move(model), std::move(cut.inputs),
                        std::move(cut.outputs)};
  }

  // Gives false if a part failed, and the findings now say why.
  absl::StatusOr<bool> CompileForDevice(const std::vector<Part>& parts) {
    std::map<Part, CompiledPart> kept;
    for (const Part& part : parts) kept.insert(on_device_.extract(part));
    on_device_ = std::move(kept);
    bool all_compiled = true;
    for (const Part& part : parts) {
      if (!part.on_device || on_device_.contains(part)) continue;
      absl::StatusOr<CompiledPart> compiled = Compile(part);
      if (compiled.ok()) {
        on_device_.emplace(part, *std::move(compiled));
        continue;
      }
      // The fault may be the cache's, and our caller then does without it.
      if (caches_.contains(part)) return compiled.status();
      NNRT_RETURN_IF_ERROR(Blame(part.nodes, compiled.status()));
      all_compiled = false;
    }
    return all_compiled;
  }

  // Finds by halving why `nodes` do not compile: one of them never does, or
  // they are too much together.
  absl::Status Blame(Nodes nodes, const absl::Status& failure) {
    if (!IsAboutTheGraph(failure)) return failure;
    if (++failures_ > kMaxFailures || nodes.size() == 1) {
      const std::string reason = absl::StrCat(
          "the device failed to compile ",
          nodes.size() == 1 ? "it" : "its part", ": ", failure.message());
      Log(NNRT_LOG_WARNING, graph_.nodes[nodes[0]].Label(),
          " runs on the CPU: ", reason);
      for (const int32_t i : nodes) findings_.failures[i] = reason;
      return absl::OkStatus();
    }
    const size_t middle = nodes.size() / 2;
    bool halves_compile = true;
    for (const Nodes half : {nodes.first(middle), nodes.subspan(middle)}) {
      const absl::Status status =
          Compile({true, {half.begin(), half.end()}}).status();
      if (status.ok()) continue;
      NNRT_RETURN_IF_ERROR(Blame(half, status));
      halves_compile = false;
    }
    if (halves_compile) findings_.cuts.insert(nodes[middle]);
    return absl::OkStatus();
  }

  std::string Reason(int32_t node) const {
    if (!support_[node].ok()) {
      const std::string reason(support_[node].message());
      return reason.empty() ? "the device refuses it" : reason;
    }
    const auto failure = findings_.failures.find(node);
    return failure != findings_.failures.end()
               ? failure->second
               : "it is too little work for a trip to the device";
  }

  const Graph& graph_;
  const GraphCutter cutter_;
  const std::shared_ptr<const Device> device_;
  // Not from the registry, which need not list it.
  const std::shared_ptr<const Device> cpu_ = cpu::CreateDevice();
  const CompileOptions options_;
  std::vector<absl::Status> support_;
  SplitFindings findings_;
  const std::map<Part, Buffer> caches_;
  std::map<Part, CompiledPart> on_device_;
  int failures_ = 0;
};

}  // namespace

void AddDefaultFallback(CompileOptions& options) {
  const char* value = std::getenv("NNRT_FALLBACK");
  if (value != nullptr && *value != '\0') {
    options.configs.emplace(kFallbackConfig, value);
  }
}

absl::StatusOr<bool> WantsFallback(const CompileOptions& options,
                                   const Device& device) {
  const auto config = options.configs.find(kFallbackConfig);
  if (config == options.configs.end() || config->second == "none") return false;
  if (config->second == kCpu) return device.info().short_name != kCpu;
  return WithReturnCode(
      InvalidError(R"(config "fallback": expected "cpu" or "none", found )",
                   Quoted(config->second), " (NNRT_FALLBACK is its default)"),
      OH_NN_INVALID_PARAMETER);
}

Device::Prepared PrepareWithFallback(
    const Graph& graph, const std::shared_ptr<const Device>& device,
    CompileOptions options, const Buffer& cache, Placement& placement) {
  // They are about the whole model.
  options.configs.erase(kFallbackConfig);
  options.configs.erase(kInputShapesConfig);
  SplitCache earlier;
  if (cache.has_value()) {
    NNRT_ASSIGN_OR_RETURN(earlier, DecodeSplitCache(cache));
  }
  return Splitter(graph, device, std::move(options), std::move(earlier))
      .Run(placement);
}

}  // namespace nnrt
