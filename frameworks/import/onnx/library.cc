#include "frameworks/import/onnx/library.h"

#include "frameworks/import/onnx/converter.h"
#include "interfaces/proto/onnx_model.pb.h"

namespace nnrt::onnx {

namespace {

// A newer opset may change any operator.
constexpr int64_t kNewestOpset = 29;

constexpr int kMaxNestedNodes = 1 << 18;

std::string FunctionKey(const std::string& domain, const std::string& name,
                        const std::string& overload) {
  return absl::StrCat(IsDefaultDomain(domain) ? "" : domain, "\n", name, "\n",
                      overload);
}

absl::StatusOr<int> FindOpset(
    const google::protobuf::RepeatedPtrField<wire::OperatorSet>& sets,
    absl::StatusOr<int> fallback) {
  for (const wire::OperatorSet& set : sets) {
    if (!IsDefaultDomain(set.domain())) continue;
    if (set.version() >= 1 && set.version() <= kNewestOpset) {
      return static_cast<int>(set.version());
    }
    return UnsupportedError("opset ", set.version(),
                            " is not supported; nnrt reads 1 to ",
                            kNewestOpset);
  }
  return fallback;
}

}  // namespace

Library::Library(wire::Model& model, UnreadData unread, std::string model_path)
    : unread_(std::move(unread)), external_files_(std::move(model_path)) {
  for (wire::Function& function : *model.mutable_functions()) {
    functions_.emplace(
        FunctionKey(function.domain(), function.name(), function.overload()),
        &function);
  }
}

void Library::SetIsDecoder(const wire::Graph& main) {
  is_decoder_ = true;
  for (const wire::Node& node : main.node()) {
    for (const wire::Attribute& attribute : node.attribute()) {
      rounds_inputs_ |=
          attribute.name() == "accuracy_level" && attribute.i() == 4;
    }
  }
}

wire::Function* Library::FindFunction(const wire::Node& node) const {
  if (functions_.empty()) return nullptr;
  const auto it = functions_.find(
      FunctionKey(node.domain(), node.op_type(), node.overload()));
  return it == functions_.end() || FindConverter(OperatorName(node)) != nullptr
             ? nullptr
             : it->second;
}

absl::StatusOr<Tensor> Library::ReadTensor(wire::Tensor& source) {
  if (const auto it = tensors_.find(&source); it != tensors_.end()) {
    return it->second;
  }
  NNRT_ASSIGN_OR_RETURN(const std::optional<Packed> packed,
                        ReadAsBytes(source));
  NNRT_ASSIGN_OR_RETURN(Tensor tensor,
                        TakeTensor(source, unread_, external_files_));
  if (packed) packed_.insert({{tensor.data.data(), tensor.name}, *packed});
  return tensors_[&source] = std::move(tensor);
}

const Packed* Library::FindPacked(const Tensor& tensor) const {
  if (packed_.empty() || !tensor.is_constant()) return nullptr;
  const auto it = packed_.find({tensor.data.data(), tensor.name});
  return it != packed_.end() ? &it->second : nullptr;
}

absl::Status Library::CountNestedNode() {
  if (++nested_nodes_ <= kMaxNestedNodes) return absl::OkStatus();
  return UnsupportedError("functions and subgraphs that expand to more than ",
                          kMaxNestedNodes, " nodes are not supported");
}

absl::StatusOr<int> ReadOpset(const wire::Model& model) {
  if (model.opset_import().empty()) {
    return InvalidError("the model names no opset; the file may be cut short");
  }
  // A model that only calls functions need not import the default domain.
  return FindOpset(model.opset_import(), kNewestOpset);
}

absl::StatusOr<int> ReadOpset(const wire::Function& function, int fallback) {
  return FindOpset(function.opset_import(), fallback);
}

}  // namespace nnrt::onnx
