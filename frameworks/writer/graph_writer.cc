#include "frameworks/writer/graph_writer.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <unordered_set>
#include <utility>

#include "absl/strings/match.h"
#include "device/reference/evaluate.h"
#include "graph/budget.h"
#include "graph/limits.h"
#include "ops/control/control_flow.h"
#include "ops/elementwise/convert.h"
#include "ops/inference.h"
#include "ops/shape/reshape.h"
#include "ops/shape/slice.h"

namespace nnrt {

namespace {

Dims Identity(int rank) {
  Dims perm(rank);
  std::iota(perm.begin(), perm.end(), 0);
  return perm;
}

bool IsPermutation(const Dims& perm, const Shape& shape) {
  return shape.has_rank() && std::ssize(perm) == shape.rank() &&
         std::is_permutation(perm.begin(), perm.end(),
                             Identity(shape.rank()).begin());
}

}  // namespace

absl::Status InNode(const Node& origin, const absl::Status& status) {
  const std::string label = origin.FileLabel();
  return absl::StartsWith(status.message(), label) ? status
                                                   : InContext(label, status);
}

Dims ChannelsLast(int rank) {
  Dims perm = Identity(rank);
  if (rank > 2) std::rotate(perm.begin() + 1, perm.begin() + 2, perm.end());
  return perm;
}

Dims ChannelsFirst(int rank) {
  Dims perm = Identity(rank);
  if (rank > 2) std::rotate(perm.begin() + 1, perm.end() - 1, perm.end());
  return perm;
}

bool KeepsOrder(const Shape& shape, const Dims& perm) {
  Dims moved;
  std::copy_if(perm.begin(), perm.end(), std::back_inserter(moved),
               [&](int64_t axis) { return shape[axis] != 1; });
  return std::is_sorted(moved.begin(), moved.end());
}

absl::Status GraphWriter::Finish() {
  graph_.nodes.assign(std::make_move_iterator(nodes_.begin()),
                      std::make_move_iterator(nodes_.end()));
  return status_;
}

TensorId GraphWriter::Fail(const absl::Status& status) {
  status_.Update(status);
  return AddTensor({});
}

void GraphWriter::Require(TensorId holds, const std::string& fault) {
  if (KnownScalar(holds) == 0) {
    Fail(InvalidError(fault));
    return;
  }
  // The node's name is what its error shows.
  std::string name = std::exchange(origin_.name, fault);
  Add<AssertBuilder>({holds, holds}, {}, DataType::kBool);
  origin_.name = std::move(name);
}

std::optional<Dims> GraphWriter::KnownInts(TensorId id) const {
  if (!IsConstant(id)) return std::nullopt;
  return graph_.tensors[id].View().Ints();
}

std::optional<double> GraphWriter::KnownScalar(TensorId id) const {
  const Tensor& value = graph_.tensors[id];
  if (!value.is_constant() || value.is_quantized() ||
      value.shape.NumElements() != 1) {
    return std::nullopt;
  }
  return value.View().Real(0);
}

const Node* GraphWriter::Producer(TensorId id) const {
  return id < std::ssize(producers_) ? producers_[id] : nullptr;
}

TensorId GraphWriter::Constant(DataType type, const Shape& shape,
                               DataType values_type, const void* values) {
  OutputBuffer buffer;
  const TensorView like = {type, shape};
  absl::Status status =
      Budget::Spend(Budget::kWrittenBytes, static_cast<double>(like.bytes()));
  if (status.ok()) status = buffer.Claim(like);
  if (!status.ok()) return Fail(status);
  ConvertElements(values_type, values, type, buffer.view().data,
                  shape.NumElements());
  return AddTensor({.type = type, .shape = shape, .data = buffer.Release()});
}

TensorId GraphWriter::Ints(absl::Span<const int64_t> values) {
  const bool narrow = std::all_of(values.begin(), values.end(), [](int64_t v) {
    return v == static_cast<int32_t>(v);
  });
  return Constant(narrow ? DataType::kInt32 : DataType::kInt64,
                  {std::ssize(values)}, DataType::kInt64, values.data());
}

TensorId GraphWriter::Filled(DataType type, const Shape& shape, double value) {
  // Such a tensor stands in for a bias or the like, which is never this large.
  if (!shape.IsStatic() || shape.NumElements() > kMaxWindowValue) {
    return Fail(UnsupportedError("a default operand of shape ",
                                 shape.ToString(), " is not supported"));
  }
  return Constant(type, shape, DataType::kFloat64,
                  std::vector<double>(shape.NumElements(), value).data());
}

TensorIds GraphWriter::Add(std::shared_ptr<const Operation> op,
                           TensorIds inputs,
                           absl::Span<const DataType> output_types) {
  return Add({.op = std::move(op), .inputs = std::move(inputs)}, output_types);
}

TensorIds GraphWriter::Add(Node node, absl::Span<const DataType> output_types) {
  for (const DataType type : output_types) {
    node.outputs.push_back(AddTensor({.type = type}));
  }
  TensorIds outputs = node.outputs;
  if (status_.ok()) {
    status_ = Budget::Spend(Budget::kWrittenNodes,
                            static_cast<double>(outputs.size()));
    status_.Update(Budget::Spend(Budget::kWrittenBytes,
                                 static_cast<double>(origin_.name.size())));
  }
  if (!status_.ok()) return outputs;
  node.index = origin_.index;
  node.file_operator = origin_.file_operator;
  node.name = origin_.name;
  const std::string key = FoldingKey(node);
  const auto earlier = folded_.find(key);
  const bool repeats = earlier != folded_.end();
  const absl::StatusOr<bool> folded = InferAndFold(
      graph_, node, repeats ? nullptr : reference::EvaluateConstant);
  status_ = folded.status();
  if (!folded.ok()) return outputs;
  if (repeats) {
    tensor(outputs[0]).data = earlier->second;
  } else if (!*folded) {
    Keep(std::move(node));
  } else if (!key.empty()) {
    folded_.emplace(key, tensor(outputs[0]).data);
    fold_keys_.push_back(key);
  }
  return outputs;
}

void GraphWriter::ReleaseSince(Mark mark, const TensorIds& used_up,
                               const TensorIds& results) {
  // Their keys hold addresses, which other constants may now get.
  for (; fold_keys_.size() > mark.folds; fold_keys_.pop_back()) {
    folded_.erase(fold_keys_.back());
  }
  std::unordered_set<TensorId> kept(results.begin(), results.end());
  for (size_t i = mark.nodes; i < nodes_.size(); ++i) {
    kept.insert(nodes_[i].inputs.begin(), nodes_[i].inputs.end());
  }
  const auto release = [&](TensorId id) {
    if (!kept.contains(id)) tensor(id).data = Buffer();
  };
  std::ranges::for_each(used_up, release);
  for (size_t id = mark.tensors; id < graph_.tensors.size(); ++id) {
    release(static_cast<TensorId>(id));
  }
}

TensorId GraphWriter::AddUnfolded(std::shared_ptr<const Operation> op,
                                  TensorIds inputs, TensorId weights) {
  Buffer hidden = std::exchange(tensor(weights).data, {});
  const TensorId y =
      Add(std::move(op), std::move(inputs), {DataType::kUnknown})[0];
  tensor(weights).data = std::move(hidden);
  return y;
}

std::string GraphWriter::FoldingKey(const Node& node) const {
  // Smaller constants, such as permutations, are made anew for each node.
  constexpr size_t kWeightBytes = 1024;
  const auto is_plain_constant = [&](TensorId id) {
    return id != kNoTensor && IsConstant(id) &&
           !graph_.tensors[id].is_quantized();
  };
  if (node.inputs.empty() || node.outputs.size() != 1 ||
      !std::all_of(node.inputs.begin(), node.inputs.end(), is_plain_constant) ||
      graph_.tensors[node.inputs[0]].data.size() < kWeightBytes) {
    return "";
  }
  std::string key = BuilderOf(node).Key() + Name(type(node.outputs[0]));
  for (const TensorId id : node.inputs) {
    const Tensor& input = graph_.tensors[id];
    absl::StrAppend(&key, input.View().ToString(), input.format, " ");
    if (input.data.size() < kWeightBytes) {
      key.append(reinterpret_cast<const char*>(input.data.data()),
                 input.data.size());
    } else {
      absl::StrAppend(&key, reinterpret_cast<uintptr_t>(input.data.data()));
    }
  }
  return key;
}

void GraphWriter::Keep(Node node) {
  const Node& kept = nodes_.emplace_back(std::move(node));
  // Rewrites reason about real numbers, so they must not see through these.
  const auto quantized = [&](TensorId id) {
    return id != kNoTensor && tensor(id).is_quantized();
  };
  if (std::any_of(kept.inputs.begin(), kept.inputs.end(), quantized) ||
      std::any_of(kept.outputs.begin(), kept.outputs.end(), quantized)) {
    return;
  }
  producers_.resize(graph_.tensors.size());
  for (const TensorId id : kept.outputs) producers_[id] = &kept;
}

TensorId GraphWriter::Cast(TensorId x, DataType to) {
  if (type(x) == to) return x;
  return Add<CastBuilder>({x, Scalar(DataType::kInt32, static_cast<int>(to))},
                          {}, to);
}

TensorId GraphWriter::Reshape(TensorId x, const Shape& to) {
  if (to.IsStatic() && shape(x) == to) return x;
  const bool empty = std::count(to.dims().begin(), to.dims().end(), 0) > 0;
  return Add<ReshapeBuilder>({x, Ints(to.dims())}, {.allow_zero = empty});
}

std::optional<Dims> GraphWriter::PermutationOf(const Node* node) const {
  if (node == nullptr || node->type() != OH_NN_OPS_TRANSPOSE) {
    return std::nullopt;
  }
  std::optional<Dims> perm = KnownInts(node->inputs[1]);
  return perm && IsPermutation(*perm, shape(node->inputs[0])) ? perm
                                                              : std::nullopt;
}

TensorId GraphWriter::Transpose(TensorId x, Dims perm) {
  if (IsPermutation(perm, shape(x))) {
    if (const std::optional<Dims> first = PermutationOf(Producer(x))) {
      perm = Permuted(*first, perm);
      x = Producer(x)->inputs[0];
    }
    if (std::is_sorted(perm.begin(), perm.end())) return x;
    if (IsConstant(x) && KeepsOrder(shape(x), perm)) {
      return Reshape(x, Shape(Permuted(shape(x).dims(), perm)));
    }
  }
  const TensorId y = Add<TransposeBuilder>({x, Ints(perm)});
  // The permutation tells the rank, even where the input does not.
  if (status_.ok() && !shape(y).has_rank()) {
    tensor(y).shape = Shape::Dynamic(static_cast<int>(perm.size()));
  }
  return y;
}

TensorId GraphWriter::WithRank(TensorId x, int rank) {
  for (int axes = shape(x).rank(); axes < rank; ++axes) {
    x = Add<UnsqueezeBuilder>({x}, {0});
  }
  return x;
}

}  // namespace nnrt
