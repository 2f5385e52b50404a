#include "frameworks/runtime/metadata_format.h"

#include <utility>
#include <vector>

#include "graph/metadata.h"
#include "interfaces/proto/model_file.pb.h"
#include "ops/op_view.h"

namespace nnrt {

namespace {

using Shapes =
    google::protobuf::RepeatedPtrField<format::Metadata::DeclaredShape>;

void EncodeShapes(const std::vector<Metadata::Axes>& shapes, Shapes& out) {
  for (const Metadata::Axes& axes : shapes) {
    format::Metadata::DeclaredShape& shape = *out.Add();
    for (const Metadata::Axis& axis : axes) {
      shape.add_dims(axis.extent);
      *shape.add_names() = axis.name;
    }
  }
}

absl::StatusOr<std::vector<Metadata::Axes>> DecodeShapes(const Shapes& in,
                                                         size_t count) {
  if (std::cmp_not_equal(in.size(), count)) {
    return InvalidError("expected ", count, " declared shapes, found ",
                        in.size());
  }
  std::vector<Metadata::Axes> shapes;
  for (const format::Metadata::DeclaredShape& shape : in) {
    if (shape.dims_size() != shape.names_size()) {
      return InvalidError("expected a name for each declared dimension");
    }
    Metadata::Axes& axes = shapes.emplace_back();
    for (int i = 0; i < shape.dims_size(); ++i) {
      axes.push_back({shape.dims(i), shape.names(i)});
    }
  }
  return shapes;
}

}  // namespace

void EncodeMetadata(const Metadata& metadata, format::Metadata& out) {
  *out.mutable_producer() = metadata.producer;
  *out.mutable_domain() = metadata.domain;
  *out.mutable_description() = metadata.description;
  *out.mutable_graph_name() = metadata.graph_name;
  *out.mutable_graph_description() = metadata.graph_description;
  out.set_version(metadata.version);
  for (const auto& [key, value] : metadata.properties) {
    format::Metadata::Property& property = *out.add_properties();
    *property.mutable_key() = key;
    *property.mutable_value() = value;
  }
  EncodeShapes(metadata.inputs, *out.mutable_inputs());
  EncodeShapes(metadata.outputs, *out.mutable_outputs());
  for (const auto& [name, type, axes] : metadata.initializers) {
    format::Metadata::Initializer& initializer = *out.add_initializers();
    *initializer.mutable_name() = name;
    initializer.set_type(static_cast<int32_t>(type));
    EncodeShapes({axes}, *out.mutable_initializer_shapes());
  }
}

absl::StatusOr<std::shared_ptr<const Metadata>> DecodeMetadata(
    const format::Metadata& in, const Graph& graph) {
  Metadata metadata = {in.producer(),   in.domain(),
                       in.version(),    in.description(),
                       in.graph_name(), in.graph_description()};
  for (const format::Metadata::Property& property : in.properties()) {
    metadata.properties[property.key()] = property.value();
  }
  NNRT_ASSIGN_OR_RETURN(metadata.inputs,
                        DecodeShapes(in.inputs(), graph.inputs.size()));
  NNRT_ASSIGN_OR_RETURN(metadata.outputs,
                        DecodeShapes(in.outputs(), graph.outputs.size()));
  NNRT_ASSIGN_OR_RETURN(
      const std::vector<Metadata::Axes> shapes,
      DecodeShapes(in.initializer_shapes(), in.initializers_size()));
  for (int i = 0; i < in.initializers_size(); ++i) {
    const format::Metadata::Initializer& given = in.initializers(i);
    NNRT_RETURN_IF_ERROR(
        CheckInRange("type", given.type(), 1, kDataTypeCount - 1));
    metadata.initializers.push_back(
        {given.name(), static_cast<DataType>(given.type()), shapes[i]});
  }
  return std::make_shared<const Metadata>(std::move(metadata));
}

}  // namespace nnrt
