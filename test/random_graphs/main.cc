// Checks on seeded random graphs that `cpu` agrees with `reference`, and that a
// graph gives the same results split and whole. With --device, it checks that
// one instead, with the fallback.
//
//   nnrt_random_graphs [--graphs N] [--seed FIRST] [--device NAME]
#include <hwy/targets.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdint>
#include <iostream>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "device/cpu/cpu_device.h"
#include "frameworks/runtime/compiled_model.h"
#include "frameworks/runtime/devices.h"
#include "ops/inference.h"
#include "ops/registry.h"
#include "test/random_graphs/generator.h"
#include "test/random_graphs/picky_device.h"

namespace nnrt::random_graphs {

namespace {

constexpr uint64_t kQuickRun = 2000;
constexpr int kMostReported = 12;

// What a seed chooses besides the graph.
struct Conditions {
  explicit Conditions(Generator& g) {
    const double share = g.OneOf({0.05, 0.2, 0.5});
    for (int bit = 0; bit < 64; ++bit) {
      refused |= (g.Chance(share) ? uint64_t{1} : 0) << bit;
      broken |= (g.Chance(0.03) ? uint64_t{1} : 0) << bit;
    }
    most_nodes = g.Chance(0.1) ? g.Between(1, 6) : 1000;
    options.configs["threads"] = g.OneOf({"1", "1", "1", "3"});
    better_targets_dropped = g.OneOf({0, 0, 0, 1, 2, 3});
    l2_bytes = g.OneOf({1 << 8, 1 << 12, 1 << 20});
  }

  // Idle workers then sleep, and leave the cores to other tests.
  CompileOptions options = {.performance_mode = OH_NN_PERFORMANCE_LOW};
  uint64_t refused = 0;
  uint64_t broken = 0;
  size_t most_nodes = 0;
  int better_targets_dropped = 0;
  // These small tensors must outgrow it, or no work is cut into blocks and no
  // convolution is fused with a depthwise one.
  int64_t l2_bytes = 0;
};

void ChooseSimdTarget(int dropped) {
  hwy::SetSupportedTargetsForTest(0);
  int64_t targets = hwy::SupportedTargets();
  // The lowest bit is the best target.
  for (; dropped > 0 && (targets & (targets - 1)) != 0; --dropped) {
    targets &= targets - 1;
  }
  hwy::SetSupportedTargetsForTest(targets);
}

absl::Status Compare(const TensorView& found, const TensorView& expected,
                     double bound) {
  if (found.ToString() != expected.ToString()) {
    return InvalidError("expected ", expected.ToString(), ", found ",
                        found.ToString());
  }
  const std::vector<double> got = Elements(found);
  const std::vector<double> want = Elements(expected);
  for (int64_t i = 0; i < found.size(); ++i) {
    // A double does not hold every 64-bit integer.
    const bool agree = IsInteger(found.type) && bound == 0
                           ? found.Int(i) == expected.Int(i)
                           : got[i] == want[i] ||
                                 std::abs(got[i] - want[i]) <= bound ||
                                 (std::isnan(got[i]) && std::isnan(want[i]));
    if (!agree) {
      return InvalidError("at ", i, " expected ", want[i], " within ", bound,
                          ", found ", got[i]);
    }
  }
  return absl::OkStatus();
}

// Leaves a plan and memory for smaller shapes behind. The graph may well refuse
// them.
void RunOnSmallerShapes(const Graph& graph, std::vector<TensorView> inputs,
                        Runner& runner) {
  bool smaller = false;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Shape& declared = graph.tensors[graph.inputs[i]].shape;
    for (int axis = 0; axis < declared.rank(); ++axis) {
      if (declared[axis] != kDynamic || inputs[i].shape[axis] == 0) continue;
      --inputs[i].shape[axis];
      smaller = true;
    }
  }
  std::vector<OutputBuffer> outputs(graph.outputs.size());
  if (smaller) runner.Run(inputs, absl::MakeSpan(outputs)).IgnoreError();
}

// How often each of the CPU's kernels has run, to show what the graphs cover.
std::map<std::string, int64_t> kernels;

// Runs twice: the second run meets what the first left in memory.
absl::Status RunAndCompare(const Generator& g, const Graph& graph,
                           const std::shared_ptr<const CompiledModel>& model) {
  NNRT_ASSIGN_OR_RETURN(Runner runner, Runner::Create(model));
  std::vector<TensorView> inputs;
  inputs.reserve(graph.inputs.size());
  for (const TensorId id : graph.inputs) inputs.push_back(g.value(id).View());
  RunOnSmallerShapes(graph, inputs, runner);
  Profile profile;
  runner.RecordInto(&profile);
  std::vector<OutputBuffer> outputs(graph.outputs.size());
  for (const char* run : {"first", "second"}) {
    NNRT_RETURN_IF_ERROR(runner.Run(inputs, absl::MakeSpan(outputs)));
    for (size_t i = 0; i < outputs.size(); ++i) {
      const TensorId id = graph.outputs[i];
      const TensorView& found = outputs[i].view();
      NNRT_RETURN_IF_ERROR(
          InContext(absl::StrCat(run, " run, t", id),
                    Compare(found, g.value(id).View(), g.bound(id))));
      std::fill_n(found.As<std::byte>(), found.bytes(), std::byte{1});
    }
  }
  for (const ProfileEntry& entry : profile) ++kernels[entry.kernel];
  return absl::OkStatus();
}

absl::Status CheckWhole(const Generator& g, const Graph& graph,
                        const Conditions& conditions) {
  NNRT_ASSIGN_OR_RETURN(
      const auto model,
      CompiledModel::Compile(graph,
                             cpu::CreateDeviceForCache(conditions.l2_bytes),
                             conditions.options));
  return RunAndCompare(g, graph, model);
}

absl::Status CheckSplit(const Generator& g, const Graph& graph,
                        const Conditions& conditions) {
  const auto device = std::make_shared<PickyDevice>(
      conditions.refused, conditions.broken, conditions.most_nodes);
  CompileOptions options = conditions.options;
  options.configs["fallback"] = "cpu";
  NNRT_ASSIGN_OR_RETURN(const auto model,
                        CompiledModel::Compile(graph, device, options));
  const Placement& placement = model->placement();
  for (const PlacedNode& placed : placement.nodes) {
    const bool on_device = placement.devices[placed.part] == "picky";
    if (on_device != placed.reason.empty() ||
        (on_device && !device->CanRun(placed.node))) {
      return InvalidError(placed.node.Label(), " is misplaced");
    }
  }
  NNRT_RETURN_IF_ERROR(RunAndCompare(g, graph, model));
  if (device->failures() == 0) return absl::OkStatus();

  const int failures = device->failures();
  NNRT_ASSIGN_OR_RETURN(const Buffer cache, model->prepared().ExportCache());
  NNRT_ASSIGN_OR_RETURN(const auto restored,
                        CompiledModel::Compile(graph, device, options, cache));
  if (device->failures() != failures ||
      restored->placement().devices != placement.devices) {
    return InvalidError("the cache did not keep the placement");
  }
  return InContext("restored", RunAndCompare(g, graph, restored));
}

std::string device_name;
size_t nodes_on_device = 0;

absl::Status CheckDevice(const Generator& g, const Graph& graph,
                         const Conditions& conditions) {
  NNRT_ASSIGN_OR_RETURN(const auto* found, Devices().FindByName(device_name));
  CompileOptions options = {.configs = conditions.options.configs};
  options.configs["fallback"] = "cpu";
  NNRT_ASSIGN_OR_RETURN(const auto model,
                        CompiledModel::Compile(graph, found->device, options));
  const Placement& placement = model->placement();
  for (const PlacedNode& placed : placement.nodes) {
    nodes_on_device += placement.devices[placed.part] == device_name;
  }
  return RunAndCompare(g, graph, model);
}

std::string Describe(const Generator& g, const Graph& graph, TensorId id) {
  const Tensor& value = g.value(id);
  std::string text = absl::StrCat(graph.tensors[id].is_constant() ? "c" : "t",
                                  id, " ", value.View().ToString());
  if (std::count(graph.inputs.begin(), graph.inputs.end(), id) != 0) {
    absl::StrAppend(&text, " fed as ", graph.tensors[id].shape.ToString());
  }
  if (value.is_quantized()) {
    absl::StrAppend(&text, " (q - ", value.quantization->zero_points[0], ") * ",
                    value.quantization->scales[0]);
  }
  std::vector<double> elements = Elements(value.View());
  if (elements.size() > 8) {
    std::erase_if(elements,
                  [](double element) { return std::isfinite(element); });
  }
  if (!elements.empty()) {
    elements.resize(std::min<size_t>(elements.size(), 8));
    absl::StrAppend(&text, " with ", absl::StrJoin(elements, " "));
  }
  return text;
}

void Print(const Generator& g, Graph graph) {
  Prune(graph);
  for (const Node& node : graph.nodes) {
    std::cout << "  " << node.Label();
    const auto defaults = CreateBuilder(node.type());
    for (const ParamSpec& param : SignatureOf(node).params) {
      const Attribute value = BuilderOf(node).GetAttribute(param);
      if (value == defaults->GetAttribute(param)) continue;
      std::cout << " " << param.name << "=" << absl::StrJoin(value.ints, ",")
                << absl::StrJoin(value.floats, ",");
    }
    for (const TensorId id : node.inputs) {
      std::cout << "\n    < " << Describe(g, graph, id);
    }
    for (const TensorId id : node.outputs) {
      std::cout << "\n    > " << Describe(g, graph, id);
    }
    std::cout << "\n";
  }
}

using Check = absl::Status (*)(const Generator&, const Graph&,
                               const Conditions&);

// Shows the nodes behind the earliest tensor that fails as the only output, or
// all if none does.
void Report(const Generator& g, Check check, const Conditions& conditions) {
  Graph graph = g.finished();
  for (const Node& node : g.finished().nodes) {
    graph.outputs.assign(node.outputs.begin(), node.outputs.end());
    if (const absl::Status status = check(g, graph, conditions); !status.ok()) {
      std::cout << "  alone: " << status.message() << "\n";
      return Print(g, graph);
    }
  }
  Print(g, g.finished());
}

std::string crash_note;

void NoteCrash(int signal) {
  std::ignore = write(STDERR_FILENO, crash_note.data(), crash_note.size());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// Those that every x86 and Arm machine gets from the default graphs.
constexpr absl::string_view kWantedKernels =
    "attention,batched gemm,binary,cast,compare,concat,copy,depthwise conv,"
    "formula,patched conv,separable conv,whole numbers,"
    "dequantize,direct and depthwise conv,direct conv,dynamic quantize,gather,"
    "gemm,instance norm,integer binary,integer conv,integer depthwise conv,"
    "integer gemm,integer pool,l2 norm,layer norm,log softmax,lstm,pad,pool,"
    "quantize,recurrence,reduce,resize,rms norm,softmax,table,tile,"
    "transposed conv,unary,where,winograd 2x2,winograd 4x4";
constexpr uint64_t kGraphsToCoverThem = 2000;

bool CoversTheKernels() {
  bool covers = true;
  for (const absl::string_view name : absl::StrSplit(kWantedKernels, ',')) {
    if (kernels.contains(std::string(name))) continue;
    std::cout << "no graph reached the kernel \"" << name << "\"\n";
    covers = false;
  }
  return covers;
}

int Run(uint64_t first, uint64_t count) {
  for (const int signal : {SIGSEGV, SIGABRT, SIGFPE, SIGBUS}) {
    std::signal(signal, NoteCrash);
  }
  const std::vector<Check> checks = device_name.empty()
                                        ? std::vector{CheckWhole, CheckSplit}
                                        : std::vector{CheckDevice};
  size_t nodes = 0;
  int failed = 0;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    crash_note = absl::StrCat("seed ", seed, " crashed\n");
    Generator g(seed);
    const Conditions conditions(g);
    ChooseSimdTarget(conditions.better_targets_dropped);
    nodes += g.finished().nodes.size();
    for (const Check check : checks) {
      const absl::Status status = check(g, g.finished(), conditions);
      if (status.ok()) continue;
      std::cout << "seed " << seed << (check == CheckSplit ? ", split: " : ": ")
                << status.message() << "\n";
      if (++failed <= kMostReported) Report(g, check, conditions);
      std::cout.flush();
      break;
    }
  }
  if (!device_name.empty()) {
    std::cout << nodes_on_device << " of " << nodes << " nodes ran on "
              << device_name << ", " << failed << " graphs failed\n";
    return failed == 0 && nodes_on_device > 0 ? 0 : 1;
  }
  std::cout << "kernels: "
            << absl::StrJoin(kernels, ", ", absl::PairFormatter(" ")) << "\n"
            << count << " graphs with " << nodes << " nodes, " << failed
            << " failed\n";
  return failed == 0 && (count < kGraphsToCoverThem || CoversTheKernels()) ? 0
                                                                           : 1;
}

}  // namespace

}  // namespace nnrt::random_graphs

int main(int argc, char** argv) {
  std::map<std::string, uint64_t> flags = {
      {"--graphs", nnrt::random_graphs::kQuickRun}, {"--seed", 0}};
  for (int i = 1; i < argc; i += 2) {
    if (argv[i] == std::string("--device") && i + 1 < argc) {
      nnrt::random_graphs::device_name = argv[i + 1];
      continue;
    }
    const auto flag = flags.find(argv[i]);
    if (flag == flags.end() || i + 1 == argc ||
        !absl::SimpleAtoi(argv[i + 1], &flag->second)) {
      std::cerr << "usage: nnrt_random_graphs [--graphs N] [--seed FIRST] "
                   "[--device NAME]\n";
      return 2;
    }
  }
  return nnrt::random_graphs::Run(flags["--seed"], flags["--graphs"]);
}
