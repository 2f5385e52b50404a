// Model files and caches, from their bytes through to a run.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <limits>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "frameworks/runtime/compilation.h"
#include "frameworks/runtime/devices.h"
#include "frameworks/runtime/model_file.h"
#include "test/fuzz/mutator.h"
#include "test/fuzz/targets.h"
#include "tools/nnrt/inputs/feeds.h"
#include "tools/nnrt/io/array.h"
#include "tools/nnrt/io/content.h"

namespace nnrt::fuzz {

namespace {

// A model may loop for ever.
constexpr std::chrono::milliseconds kTimeout{50};

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kTame[] = {0, 0, 1, 1, 1, 2, 2, 3};
constexpr double kWild[] = {-1,
                            -2,
                            0.5,
                            17,
                            -0x1p31,
                            0x1p31,
                            -0x1p63,
                            0x1p63,
                            kInfinity,
                            -kInfinity,
                            std::numeric_limits<double>::quiet_NaN()};

// What an input leaves open follows from its bytes, so that a find repeats.
using Choices = std::minstd_rand;

Choices ChoicesOf(absl::string_view input) {
  return Choices(std::hash<std::string_view>()({input.data(), input.size()}));
}

const RegisteredDevice& DriverDevice() { return Devices().listed().back(); }

absl::StatusOr<Tensor> AnyValue(const Tensor& input, bool wild,
                                Choices& choices) {
  constexpr int64_t kExtents[] = {0, 1, 2, 3, 3, 4, 5, 9};
  const int64_t extent = kExtents[Choices(choices)() % std::size(kExtents)];
  Shape shape =
      input.shape.has_rank() ? input.shape : Shape(Dims(extent % 5, kDynamic));
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == kDynamic) shape[axis] = extent;
  }
  return cli::MakeArray(input.type, shape, [&](const TensorView& view) {
    constexpr int64_t kPeriod = 61;
    const int64_t size = view.size();
    for (int64_t i = 0; i < std::min(size, kPeriod); ++i) {
      cli::SetElement(view, i,
                      wild && choices() % 3 == 0
                          ? kWild[choices() % std::size(kWild)]
                          : kTame[choices() % std::size(kTame)]);
    }
    for (int64_t i = kPeriod; i < size; i += kPeriod) {
      std::copy(view.At(0), view.At(std::min(kPeriod, size - i)), view.At(i));
    }
  });
}

absl::Status RunOnce(Runner& runner, bool wild, Choices& choices) {
  std::vector<Tensor> inputs;
  for (const Tensor& input : runner.model().inputs()) {
    NNRT_ASSIGN_OR_RETURN(inputs.emplace_back(),
                          AnyValue(input, wild, choices));
  }
  std::vector<OutputBuffer> outputs(runner.model().outputs().size());
  NNRT_RETURN_IF_ERROR(
      runner.Run(cli::ViewsOf(inputs), absl::MakeSpan(outputs),
                 StopToken(StopToken::Clock::now() + kTimeout)));
  for (size_t i = 0; i < outputs.size(); ++i) {
    const TensorView& result = outputs[i].view();
    Require(result.shape.IsStatic(), "a result has a shape");
    Require(result.type == runner.model().outputs()[i].type,
            "a result has the type that the model announced");
    ReadAll(result);
  }
  return absl::OkStatus();
}

// Whatever becomes of the first run, the runner must bear a second.
void Run(const CompiledModel::Result& model, Choices& choices) {
  if (!Accepted(model.status())) return;
  absl::StatusOr<Runner> runner = Runner::Create(*model);
  if (!Accepted(runner.status())) return;
  for (const bool wild : {true, false}) {
    Accepted(RunOnce(*runner, wild, choices));
  }
}

// Within the file's bytes, ASan would not see one constant run into the next.
void SeparateConstants(Graph& graph) {
  for (Tensor& tensor : graph.tensors) {
    if (!tensor.is_constant()) continue;
    tensor.data = Buffer::CopyOf(tensor.data.data(), tensor.data.size())
                      .value_or(tensor.data);
  }
  for (Node& node : graph.nodes) {
    for (Graph& subgraph : node.subgraphs) SeparateConstants(subgraph);
  }
}

void RequireThatItSaves(const Graph& graph) {
  const absl::StatusOr<FileImage> image = Encode({.graph = graph});
  if (!Accepted(image.status())) return;
  std::string bytes(image->size(), '\0');
  image->CopyTo(bytes.data());
  const absl::Status loaded =
      Decode(Buffer(nullptr, bytes.data(), bytes.size())).status();
  Require(loaded.ok() || absl::IsResourceExhausted(loaded),
          absl::StrCat("a saved model loads: ", loaded.message()));
}

void LoadAndRun(absl::string_view bytes) {
  absl::StatusOr<Graph> graph = LoadModel(ExactCopy(bytes));
  if (!Accepted(graph.status())) return;
  SeparateConstants(*graph);
  Choices choices = ChoicesOf(bytes);
  const CompileOptions options = {
      .float16 = choices() % 4 == 0,
      .configs = {{"threads", choices() % 4 == 0 ? "3" : "1"},
                  {"fallback", "cpu"}}};
  bool compiles = false;
  for (const RegisteredDevice& device : Devices().listed()) {
    // A split model mostly runs on `cpu` once more, so a quarter will do.
    if (&device == &DriverDevice() && choices() % 4 != 0) continue;
    const auto model = CompiledModel::Compile(*graph, device.device, options);
    compiles |= model.ok();
    Run(model, choices);
  }
  if (compiles) RequireThatItSaves(*graph);
}

}  // namespace

void FuzzImport(absl::string_view input) { LoadAndRun(input); }

void FuzzNnrt(absl::string_view input) { LoadAndRun(Sealed(input)); }

void FuzzCache(absl::string_view input) {
  const std::string file = Sealed(input);
  Choices choices = ChoicesOf(file);
  // The cache of a split model holds a container with a checksum of its own.
  if (const auto cache = Decode(Buffer(nullptr, file.data(), file.size()));
      cache.ok() && cache->graph &&
      Container::Recognises(cache->device_cache)) {
    Run(CompiledModel::Compile(
            *cache->graph, DriverDevice().device,
            {.configs = {{"fallback", "cpu"}}},
            ExactCopy(Sealed(cli::AsText(cache->device_cache)))),
        choices);
  }
  Compilation::Request request;
  if (choices() % 2 == 0) {
    request.buffer = Buffer(nullptr, file.data(), file.size());
    request.buffer_is_cache = true;
  } else {
    // The index is the same format, less the graph.
    WriteScratchFile("0.nncache", file);
    WriteScratchFile("cache_info.nncache", file);
    request.cache_directory = ScratchPath(".");
  }
  Compilation compilation(std::move(request));
  if (!Accepted(compilation.Build())) return;
  Run(compilation.compiled(), choices);
  Accepted(compilation.ExportCache().status());
}

}  // namespace nnrt::fuzz
