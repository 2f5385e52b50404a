#include "frameworks/onnx/parse.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <limits>

#include "frameworks/onnx/census.h"
#include "graph/limits.h"
#include "interfaces/proto/onnx_model.pb.h"

namespace nnrt::onnx {

namespace {

using enum FilePart;

constexpr PartField kPartFields[] = {
    {kModel, wire::Model::kGraphFieldNumber, kGraph},
    {kModel, wire::Model::kFunctionsFieldNumber, kFunction},
    {kFunction, wire::Function::kNodeFieldNumber, kNode},
    {kFunction, wire::Function::kAttributeProtoFieldNumber, kAttribute},
    {kGraph, wire::Graph::kNodeFieldNumber, kNode},
    {kGraph, wire::Graph::kInitializerFieldNumber, kTensor},
    {kGraph, wire::Graph::kInputFieldNumber, kTensor},
    {kGraph, wire::Graph::kOutputFieldNumber, kTensor},
    {kGraph, wire::Graph::kValueInfoFieldNumber, kTensor},
    {kNode, wire::Node::kAttributeFieldNumber, kAttribute},
    {kAttribute, wire::Attribute::kTFieldNumber, kTensor},
    {kAttribute, wire::Attribute::kGFieldNumber, kGraph}};

// A subgraph is three messages deep, and a graph's declarations a few more.
constexpr int kMaxMessageDepth = 3 * kMaxSubgraphDepth + 16;

class ReleasingStream final : public google::protobuf::io::ZeroCopyInputStream {
 public:
  explicit ReleasingStream(const Buffer& file)
      : file_(file),
        chunks_(file.data(), static_cast<int>(file.size()), kChunkSize) {}

  bool Next(const void** data, int* size) override {
    const auto read = static_cast<size_t>(ByteCount());
    if (read >= released_ + kChunkSize) {
      file_.Slice(released_, read - released_).ReleasePages();
      released_ = read;
    }
    return chunks_.Next(data, size);
  }
  void BackUp(int count) override { chunks_.BackUp(count); }
  bool Skip(int count) override { return chunks_.Skip(count); }
  int64_t ByteCount() const override { return chunks_.ByteCount(); }

 private:
  static constexpr int kChunkSize = 4 << 20;

  const Buffer& file_;
  google::protobuf::io::ArrayInputStream chunks_;
  size_t released_ = 0;
};

}  // namespace

absl::Status Parse(const Buffer& file, wire::Model& model) {
  if (file.size() > std::numeric_limits<int>::max()) {
    return InvalidError(
        "an ONNX file cannot be larger than 2 GiB; save its weights as "
        "external data");
  }
  NNRT_RETURN_IF_ERROR(TakeCensus(file, kPartFields));
  ReleasingStream stream(file);
  google::protobuf::io::CodedInputStream in(&stream);
  in.SetRecursionLimit(kMaxMessageDepth);
  if (model.ParseFromCodedStream(&in) && in.ConsumedEntireMessage() &&
      model.has_graph()) {
    return absl::OkStatus();
  }
  return InvalidError(
      "it is not an ONNX or .nnrt model, or it is cut short or damaged");
}

}  // namespace nnrt::onnx
