#include "python/native/draft.h"

#include <memory>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_join.h"
#include "device/reference/evaluate.h"
#include "frameworks/runtime/model_file.h"
#include "ops/inference.h"
#include "ops/registry.h"
#include "python/native/session.h"

namespace nnrt::python {

namespace {

std::shared_ptr<const Quantization> ToQuantization(
    const Draft::Entries& entries) {
  if (!entries) return nullptr;
  const auto& [scales, zero_points] = *entries;
  return std::make_shared<Quantization>(Quantization{scales, zero_points});
}

absl::Status SetParam(OpBuilder& builder, const Draft::Param& param) {
  const auto& [position, ints, floats] = param;
  const ParamSpec& spec = builder.signature().params[position];
  const Attribute value = {ints, floats};
  NNRT_RETURN_IF_ERROR(builder.SetAttribute(spec, value));
  // A field drops the elements and the bits that it has no room for.
  const Attribute kept = builder.GetAttribute(spec);
  const int64_t count = spec.count == ParamSpec::kAny
                            ? static_cast<int64_t>(kept.size())
                            : spec.count;
  if (std::cmp_not_equal(value.size(), count)) {
    return InvalidError("'", spec.name, "': expected ", count,
                        " value(s), found ", value.size());
  }
  if (kept.ints == ints) return absl::OkStatus();
  return InvalidError("'", spec.name, "': expected ", Name(spec.type),
                      ", found ", absl::StrJoin(ints, ", "));
}

}  // namespace

TensorId Draft::AddInput(const nb::bytes& name, int type,
                         const std::vector<int64_t>& dims,
                         const Entries& entries) {
  const Shape shape{absl::MakeConstSpan(dims)};
  Check(InContext("input " + Quoted(ToString(name)), CheckLimits(shape)));
  return graph_.inputs.emplace_back(
      graph_.AddTensor({.name = ToString(name),
                        .type = static_cast<DataType>(type),
                        .shape = shape,
                        .quantization = ToQuantization(entries)}));
}

TensorId Draft::AddConstant(const DenseArray& array, const Entries& entries) {
  const TensorView view = ViewOf(array);
  Check(CheckLimits(view.shape));
  return graph_.AddTensor(
      {.type = view.type,
       .shape = view.shape,
       .data = Check(Buffer::CopyOf(view.data, view.bytes())),
       .quantization = ToQuantization(entries)});
}

std::vector<TensorId> Draft::AddNode(OpType type,
                                     const std::vector<TensorId>& inputs,
                                     const std::vector<Param>& params,
                                     const std::vector<Result>& results,
                                     const nb::bytes& name) {
  const std::shared_ptr<OpBuilder> builder = CreateBuilder(type);
  Node node = {.op = builder,
               .inputs = {inputs.begin(), inputs.end()},
               .index = nodes_added_,
               .name = ToString(name)};
  for (const Param& param : params) {
    Check(InContext(node.Label(), SetParam(*builder, param)));
  }
  if (const absl::Status status = builder->CheckAtFinish(); !status.ok()) {
    Check(InContext(node.Label(), status));
  }

  absl::Cleanup undo = [this, count = graph_.tensors.size()] {
    graph_.tensors.resize(count);
  };
  for (const auto& [declared, entries] : results) {
    node.outputs.push_back(
        graph_.AddTensor({.type = static_cast<DataType>(declared),
                          .quantization = ToQuantization(entries)}));
  }
  std::vector<TensorId> outputs(node.outputs.begin(), node.outputs.end());
  const bool folded =
      Check(InferAndFold(graph_, node, reference::EvaluateConstant));
  if (!folded) graph_.nodes.push_back(std::move(node));
  std::move(undo).Cancel();
  ++nodes_added_;
  return outputs;
}

void Draft::AddOutput(TensorId id, const nb::bytes& name) {
  graph_.outputs.push_back(id);
  graph_.output_names.push_back(ToString(name));
}

Graph Draft::Finished() const {
  if (graph_.outputs.empty()) {
    Check(InvalidError("the graph has no outputs; mark one with output()"));
  }
  Graph graph = graph_;
  Prune(graph);
  return graph;
}

nb::bytes Draft::Export() const { return EncodeModel(Finished()); }

void Draft::Save(const nb::bytes& path) const {
  Graph graph = Finished();
  const std::string file = ToString(path);
  Check(WithoutGil([&] { return SaveModelFile(std::move(graph), file); }));
}

}  // namespace nnrt::python
