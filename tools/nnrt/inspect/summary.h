#ifndef NNRT_TOOLS_NNRT_INSPECT_SUMMARY_H_
#define NNRT_TOOLS_NNRT_INSPECT_SUMMARY_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "device/hal/registry.h"
#include "frameworks/runtime/placement.h"
#include "tools/nnrt/options.h"

namespace nnrt::cli {

// A figure for one run.
struct Estimate {
  double value = 0;
  // False if it leaves out subgraphs, or what follows a shape that depends on
  // data.
  bool complete = true;
};

// What one part of a model runs, or one device.
struct Share {
  std::string device;
  size_t nodes = 0;
  double flops = 0;
};

// What `inspect` finds. Counts and lists include subgraphs.
struct ModelSummary {
  std::string model;
  std::string device;
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
  size_t nodes = 0;
  std::map<std::string, size_t> operators;
  // The nodes that need more than OpenHarmony's operators.
  std::vector<Node> extension_nodes;
  size_t weight_tensors = 0;
  int64_t weight_elements = 0;
  size_t weight_bytes = 0;
  // The inputs' shapes that the estimates are for.
  std::vector<Shape> assumed_shapes;
  std::optional<Estimate> flops;
  std::optional<Estimate> arena_bytes;
  // With a fallback to the CPU. These leave out the nodes of subgraphs.
  std::optional<Placement> placement;
  std::vector<Share> parts;
  // The chosen device comes first, even if it runs nothing.
  std::vector<Share> devices;

  bool needs_fallback() const { return devices.size() > 1; }
  // Of the model's FLOPs, from 0 to 1; none if it has none or they are unknown.
  std::optional<double> Fraction(const Share& share) const {
    if (!flops || flops->value == 0) return std::nullopt;
    return share.flops / flops->value;
  }
};

// `graph` is inferred. An estimate that cannot be made is left out, with a
// note.
ModelSummary Summarize(const Graph& graph, const RegisteredDevice& device,
                       const Options& options);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_INSPECT_SUMMARY_H_
