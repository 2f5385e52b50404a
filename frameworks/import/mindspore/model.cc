#include "frameworks/import/mindspore/model.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "frameworks/import/external_files.h"
#include "frameworks/import/flat/scope.h"
#include "frameworks/import/mindspore/converters.h"
#include "frameworks/import/mindspore/tensors.h"
#include "graph/budget.h"

namespace nnrt::mindspore {

namespace {

using schema::Kind;

std::vector<const flat::Bytes*> Weights(const schema::MetaGraph& graph) {
  std::vector<const flat::Bytes*> weights;
  for (const schema::Tensor* tensor : OrEmpty(graph.all_tensors())) {
    if (tensor->data() != nullptr) weights.push_back(tensor->data());
  }
  return weights;
}

Kind KindOf(const schema::CNode& node) {
  return OrEmpty(node.primitive()).value_type();
}

bool Trains(absl::string_view op) {
  return absl::StrContains(op, "Grad") || absl::StrContains(op, "Backprop") ||
         absl::StartsWith(op, "Adam") || absl::StartsWith(op, "Assign") ||
         op == "SGD" || op == "ApplyMomentum";
}

// "MindSpore Lite 1.5.0" is 105. Without a version it counts as the newest,
// since converters of release 2 write none.
int ReleaseOf(absl::string_view version) {
  constexpr int kNewest = 9999;
  const std::vector<absl::string_view> parts = absl::StrSplit(
      absl::StripPrefix(version, "MindSpore Lite "), absl::MaxSplits('.', 2));
  uint32_t major = 0;
  uint32_t minor = 0;
  return parts.size() > 1 && absl::SimpleAtoi(parts[0], &major) &&
                 absl::SimpleAtoi(parts[1], &minor) && major < 99 && minor < 99
             ? static_cast<int>(100 * major + minor)
             : kNewest;
}

// The axis that the entries of an operand follow; -1 is the last.
int ChannelAxis(const schema::CNode& node, int operand, int release) {
  if (KindOf(node) == Kind::Conv2dTransposeFusion && operand == 1) {
    return release < 108 ? 0 : -1;
  }
  if (KindOf(node) != Kind::MatMulFusion || operand > 1) return 0;
  const auto& options = OptionsOf<schema::MatMulFusion>(node);
  const bool is_last =
      operand == 0 ? options.transpose_a() : !options.transpose_b();
  if (release < 106) return is_last ? 1 : 0;
  return is_last ? -1 : -2;
}

class Model final : public flat::Model {
 public:
  Model(flat::FlatFile file, const std::string& path)
      : file_(std::move(file)),
        root_(file_.root<schema::MetaGraph>()),
        others_(path) {}

  // What a tensor's entries mean depends on the nodes around it.
  absl::Status FindRoles() {
    if (root_.obfuscate()) {
      return UnsupportedError(
          "it is an obfuscated MindSpore Lite model, which is not supported");
    }
    const size_t count = OrEmpty(root_.all_tensors()).size();
    NNRT_RETURN_IF_ERROR(CheckCount("tensors", count, kMaxTensors));
    NNRT_RETURN_IF_ERROR(
        CheckCount("nodes", OrEmpty(root_.nodes()).size(), kMaxNodes));
    roles_.resize(count);
    const Budget budget(file_.size());
    const int release = ReleaseOf(Text(root_.version()));
    for (const schema::CNode* node : OrEmpty(root_.nodes())) {
      const flat::FileNode read = Describe(*node);
      NNRT_RETURN_IF_ERROR(flat::SpendOn(read));
      if (Trains(read.op)) {
        return UnsupportedError("it is a training graph (it has ", read.op,
                                "); export the model for inference");
      }
      NoteRoles(*node, read, release);
    }
    for (const uint32_t index : OrEmpty(root_.input_index())) {
      if (index < count) roles_[index].is_input = true;
    }
    return absl::OkStatus();
  }

  const char* format() const override { return "MindSpore Lite"; }
  Metadata ReadMetadata() override {
    return {.producer = Text(root_.version()),
            .graph_name = Text(root_.name())};
  }

  // More subgraphs mean control flow, whose operators are missing.
  int64_t body_count() const override { return 1; }
  absl::StatusOr<flat::Body> ReadBody(int64_t /*body*/) const override {
    return flat::Body{List(root_.input_index()), List(root_.output_index()),
                      OrEmpty(root_.nodes()).size()};
  }

  absl::StatusOr<flat::FileNode> ReadNode(int64_t /*body*/,
                                          int64_t index) const override {
    NNRT_ASSIGN_OR_RETURN(const auto* source, At(root_.nodes(), index, "node"));
    return Describe(*source);
  }

  absl::StatusOr<flat::FileTensor> ReadTensor(int64_t /*body*/, int64_t index,
                                              bool with_data) override {
    NNRT_ASSIGN_OR_RETURN(const auto* source,
                          At(root_.all_tensors(), index, "tensor"));
    if (!with_data) return Declare(*source, roles_[index]);
    NNRT_ASSIGN_OR_RETURN(const Buffer bytes, ReadBytes(*source));
    return WithData(*source, roles_[index], bytes);
  }

  absl::Status ScanOtherFiles(
      absl::FunctionRef<void(const Buffer&)> visit) override {
    for (const schema::Tensor* tensor : OrEmpty(root_.all_tensors())) {
      const schema::ExternalData* place = PlaceOf(*tensor);
      if (place == nullptr || others_.HasOpened(Text(place->location()))) {
        continue;
      }
      NNRT_ASSIGN_OR_RETURN(const File other,
                            others_.Open(Text(place->location())));
      NNRT_RETURN_IF_ERROR(other.Scan(other.size(), visit));
    }
    return absl::OkStatus();
  }

 private:
  static flat::FileNode Describe(const schema::CNode& source) {
    std::string op = schema::EnumNameKind(KindOf(source));
    if (op.empty()) {
      op = absl::StrCat("primitive ", static_cast<int>(KindOf(source)));
    }
    return {op,
            Text(source.name()),
            flat::FindConverter(
                {ElementwiseConverters(), LayerConverters(), ShapeConverters()},
                op),
            List(source.input_index()),
            List(source.output_index()),
            &source};
  }

  void NoteRoles(const schema::CNode& node, const flat::FileNode& read,
                 int release) {
    using enum schema::QuantType;
    const Kind kind = KindOf(node);
    const bool casts = kind == Kind::QuantDTypeCast;
    const bool is_integer = casts || (node.quant_type() != QUANT_NONE &&
                                      node.quant_type() != QUANT_DYNAMIC);
    const bool has_bias =
        kind == Kind::Conv2DFusion || kind == Kind::Conv2dTransposeFusion ||
        kind == Kind::FullConnection || kind == Kind::MatMulFusion ||
        kind == Kind::ScaleFusion || kind == Kind::LayerNormFusion;
    for (int i = 0; i < std::ssize(read.inputs); ++i) {
      if (read.inputs[i] >= std::ssize(roles_)) continue;
      Role& role = roles_[read.inputs[i]];
      role.is_quantized_weight |= casts || node.quant_type() != QUANT_NONE;
      role.is_quantized_result |= is_integer;
      role.is_bias |= has_bias && i == 2;
      if (role.axis == 0) role.axis = ChannelAxis(node, i, release);
    }
    for (const int64_t index : read.outputs) {
      if (index >= std::ssize(roles_)) continue;
      roles_[index].is_quantized_result |= is_integer;
    }
  }

  static const schema::ExternalData* PlaceOf(const schema::Tensor& tensor) {
    return OrEmpty(tensor.data()).size() == 0 &&
                   OrEmpty(tensor.external_data()).size() == 1
               ? tensor.external_data()->Get(0)
               : nullptr;
  }

  absl::StatusOr<Buffer> ReadBytes(const schema::Tensor& tensor) {
    if (OrEmpty(tensor.data()).size() > 0) return file_.Read(*tensor.data());
    const schema::ExternalData* place = PlaceOf(tensor);
    if (place == nullptr) return Buffer();
    return others_.Read(Text(place->location()), place->offset(),
                        place->length());
  }

  flat::FlatFile file_;
  const schema::MetaGraph& root_;
  ExternalFiles others_;
  std::vector<Role> roles_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<flat::Model>> Open(const File& file,
                                                  const std::string& path) {
  NNRT_ASSIGN_OR_RETURN(flat::FlatFile flat,
                        flat::FlatFile::Open(file, Weights));
  auto model = std::make_unique<Model>(std::move(flat), path);
  NNRT_RETURN_IF_ERROR(model->FindRoles());
  return model;
}

}  // namespace nnrt::mindspore
