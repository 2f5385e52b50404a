#include "frameworks/import/flat/scope.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "frameworks/import/flat/node_reader.h"
#include "frameworks/writer/narrow_weights.h"
#include "graph/budget.h"
#include "graph/limits.h"
#include "ops/elementwise/convert.h"
#include "ops/elementwise/quantize.h"

namespace nnrt::flat {

namespace {

absl::Status Spend(size_t bytes) {
  // Even an empty one takes time.
  constexpr size_t kLeast = 64;
  return Budget::Spend(Budget::kWrittenBytes,
                       static_cast<double>(kLeast + bytes));
}

absl::Status CheckEntries(const FileTensor& found) {
  const Tensor& tensor = found.tensor;
  const Quantization& entries = *tensor.quantization;
  const int64_t count = std::ssize(entries.scales);
  if (count == 0 || count != std::ssize(entries.zero_points) ||
      (count > 1 && (found.axis < 0 || found.axis >= tensor.shape.rank() ||
                     tensor.shape[found.axis] != count))) {
    return InvalidError(count, " scales and ", entries.zero_points.size(),
                        " zero points do not suit axis ", found.axis, " of ",
                        tensor.shape.ToString());
  }
  for (const double scale : entries.scales) {
    if (!std::isfinite(scale) || scale < 0) {
      return InvalidError("its scale cannot be ", scale);
    }
  }
  return absl::OkStatus();
}

absl::Status Check(const FileTensor& found) {
  const Tensor& tensor = found.tensor;
  NNRT_RETURN_IF_ERROR(
      Spend(tensor.name.size() +
            (tensor.quantization == nullptr
                 ? 0
                 : tensor.quantization->scales.size() * sizeof(double))));
  NNRT_RETURN_IF_ERROR(CheckLimits(tensor.shape));
  if (tensor.is_constant() && (!tensor.shape.IsStatic() ||
                               tensor.data.size() != tensor.View().bytes())) {
    return InvalidError("its ", tensor.data.size(), " bytes do not suit ",
                        tensor.View().ToString());
  }
  if (tensor.type == DataType::kBool &&
      std::any_of(tensor.data.data(), tensor.data.data() + tensor.data.size(),
                  [](std::byte value) { return value > std::byte{1}; })) {
    return InvalidError("a BOOL must be 0 or 1");
  }
  return tensor.quantization == nullptr ? absl::OkStatus()
                                        : CheckEntries(found);
}

// The scales and the zero points, shaped to broadcast with a tensor of `rank`.
std::pair<TensorId, TensorId> Operands(GraphWriter& graph, const Value& value,
                                       DataType type, int rank) {
  const Quantization& entries = *value.entries;
  Shape shape;
  if (entries.per_channel()) {
    shape = Shape(Dims(std::max(rank - value.axis, 1), 1));
    shape[0] = std::ssize(entries.scales);
  }
  return {graph.Constant(DataType::kFloat32, shape, DataType::kFloat64,
                         entries.scales.data()),
          graph.Constant(type, shape, DataType::kInt32,
                         entries.zero_points.data())};
}

TensorId Dequantize(GraphWriter& graph, const Value& value) {
  const Term x(graph, value.stored);
  const auto [scales, zeros] = Operands(graph, value, x.type(), x.rank());
  if (kEightBits.Has(x.type())) {
    return graph.AddUnfolded(DequantizeLinearBuilder::Make(),
                             {x, scales, zeros}, x);
  }
  if (kSteps.Has(x.type()) || x.type() == DataType::kInt32) {
    return graph.Add<DequantizeLinearBuilder>({x, scales, zeros});
  }
  return (x - Term(graph, zeros)).Cast(DataType::kFloat32) *
         Term(graph, scales);
}

TensorId Widen(GraphWriter& graph, TensorId x) {
  if (!IsWorthKeepingNarrow(graph.tensor(x))) {
    return graph.Cast(x, DataType::kFloat32);
  }
  // The compiler folds it, unless its readers take it narrow.
  Buffer hidden = std::exchange(graph.tensor(x).data, {});
  const TensorId y = graph.Cast(x, DataType::kFloat32);
  graph.tensor(x).data = std::move(hidden);
  return y;
}

}  // namespace

absl::Status SpendOn(const Body& body) {
  return Spend((body.inputs.size() + body.outputs.size()) * sizeof(int64_t));
}

absl::Status SpendOn(const FileNode& node) {
  return Spend(node.op.size() + node.name.size() +
               (node.inputs.size() + node.outputs.size()) * sizeof(int64_t));
}

absl::StatusOr<FileTensor> ReadChecked(Model& model, int64_t body,
                                       int64_t index, bool with_data) {
  absl::StatusOr<FileTensor> found = model.ReadTensor(body, index, with_data);
  const absl::Status status = found.ok() ? Check(*found) : found.status();
  if (status.ok()) return found;
  return InContext(absl::StrCat("tensor ", index), status);
}

FileTensor Scope::Declared(int64_t index) {
  if (!writer_.status().ok()) return {};
  absl::StatusOr<FileTensor> found = ReadChecked(model_, body_, index, false);
  if (!found.ok()) writer_.Fail(found.status());
  return std::move(found).value_or(FileTensor());
}

Value& Scope::Find(int64_t index) {
  Value& value = values_[index];
  if (value.stored != kNoTensor) return value;
  absl::StatusOr<FileTensor> found =
      writer_.status().ok() ? ReadChecked(model_, body_, index, true)
                            : writer_.status();
  if (!found.ok()) return value = {writer_.Fail(found.status())};
  Tensor& tensor = found->tensor;
  if (!tensor.is_constant()) {
    return value = {writer_.Fail(
               InvalidError("tensor ", index, " ", Quoted(tensor.name),
                            " has no data, and no earlier node gives it"))};
  }
  const auto entries = std::exchange(tensor.quantization, nullptr);
  return value = {writer_.AddTensor(std::move(tensor)), entries, found->axis};
}

TensorId Scope::Real(Value& value) {
  if (value.real != kNoTensor) return value.real;
  if (value.entries != nullptr) return value.real = Dequantize(writer_, value);
  return value.real = writer_.type(value.stored) == DataType::kFloat16
                          ? Widen(writer_, value.stored)
                          : value.stored;
}

void Scope::Define(int64_t index, Value value) {
  const FileTensor declared = Declared(index);
  if (!writer_.status().ok()) return;
  const DataType type = declared.tensor.type;
  const DataType given = writer_.type(value.stored);
  if (declared.tensor.quantization != nullptr &&
      (given == type || IsFloat(given))) {
    value = {value.stored, declared.tensor.quantization, declared.axis};
    if (given != type) {
      const auto [scales, zeros] =
          Operands(writer_, value, type, writer_.shape(value.stored).rank());
      value.stored =
          writer_.Add<QuantizeLinearBuilder>({value.stored, scales, zeros});
    }
  }
  // Extents are what one run gave, but a rank lasts.
  Tensor& tensor = writer_.tensor(value.stored);
  if (!tensor.shape.has_rank() && declared.tensor.shape.rank() > 0) {
    tensor.shape = Shape::Dynamic(declared.tensor.shape.rank());
  }
  if (tensor.name.empty()) tensor.name = declared.tensor.name;
  values_[index] = std::move(value);
}

const TensorIds& Scope::AddOnce(std::shared_ptr<const Operation> op, TensorId x,
                                int outputs) {
  TensorIds& results = added_[{static_cast<const OpBuilder&>(*op).Key(), x}];
  if (results.empty()) {
    results = writer_.Add(std::move(op), {x}, std::vector<DataType>(outputs));
  }
  return results;
}

void Scope::AddNode(const FileNode& node) {
  if (const absl::Status spent = SpendOn(node); !spent.ok()) {
    writer_.Fail(spent);
  } else if (node.outputs.empty()) {
    writer_.Fail(InvalidError("it has no outputs"));
  } else {
    NodeReader(*this, node).Convert();
  }
}

TensorIds Scope::AddBody(const TensorIds& inputs) {
  const auto fail = [&](const absl::Status& status) {
    writer_.Fail(status);
    return TensorIds();
  };
  if (!writer_.status().ok()) return {};
  if (depth_ > kMaxSubgraphDepth) {
    return fail(UnsupportedError("subgraphs that nest deeper than ",
                                 kMaxSubgraphDepth, " are not supported"));
  }
  const absl::StatusOr<Body> body = model_.ReadBody(body_);
  if (!body.ok()) return fail(body.status());
  if (const absl::Status spent = SpendOn(*body); !spent.ok()) {
    return fail(spent);
  }
  if (body->inputs.size() != inputs.size()) {
    return fail(InvalidError("subgraph ", body_, " has ", body->inputs.size(),
                             " inputs, and gets ", inputs.size()));
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    Define(body->inputs[i], {inputs[i]});
  }
  const Node caller = writer_.origin();
  for (int32_t i = 0; i < body->node_count && writer_.status().ok(); ++i) {
    const absl::StatusOr<FileNode> node = model_.ReadNode(body_, i);
    if (!node.ok()) return fail(node.status());
    const Node origin = {
        .index = i,
        .name = node->name,
        .file_operator = absl::StrCat(model_.format(), " ", node->op)};
    writer_.SetOrigin(origin);
    AddNode(*node);
    if (const absl::Status status = writer_.status(); !status.ok()) {
      writer_.Recover();
      return fail(InNode(origin, status));
    }
  }
  writer_.SetOrigin(caller);
  TensorIds outputs;
  for (const int64_t index : body->outputs) {
    Value& value = Find(index);
    if (value.imaginary != kNoTensor) {
      return fail(UnsupportedError("a complex output is not supported"));
    }
    // A constant may stand for its dequantised self.
    outputs.push_back(Declared(index).tensor.type == DataType::kFloat32
                          ? Real(value)
                          : value.stored);
  }
  return outputs;
}

}  // namespace nnrt::flat
