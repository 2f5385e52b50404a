#include "frameworks/import/tflite/model.h"

#include <algorithm>
#include <map>
#include <utility>

#include "frameworks/import/tflite/converters.h"
#include "frameworks/import/tflite/tensors.h"
#include "graph/budget.h"

namespace nnrt::tflite {

namespace {

std::vector<const flat::Bytes*> Weights(const schema::Model& model) {
  std::vector<const flat::Bytes*> weights;
  for (const schema::Buffer* buffer : OrEmpty(model.buffers())) {
    if (buffer->data() != nullptr) weights.push_back(buffer->data());
  }
  return weights;
}

// What does not verify is passed over, since no result depends on it.
void ReadNotes(const Buffer& bytes, Metadata& metadata) {
  if (bytes.size() >= FLATBUFFERS_MAX_BUFFER_SIZE) return;
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(bytes.data()),
                                 bytes.size());
  if (!verifier.VerifyBuffer<schema::Notes>("M001")) return;
  const auto& notes = *flatbuffers::GetRoot<schema::Notes>(bytes.data());
  const auto set = [&](const char* key, const flatbuffers::String* text) {
    if (text != nullptr && !metadata.properties.contains(key)) {
      metadata.properties[key] = text->str();
    }
  };
  metadata.graph_name = Text(notes.name());
  metadata.description = Text(notes.description());
  set("version", notes.version());
  set("author", notes.author());
  set("license", notes.license());
  for (const schema::GraphNotes* graph : OrEmpty(notes.subgraphs())) {
    for (const schema::TensorNotes* output : OrEmpty(graph->outputs())) {
      for (const schema::AttachedFile* file : OrEmpty(output->files())) {
        if (file->role() != schema::FileRole::AXIS_LABELS) continue;
        set(kLabelsFileProperty, file->name());
      }
    }
  }
}

class Model final : public flat::Model {
 public:
  explicit Model(flat::FlatFile file)
      : file_(std::move(file)), root_(file_.root<schema::Model>()) {
    for (const schema::Signature* signature : OrEmpty(root_.signatures())) {
      if (signature->subgraph() != 0) continue;
      for (const schema::Entry* entry : OrEmpty(signature->inputs())) {
        names_.try_emplace({entry->index(), false}, entry->name());
      }
      for (const schema::Entry* entry : OrEmpty(signature->outputs())) {
        names_.try_emplace({entry->index(), true}, entry->name());
      }
      break;
    }
  }

  const char* format() const override { return "TFLite"; }
  int64_t body_count() const override {
    return OrEmpty(root_.subgraphs()).size();
  }

  Metadata ReadMetadata() override {
    Metadata metadata = {.producer = Text(root_.description())};
    for (const schema::Entry* entry : OrEmpty(root_.metadata())) {
      if (entry->name() == nullptr ||
          entry->name()->string_view() != "TFLITE_METADATA") {
        continue;
      }
      const absl::StatusOr<Buffer> notes = ReadBuffer(entry->index());
      if (notes.ok() && notes->has_value()) ReadNotes(*notes, metadata);
      break;
    }
    return metadata;
  }

  absl::StatusOr<flat::Body> ReadBody(int64_t body) const override {
    NNRT_ASSIGN_OR_RETURN(const auto* graph, Subgraph(body));
    NNRT_RETURN_IF_ERROR(
        CheckCount("tensors", OrEmpty(graph->tensors()).size(), kMaxTensors));
    return flat::Body{List(graph->inputs()), List(graph->outputs()),
                      OrEmpty(graph->operators()).size()};
  }

  absl::StatusOr<flat::FileNode> ReadNode(int64_t body,
                                          int64_t index) const override {
    NNRT_ASSIGN_OR_RETURN(const auto* graph, Subgraph(body));
    NNRT_ASSIGN_OR_RETURN(const auto* source,
                          At(graph->operators(), index, "operator"));
    NNRT_ASSIGN_OR_RETURN(const auto* entry,
                          At(root_.codes(), source->code(), "operator code"));
    flat::FileNode node = {.inputs = List(source->inputs()),
                           .outputs = List(source->outputs()),
                           .source = source};
    // Older files have only the short one.
    const schema::Code code =
        std::max(entry->code(), static_cast<schema::Code>(entry->short_code()));
    if (code == schema::Code::CUSTOM) {
      node.op = Text(entry->custom());
      node.converter = flat::FindConverter({CustomConverters()}, node.op);
    } else {
      node.op = schema::EnumNameCode(code);
      node.converter = flat::FindConverter(
          {ElementwiseConverters(), LayerConverters(), ShapeConverters(),
           SearchConverters(), SequenceConverters()},
          node.op);
    }
    if (node.op.empty()) {
      node.op = absl::StrCat("code ", static_cast<int>(code));
    }
    // A node has no name of its own.
    if (!node.outputs.empty()) {
      const auto output = At(graph->tensors(), node.outputs[0], "tensor");
      if (output.ok()) node.name = Text((*output)->name());
    }
    return node;
  }

  absl::StatusOr<flat::FileTensor> ReadTensor(int64_t body, int64_t index,
                                              bool with_data) override {
    NNRT_ASSIGN_OR_RETURN(const auto* graph, Subgraph(body));
    NNRT_ASSIGN_OR_RETURN(const auto* source,
                          At(graph->tensors(), index, "tensor"));
    if (!with_data) return Describe(*source);
    NNRT_ASSIGN_OR_RETURN(const Buffer bytes, ReadBuffer(source->buffer()));
    return WithData(*source, bytes);
  }

  std::string NameOf(int64_t tensor, bool is_output,
                     std::string own_name) const override {
    const auto found = names_.find({tensor, is_output});
    return found == names_.end() ? own_name : Text(found->second);
  }

 private:
  absl::StatusOr<const schema::SubGraph*> Subgraph(int64_t index) const {
    return At(root_.subgraphs(), index, "subgraph");
  }

  absl::StatusOr<Buffer> ReadBuffer(uint32_t index) {
    if (index == 0) return Buffer();
    NNRT_ASSIGN_OR_RETURN(const auto* buffer,
                          At(root_.buffers(), index, "buffer"));
    if (OrEmpty(buffer->data()).size() > 0) return file_.Read(*buffer->data());
    // A converter writes 1 before it knows the place.
    if (buffer->offset() <= 1 || buffer->size() == 0) return Buffer();
    return file_.Read(buffer->offset(), buffer->size());
  }

  flat::FlatFile file_;
  const schema::Model& root_;
  // By tensor, and whether it is an output: its name in the signature.
  std::map<std::pair<int64_t, bool>, const flatbuffers::String*> names_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<flat::Model>> Open(const File& file,
                                                  const std::string& /*path*/) {
  constexpr uint32_t kVersion = 3;
  NNRT_ASSIGN_OR_RETURN(flat::FlatFile flat,
                        flat::FlatFile::Open(file, Weights));
  if (const uint32_t version = flat.root<schema::Model>().version();
      version != kVersion) {
    return UnsupportedError("version ", version,
                            " of TFLite's schema is not supported");
  }
  return std::make_unique<Model>(std::move(flat));
}

}  // namespace nnrt::tflite
