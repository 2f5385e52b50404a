// ONNX's test folders: a model, and its inputs and outputs as TensorProto
// files.
#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "frameworks/runtime/model_file.h"
#include "graph/file.h"
#include "tools/nnrt/check/cases.h"
#include "tools/nnrt/check/onnx_wire.h"
#include "tools/nnrt/io/content.h"

namespace nnrt::cli {

namespace {

namespace fs = std::filesystem;

// The file, whose extension may be in capitals; empty if there is none.
fs::path FindFile(const fs::path& folder, const std::string& stem,
                  const std::string& extension) {
  for (const std::string& ending :
       {extension, absl::AsciiStrToUpper(extension)}) {
    fs::path path = folder / (stem + ending);
    if (std::error_code error; fs::exists(path, error)) return path;
  }
  return {};
}

// ONNX's own defaults, unless a data.json beside the model has others.
absl::StatusOr<Tolerances> ReadTolerances(const fs::path& path) {
  double absolute = 1e-7;
  double relative = 1e-3;
  if (!path.empty()) {
    NNRT_ASSIGN_OR_RETURN(const Buffer bytes, ReadFile(path));
    NNRT_ASSIGN_OR_RETURN(const JsonNode settings,
                          JsonNode::Parse(AsText(bytes)));
    for (const auto& [key, bound] :
         {std::pair("atol", &absolute), std::pair("rtol", &relative)}) {
      if (settings[key].is_null()) continue;
      NNRT_ASSIGN_OR_RETURN(*bound, settings[key].Real());
      if (!(*bound >= 0)) return settings[key].Mismatch("0 or more");
    }
  }
  return FixedTolerances(absolute, relative);
}

// KIND_0.pb and on. They go by name if they have just the model's names, and
// otherwise by number.
absl::StatusOr<Arrays> ReadArrays(const fs::path& folder, const char* kind,
                                  const std::vector<std::string>& names) {
  Arrays arrays;
  std::vector<std::string> own_names;
  while (true) {
    const fs::path file =
        FindFile(folder, absl::StrCat(kind, "_", arrays.size()), ".pb");
    if (file.empty()) break;
    NNRT_ASSIGN_OR_RETURN(const Buffer bytes, ReadFile(file));
    absl::StatusOr<Tensor> array = DecodeOnnxTensor(bytes);
    NNRT_RETURN_IF_ERROR(InContext(file.filename().native(), array.status()));
    own_names.push_back(array->name);
    arrays.push_back(*std::move(array));
  }
  if (arrays.size() != names.size()) {
    return InvalidError("the model has ", names.size(), " ", kind,
                        "(s), and the folder has ", arrays.size());
  }
  if (std::is_permutation(names.begin(), names.end(), own_names.begin())) {
    for (size_t i = 0; i < names.size(); ++i) {
      std::swap(arrays[i], *std::find_if(arrays.begin() + i, arrays.end(),
                                         [&](const Tensor& array) {
                                           return array.name == names[i];
                                         }));
    }
  }
  return arrays;
}

Verdict RunCase(const fs::path& model, const fs::path& data_set,
                const Trial& trial) {
  NNRT_ASSIGN_OR_RETURN(const File bytes, File::Open(model));
  NNRT_ASSIGN_OR_RETURN(const Graph graph, LoadModelFile(bytes, model));
  std::vector<std::string> input_names(graph.inputs.size());
  for (size_t i = 0; i < input_names.size(); ++i) {
    input_names[i] = graph.tensors[graph.inputs[i]].name;
  }
  std::vector<std::string> output_names(graph.outputs.size());
  for (size_t i = 0; i < output_names.size(); ++i) {
    output_names[i] = graph.OutputName(i);
  }
  NNRT_ASSIGN_OR_RETURN(const Arrays inputs,
                        ReadArrays(data_set, "input", input_names));
  NNRT_ASSIGN_OR_RETURN(const Arrays expected,
                        ReadArrays(data_set, "output", output_names));
  const absl::StatusOr<Tolerances> tolerances =
      ReadTolerances(FindFile(model.parent_path(), "data", ".json"));
  NNRT_RETURN_IF_ERROR(InContext("data.json", tolerances.status()));
  NNRT_ASSIGN_OR_RETURN(const Arrays found, trial.Run(graph, inputs));
  return trial.Judge(found, expected, *tolerances);
}

}  // namespace

Case DataSetCase(const fs::path& model, const fs::path& data_set) {
  return {model.parent_path(), data_set.filename(),
          [=](Trial& trial) { return RunCase(model, data_set, trial); }};
}

}  // namespace nnrt::cli
