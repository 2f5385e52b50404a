// How the time and memory of loading, building and first running a graph grow
// from 10,000 nodes to 100,000. Each figure comes from a process of its own.
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "bench/check.h"
#include "interfaces/proto/onnx_model.pb.h"
#include "neural_network_runtime/neural_network_runtime.h"
#include "nnrt/extensions.h"

namespace {

using nnrt::bench::Check;
namespace wire = nnrt::onnx::wire;

constexpr int32_t kSide = 4;
constexpr int kOnnxFloat = 1;
constexpr int kRepeats = 2;

// Node i gives tensor i + 1, and tensor 0 is the input. All are 4 x 4.
struct Node {
  OH_NN_OperationType type;
  std::array<uint32_t, 2> inputs;
};
using Nodes = std::vector<Node>;

Nodes Deep(uint32_t count) {
  Nodes nodes;
  for (uint32_t i = 0; i < count; ++i) {
    nodes.push_back({i % 2 == 0 ? OH_NN_OPS_MATMUL : OH_NN_OPS_ADD, {i, 0}});
  }
  return nodes;
}

// Half the nodes read the input, and all their results are alive at once.
Nodes Wide(uint32_t count) {
  Nodes nodes(count / 2, {OH_NN_OPS_MATMUL, {0, 0}});
  for (uint32_t i = 1; i < nodes.size(); i += 2) {
    nodes.push_back({OH_NN_OPS_ADD, {i, i + 1}});
  }
  return nodes;
}

NN_TensorDesc* Square() {
  const int32_t dims[] = {kSide, kSide};
  NN_TensorDesc* desc = OH_NNTensorDesc_Create();
  Check(OH_NNTensorDesc_SetDataType(desc, OH_NN_FLOAT32));
  Check(OH_NNTensorDesc_SetShape(desc, dims, 2));
  return desc;
}

OH_NNModel* MakeModel(const Nodes& nodes) {
  OH_NNModel* model = OH_NNModel_Construct();
  NN_TensorDesc* desc = Square();
  uint32_t input = 0;
  uint32_t result = 0;
  const OH_NN_UInt32Array none = {nullptr, 0};
  const OH_NN_UInt32Array first = {&input, 1};
  const OH_NN_UInt32Array last = {&result, 1};
  Check(OH_NNModel_AddTensorToModel(model, desc));
  for (Node node : nodes) {
    ++result;
    const OH_NN_UInt32Array both = {node.inputs.data(), 2};
    Check(OH_NNModel_AddTensorToModel(model, desc));
    Check(OH_NNModel_AddOperation(model, node.type, &none, &both, &last));
  }
  Check(OH_NNModel_SpecifyInputsAndOutputs(model, &first, &last));
  Check(OH_NNModel_Finish(model));
  Check(OH_NNTensorDesc_Destroy(&desc));
  return model;
}

void SaveOnnx(const Nodes& nodes, const std::string& path) {
  wire::Model model;
  model.add_opset_import()->set_version(21);
  wire::Graph& graph = *model.mutable_graph();
  graph.add_input()->set_name("0");
  wire::TensorType& type =
      *graph.mutable_input(0)->mutable_type()->mutable_tensor_type();
  type.set_elem_type(kOnnxFloat);
  for (int i = 0; i < 2; ++i) {
    type.mutable_shape()->add_dim()->set_dim_value(kSide);
  }
  for (const Node& node : nodes) {
    wire::Node& written = *graph.add_node();
    written.set_op_type(node.type == OH_NN_OPS_ADD ? "Add" : "MatMul");
    for (const uint32_t id : node.inputs) written.add_input(std::to_string(id));
    written.add_output(std::to_string(graph.node_size()));
  }
  graph.add_output()->set_name(std::to_string(graph.node_size()));
  std::ofstream(path, std::ios::binary) << model.SerializeAsString();
}

// Milliseconds up to Finish, of Build and of the first run; then MiB added.
using Figures = std::array<double, 4>;

double PeakMebibytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

// With an empty path, the model is made by calls.
Figures Measure(const Nodes& nodes, const std::string& path) {
  NN_TensorDesc* desc = Square();
  NN_Tensor* input = OH_NNTensor_Create(0, desc);
  NN_Tensor* output = OH_NNTensor_Create(0, desc);
  const double memory = PeakMebibytes();
  auto lap = [start = std::chrono::steady_clock::now()]() mutable {
    const auto now = std::chrono::steady_clock::now();
    return std::chrono::duration<double, std::milli>(now -
                                                     std::exchange(start, now))
        .count();
  };
  OH_NNCompilation* compilation =
      path.empty()
          ? OH_NNCompilation_Construct(MakeModel(nodes))
          : OH_NNCompilation_ConstructWithOfflineModelFile(path.c_str());
  const double finish = lap();
  Check(OH_NNCompilation_Build(compilation));
  const double build = lap();
  Check(OH_NNExecutor_RunSync(OH_NNExecutor_Construct(compilation), &input, 1,
                              &output, 1));
  return {finish, build, lap(), PeakMebibytes() - memory};
}

Figures InChild(const std::function<Figures()>& work) {
  static auto* const kShared = static_cast<Figures*>(
      mmap(nullptr, sizeof(Figures), PROT_READ | PROT_WRITE,
           MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  const pid_t child = fork();
  if (child == 0) {
    *kShared = work();
    std::_Exit(EXIT_SUCCESS);
  }
  int status = -1;
  waitpid(child, &status, 0);
  if (status != 0) std::exit(EXIT_FAILURE);
  return *kShared;
}

Figures BestOf(const Nodes& nodes, const std::string& source) {
  const std::string path =
      source == "C API" ? ""
                        : (std::filesystem::temp_directory_path() /
                           ("nnrt-growth-" + std::to_string(getpid()) + source))
                              .string();
  InChild([&] {
    if (source == ".onnx") SaveOnnx(nodes, path);
    if (source == ".nnrt") {
      Check(NNRT_SaveModel(MakeModel(nodes), path.c_str()));
    }
    return Figures();
  });
  Figures best;
  best.fill(std::numeric_limits<double>::infinity());
  for (int i = 0; i < kRepeats; ++i) {
    const Figures figures = InChild([&] { return Measure(nodes, path); });
    std::ranges::transform(best, figures, best.begin(), std::ranges::min);
  }
  unlink(path.c_str());
  return best;
}

}  // namespace

int main() {
  std::puts(
      "| Graph | From | Calls up to Finish, ms | Load and Build, ms | First "
      "run, ms | Peak MiB |\n"
      "|---|---|---|---|---|---|");
  for (const auto& [name, make] :
       {std::pair("Deep", &Deep), std::pair("Wide", &Wide)}) {
    for (const std::string source : {"C API", ".onnx", ".nnrt"}) {
      const Figures small = BestOf(make(10000), source);
      const Figures large = BestOf(make(100000), source);
      std::printf("| %s | %s |", name, source.c_str());
      for (size_t i = 0; i < small.size(); ++i) {
        if (i == 0 && source != "C API") {
          std::printf(" |");
        } else {
          std::printf(" %.0f, %.0f (%.1fx) |", small[i], large[i],
                      large[i] / small[i]);
        }
      }
      std::puts("");
      std::fflush(stdout);
    }
  }
}
