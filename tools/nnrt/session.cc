#include "tools/nnrt/session.h"

#include <utility>

#include "absl/strings/str_join.h"
#include "frameworks/runtime/devices.h"
#include "frameworks/runtime/input_shapes.h"
#include "frameworks/runtime/model_file.h"
#include "tools/nnrt/inputs/digits.h"
#include "tools/nnrt/io/content.h"

namespace nnrt::cli {

namespace {

// Whether the first argument is an input, and so no model is named.
absl::StatusOr<bool> IsInputFile(const std::string& path) {
  NNRT_ASSIGN_OR_RETURN(const Buffer file, MapFile(path));
  const absl::string_view bytes = AsText(file);
  if (const char* kind = UnsupportedKind(bytes)) {
    return InvalidError(
        Quoted(path), " is ", kind,
        "; expected an ONNX or .nnrt model, or a PNG, JPEG or .npy input");
  }
  return IsNpy(bytes) || IsPng(bytes) || IsJpeg(bytes);
}

absl::StatusOr<Graph> LoadDigitModel() {
  const absl::string_view bytes = DigitModelFiles().front().bytes;
  NNRT_ASSIGN_OR_RETURN(const Buffer aligned,
                        Buffer::CopyOf(bytes.data(), bytes.size()));
  return LoadModel(aligned);
}

}  // namespace

absl::StatusOr<Session> OpenSession(const ModelOptions& options,
                                    Graph* portable) {
  Session session = {.input_arguments = options.files};
  NNRT_ASSIGN_OR_RETURN(session.device,
                        options.device ? Devices().FindByName(*options.device)
                                       : Devices().FindById(0));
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
                                         : LoadModelFile(session.path));
  NNRT_RETURN_IF_ERROR(
      PinInputShapes(absl::StrJoin(options.shapes, ","), graph));
  if (portable != nullptr) *portable = graph;

  CompileOptions compile_options;
  if (options.threads) {
    compile_options.configs["threads"] = absl::StrCat(*options.threads);
  }
  CompiledModel::Result model = CompiledModel::Compile(
      std::move(graph), session.device->device, compile_options);
  NNRT_RETURN_IF_ERROR(InContext(
      "cannot compile " + Quoted(session.model_name()), model.status()));
  session.model = *std::move(model);
  return session;
}

}  // namespace nnrt::cli
