#ifndef NNRT_FRAMEWORKS_IMPORT_ONNX_LIBRARY_H_
#define NNRT_FRAMEWORKS_IMPORT_ONNX_LIBRARY_H_

#include <map>
#include <string>
#include <unordered_map>
#include <utility>

#include "frameworks/import/external_files.h"
#include "frameworks/import/onnx/composite.h"
#include "frameworks/import/onnx/parse.h"

namespace nnrt::onnx {

// What all the graphs of one model share: its functions and its weights.
class Library {
 public:
  Library(wire::Model& model, UnreadData unread, std::string model_path);

  // Null unless the node calls a function of the model. One that has the name
  // of an operator which nnrt knows is only that operator's definition.
  wire::Function* FindFunction(const wire::Node& node) const;

  // Reading a tensor again shares its data. It may be Packed.
  absl::StatusOr<Tensor> ReadTensor(wire::Tensor& source);
  // It will not be read again.
  void Forget(const wire::Tensor& source) { tensors_.erase(&source); }
  // Null unless the tensor is such a one, or a subgraph's copy of it.
  const Packed* FindPacked(const Tensor& tensor) const;

  Composites& composites() { return composites_; }
  // As in ImportOptions.
  bool is_decoder() const { return is_decoder_; }
  // Whether it is one that lets a product round its inputs to 8 bits.
  bool rounds_inputs() const { return rounds_inputs_; }
  void SetIsDecoder(const wire::Graph& main);
  const ExternalFiles& external_files() const { return external_files_; }
  // What has been made of the weights that `key` describes, or no value yet.
  Buffer& Converted(const std::string& key) { return converted_[key]; }
  int64_t NextRandomStream() { return random_streams_++; }

  // Counts a node of a function or a subgraph. Calls multiply them, so a small
  // file could otherwise ask for any amount of work.
  absl::Status CountNestedNode();

 private:
  UnreadData unread_;
  ExternalFiles external_files_;
  std::unordered_map<std::string, wire::Function*> functions_;
  std::unordered_map<const wire::Tensor*, Tensor> tensors_;
  // By the data and the name, since external data may be shared.
  std::map<std::pair<const std::byte*, std::string>, Packed> packed_;
  Composites composites_;
  int64_t random_streams_ = 0;
  int nested_nodes_ = 0;
  bool is_decoder_ = false;
  bool rounds_inputs_ = false;
  std::unordered_map<std::string, Buffer> converted_;
};

// The version of the default domain that a model or a function imports.
absl::StatusOr<int> ReadOpset(const wire::Model& model);
absl::StatusOr<int> ReadOpset(const wire::Function& function, int fallback);

}  // namespace nnrt::onnx

#endif  // NNRT_FRAMEWORKS_IMPORT_ONNX_LIBRARY_H_
