#include "frameworks/import/onnx/parse.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "frameworks/import/census.h"
#include "frameworks/import/file_stream.h"
#include "interfaces/proto/onnx_model.pb.h"

namespace nnrt::onnx {

namespace {

using enum FilePart;
using google::protobuf::io::CodedInputStream;
using Wire = google::protobuf::internal::WireFormatLite;

constexpr PartField kPartFields[] = {
    {kModel, wire::Model::kGraphFieldNumber, kGraph},
    {kModel, wire::Model::kFunctionsFieldNumber, kFunction},
    {kModel, wire::Model::kMetadataPropsFieldNumber, kAttribute},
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

// Descends from the model to the data of its large initializers, and leaves all
// other fields to protobuf.
class Parser {
 public:
  explicit Parser(const File& file) : unread_{file} {}

  // False if the bytes are malformed, or cannot be read.
  template <typename Message>
  bool Merge(Message& message, size_t begin, size_t end) {
    FileStream stream(unread_.file, begin, end, FileStream::kShortSteps);
    CodedInputStream in(stream.get());
    const uint32_t wanted =
        Wire::MakeTag(FieldOf(message), Wire::WIRETYPE_LENGTH_DELIMITED);
    size_t merged = begin;
    for (size_t field = begin; const uint32_t tag = in.ReadTag();
         field = begin + in.CurrentPosition()) {
      int size = 0;
      if (tag == wanted ? !in.ReadVarintSizeAsInt(&size) || !in.Skip(size)
                        : !Wire::SkipField(&in, tag)) {
        break;
      }
      if (size < kLargeBytes) continue;
      const size_t next = begin + in.CurrentPosition();
      if (!MergeAll(message, merged, field) ||
          !Descend(message, next - size, next)) {
        return false;
      }
      merged = next;
    }
    return MergeAll(message, merged, end);
  }

  const absl::Status& read_status() const { return read_status_; }
  UnreadData& unread() { return unread_; }

 private:
  static constexpr int kLargeBytes = Block::kLeastPaged;

  static int FieldOf(const wire::Model&) {
    return wire::Model::kGraphFieldNumber;
  }
  static int FieldOf(const wire::Graph&) {
    return wire::Graph::kInitializerFieldNumber;
  }
  static int FieldOf(const wire::Tensor&) {
    return wire::Tensor::kRawDataFieldNumber;
  }

  bool Descend(wire::Model& model, size_t begin, size_t end) {
    return Merge(*model.mutable_graph(), begin, end);
  }
  bool Descend(wire::Graph& graph, size_t begin, size_t end) {
    return Merge(*graph.add_initializer(), begin, end);
  }
  bool Descend(wire::Tensor& tensor, size_t begin, size_t end) {
    tensor.clear_raw_data();
    unread_.places[&tensor] = {begin, end - begin};
    return true;
  }

  bool MergeAll(google::protobuf::MessageLite& message, size_t begin,
                size_t end) {
    FileStream stream(
        unread_.file, begin, end,
        static_cast<int>(std::min(end - begin + 1, File::kPiece)));
    CodedInputStream in(stream.get());
    in.SetRecursionLimit(kMaxMessageDepth);
    const bool parsed = message.MergeFromCodedStream(&in);
    read_status_.Update(stream.status());
    return parsed && in.ConsumedEntireMessage() && read_status_.ok();
  }

  UnreadData unread_;
  absl::Status read_status_;
};

}  // namespace

absl::StatusOr<UnreadData> Parse(const File& file, wire::Model& model) {
  if (file.size() > std::numeric_limits<int>::max()) {
    return InvalidError(
        "an ONNX file cannot be larger than 2 GiB; save its weights as "
        "external data");
  }
  NNRT_RETURN_IF_ERROR(TakeCensus(file, kPartFields));
  Parser parser(file);
  const bool parsed = parser.Merge(model, 0, file.size());
  NNRT_RETURN_IF_ERROR(parser.read_status());
  if (parsed && model.has_graph()) return std::move(parser.unread());
  return InvalidError(
      "it is not an ONNX or .nnrt model, or it is cut short or damaged");
}

}  // namespace nnrt::onnx
