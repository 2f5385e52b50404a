#ifndef NNRT_FRAMEWORKS_IMPORT_FLAT_SCOPE_H_
#define NNRT_FRAMEWORKS_IMPORT_FLAT_SCOPE_H_

#include <map>
#include <string>
#include <utility>

#include "frameworks/import/flat/model.h"
#include "frameworks/writer/graph_writer.h"

namespace nnrt::flat {

// A tensor of the file, in the graph. Converters compute with real values, and
// the compiler finds the groups that can stay in integers.
struct Value {
  // Plain integers, if it is quantised.
  TensorId stored = kNoTensor;
  std::shared_ptr<const Quantization> entries;
  int axis = 0;
  TensorId imaginary = kNoTensor;
  // Made when it is first read.
  TensorId real = kNoTensor;
};

// One graph of the file while it is written. Faults go to the writer.
class Scope {
 public:
  Scope(Model& model, GraphWriter& writer, int64_t body, int depth = 0)
      : model_(model), writer_(writer), body_(body), depth_(depth) {}

  GraphWriter& writer() const { return writer_; }
  // Another graph of the file, which this one calls.
  Scope Inner(GraphWriter& writer, int64_t body) const {
    return {model_, writer, body, depth_ + 1};
  }

  // From the stored values of its inputs to those of its outputs.
  TensorIds AddBody(const TensorIds& inputs);

  FileTensor Declared(int64_t index);
  // A constant, or what is written already.
  Value& Find(int64_t index);
  // Dequantised, or widened from FLOAT16.
  TensorId Real(Value& value);
  // Floats are quantised if the file declares the tensor so.
  void Define(int64_t index, Value value);
  // For an operator that several nodes may apply to one tensor.
  const TensorIds& AddOnce(std::shared_ptr<const Operation> op, TensorId x,
                           int outputs);

 private:
  void AddNode(const FileNode& node);

  Model& model_;
  GraphWriter& writer_;
  int64_t body_;
  int depth_;
  std::map<int64_t, Value> values_;
  std::map<std::pair<std::string, TensorId>, TensorIds> added_;
};

// With its shape, its size and its entries checked.
absl::StatusOr<FileTensor> ReadChecked(Model& model, int64_t body,
                                       int64_t index, bool with_data);

// A file may point to one long list or name from many places.
absl::Status SpendOn(const Body& body);
absl::Status SpendOn(const FileNode& node);

}  // namespace nnrt::flat

#endif  // NNRT_FRAMEWORKS_IMPORT_FLAT_SCOPE_H_
