#include "python/native/stand_in.h"

#include <set>
#include <string>

#include "device/hal/arena_message.h"
#include "frameworks/import/onnx/parse.h"
#include "interfaces/proto/onnx_model.pb.h"

namespace nnrt::python {

namespace {

namespace wire = onnx::wire;

constexpr int kUint8 = 2;

// To ONNX Runtime, a Constant node is an initializer too.
void AddWeightNames(const wire::Graph& graph, std::set<std::string>& names) {
  for (const wire::Tensor& tensor : graph.initializer()) {
    names.insert(tensor.name());
  }
  for (const wire::Node& node : graph.node()) {
    if (node.op_type() == "Constant") {
      names.insert(node.output().begin(), node.output().end());
    }
    for (const wire::Attribute& attribute : node.attribute()) {
      AddWeightNames(attribute.g(), names);
    }
  }
}

void MakeBytes(wire::ValueInfo& value) {
  value.mutable_type()->mutable_tensor_type()->set_elem_type(kUint8);
}

}  // namespace

std::optional<StandIn> MakeStandIn(const nb::bytes& model, bool is_path,
                                   const nb::bytes& mark) {
  const File file = is_path ? Check(File::Open(ToString(model)))
                            : Buffer(nullptr, model.c_str(), model.size());
  const ArenaMessage<wire::Model> original;
  const absl::Status parsed = onnx::Parse(file, *original).status();
  // The session's own attempt then tells the fault, if there is one.
  if (absl::IsInvalidArgument(parsed)) return std::nullopt;
  Check(parsed);
  std::set<std::string> weights;
  AddWeightNames(original->graph(), weights);

  const ArenaMessage<wire::Model> stand_in;
  stand_in->set_ir_version(8);
  stand_in->add_opset_import()->set_version(13);
  wire::Graph& graph = *stand_in->mutable_graph();
  *graph.mutable_name() = "stand-in";
  StandIn::second_type inputs;
  for (const wire::ValueInfo& input : original->graph().input()) {
    if (weights.contains(input.name())) continue;
    MakeBytes(*graph.add_input() = input);
    const Dims dims =
        Check(onnx::ReadDeclaration(*graph.input().rbegin())).shape.dims();
    inputs.emplace_back(ToBytes(input.name()),
                        std::vector(dims.begin(), dims.end()));
  }
  for (const std::string& name : weights) {
    wire::Tensor& tensor = *graph.add_initializer();
    *tensor.mutable_name() = name;
    *tensor.mutable_raw_data() = ToString(mark);
    tensor.add_dims(static_cast<int64_t>(mark.size()));
    tensor.set_data_type(kUint8);
    wire::ValueInfo& output = *graph.add_output();
    *output.mutable_name() = name;
    MakeBytes(output);
  }
  return StandIn(ToBytes(stand_in->SerializeAsString()), std::move(inputs));
}

}  // namespace nnrt::python
