#ifndef NNRT_PYTHON_NATIVE_SESSION_H_
#define NNRT_PYTHON_NATIVE_SESSION_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "frameworks/runtime/compilation.h"
#include "graph/metadata.h"
#include "python/native/arrays.h"

namespace nnrt::python {

// A compiled model that any number of Python threads may run at once.
class Session {
 public:
  // `model` is a path if `is_path`, and otherwise the contents of a file.
  Session(const nb::bytes& model, bool is_path,
          const std::optional<std::string>& device, bool float16,
          const nb::bytes& cache_directory,
          const std::vector<std::tuple<std::string, nb::bytes>>& configs);

  const std::shared_ptr<const CompiledModel>& model() const { return model_; }
  std::string device() const { return model_->device().info().short_name; }
  std::vector<Description> Inputs() const;
  std::vector<Description> Outputs() const;
  Metadata CopyMetadata() const {
    return model_->metadata() != nullptr ? *model_->metadata() : Metadata();
  }

  // Of each node: the index, name, operator, part, device and reason.
  using Placed = std::tuple<int32_t, nb::bytes, std::string, size_t,
                            std::string, std::string>;
  std::vector<Placed> PlacedNodes() const;

  // Gives nothing if a value is not a dense array of its input's type.
  // `check` is as for Interruptibly.
  std::optional<std::vector<Array>> Run(const nb::list& values,
                                        nb::handle check);

  // The name, index, operator and kernel of each node of each run in between,
  // and its start and end in nanoseconds of the monotonic clock.
  using Timed = std::tuple<nb::bytes, int32_t, std::string, std::string,
                           int64_t, int64_t>;
  void StartProfile() { profile_.emplace(); }
  std::vector<Timed> EndProfile();

  // The model as a .nnrt file.
  nb::bytes Export() const;

 private:
  std::unique_ptr<Runner> TakeRunner();

  std::unique_ptr<Compilation> compilation_;
  std::shared_ptr<const CompiledModel> model_;
  // The GIL guards these. Unlike a mutex, it is never stuck after a fork.
  std::vector<std::unique_ptr<Runner>> idle_;
  std::vector<ResultPool> pools_;
  std::optional<Profile> profile_;
};

// The bytes of a .nnrt file.
nb::bytes EncodeModel(Graph graph);

}  // namespace nnrt::python

#endif  // NNRT_PYTHON_NATIVE_SESSION_H_
