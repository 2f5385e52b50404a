#include "frameworks/onnx/parse.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <limits>

#include "frameworks/onnx/census.h"
#include "frameworks/onnx/file_stream.h"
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

}  // namespace

absl::Status Parse(const File& file, wire::Model& model) {
  if (file.size() > std::numeric_limits<int>::max()) {
    return InvalidError(
        "an ONNX file cannot be larger than 2 GiB; save its weights as "
        "external data");
  }
  NNRT_RETURN_IF_ERROR(TakeCensus(file, kPartFields));
  FileStream stream(file, 0, file.size(),
                    static_cast<int>(std::min(file.size() + 1, File::kPiece)));
  google::protobuf::io::CodedInputStream in(stream.get());
  in.SetRecursionLimit(kMaxMessageDepth);
  const bool parsed = model.ParseFromCodedStream(&in);
  NNRT_RETURN_IF_ERROR(stream.status());
  if (parsed && in.ConsumedEntireMessage() && model.has_graph()) {
    return absl::OkStatus();
  }
  return InvalidError(
      "it is not an ONNX or .nnrt model, or it is cut short or damaged");
}

}  // namespace nnrt::onnx
