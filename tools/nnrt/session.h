#ifndef NNRT_TOOLS_NNRT_SESSION_H_
#define NNRT_TOOLS_NNRT_SESSION_H_

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "device/hal/registry.h"
#include "frameworks/runtime/compiled_model.h"
#include "tools/nnrt/options.h"

namespace nnrt::cli {

// The model that the command line names, compiled for its device.
struct Session {
  // The path, or empty for the built-in digit classifier.
  std::string path;
  const RegisteredDevice* device = nullptr;
  std::shared_ptr<const CompiledModel> model;
  // The arguments that follow the model.
  std::vector<std::string> input_arguments;
  std::set<int64_t> known_extents;

  bool is_built_in() const { return path.empty(); }
  std::string model_name() const {
    return is_built_in() ? "built-in digit classifier" : path;
  }
};

absl::StatusOr<const RegisteredDevice*> ChooseDevice(
    const ModelOptions& options);

// With the shapes that the options pin.
absl::StatusOr<Graph> LoadInferredModel(const std::string& path,
                                        const ModelOptions& options);

CompileOptions CompileOptionsFor(const RegisteredDevice& device,
                                 const ModelOptions& options);

CompiledModel::Result CompileFor(const RegisteredDevice& device,
                                 const ModelOptions& options, Graph graph);

// If `portable` is not null, it gets the graph as no device has changed it.
absl::StatusOr<Session> OpenSession(const ModelOptions& options,
                                    Graph* portable = nullptr);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_SESSION_H_
