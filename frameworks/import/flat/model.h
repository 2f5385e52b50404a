// What TFLite's and MindSpore Lite's files have in common: numbered NHWC
// tensors, which carry their own quantisation, and nodes in running order.
#ifndef NNRT_FRAMEWORKS_IMPORT_FLAT_MODEL_H_
#define NNRT_FRAMEWORKS_IMPORT_FLAT_MODEL_H_

#include <memory>
#include <string>
#include <vector>

#include "graph/file.h"
#include "graph/graph.h"
#include "graph/metadata.h"

namespace nnrt::flat {

class NodeReader;

struct Converter {
  const char* op;
  TensorIds (*convert)(NodeReader& node);
  // It only moves the elements of its operands, so it serves quantised ones as
  // they are, and each part of complex ones.
  bool moves = false;
};
using Converters = absl::Span<const Converter>;
inline constexpr bool kMoves = true;

struct FileTensor {
  // It has entries only if they count, and then for any integer type.
  Tensor tensor;
  // The one that several entries follow.
  int axis = 0;
  // Then `tensor` is one of its two parts.
  bool is_complex = false;
  // A recurrent layer's state, whose data is zeros.
  bool is_variable = false;
};

struct FileNode {
  std::string op;
  std::string name;
  // Null if nnrt lacks the operator.
  const Converter* converter = nullptr;
  // An input that is left out is -1.
  std::vector<int64_t> inputs;
  std::vector<int64_t> outputs;
  // Its table in the file.
  const void* source = nullptr;
};

// A graph of the file. Number 0 is the model's.
struct Body {
  std::vector<int64_t> inputs;
  std::vector<int64_t> outputs;
  int64_t node_count = 0;
};

class Model {
 public:
  virtual ~Model() = default;

  virtual const char* format() const = 0;
  virtual Metadata ReadMetadata() = 0;
  virtual int64_t body_count() const = 0;
  // These three check their numbers.
  virtual absl::StatusOr<Body> ReadBody(int64_t body) const = 0;
  virtual absl::StatusOr<FileNode> ReadNode(int64_t body,
                                            int64_t node) const = 0;
  virtual absl::StatusOr<FileTensor> ReadTensor(int64_t body, int64_t tensor,
                                                bool with_data) = 0;

  // The name that users know an input or an output of the model by.
  virtual std::string NameOf(int64_t /*tensor*/, bool /*is_output*/,
                             std::string own_name) const {
    return own_name;
  }
  // As ScanImport, for the files that hold its weights.
  virtual absl::Status ScanOtherFiles(
      absl::FunctionRef<void(const Buffer&)> /*visit*/) {
    return absl::OkStatus();
  }
};

// `path` is that of ImportOptions.
using Opener = absl::StatusOr<std::unique_ptr<Model>> (*)(
    const File& file, const std::string& path);

// Null if no family has it.
const Converter* FindConverter(absl::Span<const Converters> families,
                               absl::string_view op);

}  // namespace nnrt::flat

#endif  // NNRT_FRAMEWORKS_IMPORT_FLAT_MODEL_H_
