#include "tools/nnrt/session.h"

#include <utility>

#include "absl/strings/str_join.h"
#include "device/reference/evaluate.h"
#include "frameworks/import/file_kinds.h"
#include "frameworks/runtime/devices.h"
#include "frameworks/runtime/fallback.h"
#include "frameworks/runtime/input_shapes.h"
#include "frameworks/runtime/model_file.h"
#include "ops/inference.h"
#include "tools/nnrt/inputs/digits.h"
#include "tools/nnrt/inputs/extents.h"
#include "tools/nnrt/io/content.h"
#include "tools/nnrt/io/npz.h"

namespace nnrt::cli {

namespace {

// Whether the first argument is an input, and so no model is named.
absl::StatusOr<bool> IsInputFile(const std::string& path) {
  NNRT_ASSIGN_OR_RETURN(const std::string bytes, ReadEnds(path));
  if (IsNpz(bytes)) return true;
  // The loader names these, and gives advice.
  if (KindOfFile(bytes) != nullptr) return false;
  if (const char* kind = UnsupportedKind(bytes)) {
    return InvalidError(Quoted(path), " is ", kind,
                        "; expected a model, or a PNG, JPEG, "
                        "WebP, WAV, .npy or .npz input");
  }
  return IsNpy(bytes) || IsImage(bytes) || IsWav(bytes);
}

absl::StatusOr<Graph> LoadDigitModel() {
  const absl::string_view bytes = DigitModelFiles().front().bytes;
  NNRT_ASSIGN_OR_RETURN(const Buffer aligned,
                        Buffer::CopyOf(bytes.data(), bytes.size()));
  return LoadModel(aligned);
}

absl::StatusOr<Graph> LoadNamedModel(const std::string& path) {
  NNRT_ASSIGN_OR_RETURN(const File bytes, OpenInput(path));
  return LoadModelFile(bytes, path);
}

absl::Status PinShapes(const ModelOptions& options, Graph& graph) {
  return PinInputShapes(absl::StrJoin(options.shapes, ","), graph);
}

}  // namespace

absl::StatusOr<const RegisteredDevice*> ChooseDevice(
    const ModelOptions& options) {
  return options.device ? Devices().FindByName(*options.device)
                        : Devices().FindById(0);
}

absl::StatusOr<Graph> LoadInferredModel(const std::string& path,
                                        const ModelOptions& options) {
  NNRT_ASSIGN_OR_RETURN(const bool is_input, IsInputFile(path));
  if (is_input) return InvalidError(Quoted(path), " is an input, not a model");
  NNRT_ASSIGN_OR_RETURN(Graph graph, LoadNamedModel(path));
  NNRT_RETURN_IF_ERROR(PinShapes(options, graph));
  NNRT_RETURN_IF_ERROR(InferGraph(graph, reference::EvaluateConstant));
  return graph;
}

CompileOptions CompileOptionsFor(const RegisteredDevice& device,
                                 const ModelOptions& options) {
  CompileOptions compile_options = {
      .float16 = options.float16 && device.device->capabilities().float16};
  if (options.threads) {
    compile_options.configs["threads"] = absl::StrCat(*options.threads);
  }
  if (options.fallback) {
    compile_options.configs[kFallbackConfig] = *options.fallback;
  }
  compile_options.configs[kSeedConfig] = absl::StrCat(options.seed);
  AddDefaultFallback(compile_options);
  return compile_options;
}

CompiledModel::Result CompileFor(const RegisteredDevice& device,
                                 const ModelOptions& options, Graph graph) {
  return CompiledModel::Compile(std::move(graph), device.device,
                                CompileOptionsFor(device, options));
}

absl::StatusOr<Session> OpenSession(const ModelOptions& options,
                                    Graph* portable) {
  Session session = {.input_arguments = options.files};
  NNRT_ASSIGN_OR_RETURN(session.device, ChooseDevice(options));
  if (!options.files.empty()) {
    NNRT_ASSIGN_OR_RETURN(const bool is_input,
                          IsInputFile(options.files.front()));
    if (!is_input) {
      session.path = options.files.front();
      session.input_arguments.erase(session.input_arguments.begin());
    }
  }
  NNRT_ASSIGN_OR_RETURN(Graph graph, session.is_built_in()
                                         ? LoadDigitModel()
                                         : LoadNamedModel(session.path));
  NNRT_RETURN_IF_ERROR(PinShapes(options, graph));
  if (portable != nullptr) *portable = graph;
  PinChannels(graph);
  session.known_extents = KnownExtents(graph);

  CompiledModel::Result model =
      CompileFor(*session.device, options, std::move(graph));
  NNRT_RETURN_IF_ERROR(InContext(
      "cannot compile " + Quoted(session.model_name()), model.status()));
  session.model = *std::move(model);
  return session;
}

}  // namespace nnrt::cli
