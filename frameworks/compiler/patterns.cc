#include <algorithm>
#include <cmath>
#include <numbers>

#include "frameworks/compiler/rules.h"
#include "graph/limits.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/unary.h"
#include "ops/nn/norm.h"
#include "ops/nn/transformer.h"
#include "ops/reduce/reduce.h"

namespace nnrt {

namespace {

// Reads arithmetic backwards from its result.
class Reader {
 public:
  // coefficient * the product of the factors.
  struct Product {
    double coefficient = 1;
    TensorIds factors;
  };

  // `node` is the end of the arithmetic.
  Reader(Rewriter& graph, const Node& node)
      : graph_(graph),
        tolerance_(graph.type(node.outputs[0]) == DataType::kFloat16 ? 0x1p-10
                                                                     : 2e-6) {}

  // Exporters write constants with anything from 6 to 9 digits, or the 11 bits
  // of FLOAT16; a constant that is further off is meant as another.
  bool Near(double value, double wanted) const {
    return std::abs(value - wanted) <= tolerance_ * std::abs(wanted);
  }

  const Node* Arithmetic(TensorId id, OpType type) const {
    return IsPlain(graph_.Producer(id), type) ? graph_.Producer(id) : nullptr;
  }

  // The input of the unary operator that gives `id`.
  TensorId Under(TensorId id, OpType type) const {
    const Node* node = id == kNoTensor ? nullptr : graph_.ProducerOf(id, type);
    return node != nullptr ? node->inputs[0] : kNoTensor;
  }

  // x, where id = 1 / sqrt(x).
  TensorId UnderInverseRoot(TensorId id) const {
    const TensorId x = Under(id, OH_NN_OPS_RSQRT);
    if (x != kNoTensor) return x;
    const Node* div = Arithmetic(id, OH_NN_OPS_DIV);
    return Under(div != nullptr && graph_.KnownScalar(div->inputs[0]) == 1
                     ? div->inputs[1]
                     : Under(id, OH_NN_OPS_RECIPROCAL),
                 OH_NN_OPS_SQRT);
  }

  // x, where id = x + a constant, which is stored.
  TensorId LessConstant(TensorId id, double& constant) const {
    const Node* add = id == kNoTensor ? nullptr : Arithmetic(id, OH_NN_OPS_ADD);
    for (int i = 0; add != nullptr && i < 2; ++i) {
      if (const std::optional<double> value =
              graph_.KnownScalar(add->inputs[i])) {
        constant = *value;
        return add->inputs[1 - i];
      }
    }
    return kNoTensor;
  }
  TensorId Less(TensorId id, double wanted) const {
    double constant = 0;
    const TensorId x = LessConstant(id, constant);
    return constant == wanted ? x : kNoTensor;
  }

  // Opens products, but never `atom`.
  Product Expand(TensorId id, TensorId atom) const {
    Product product;
    if (id != kNoTensor) Multiply(id, atom, kDepth, product);
    return product;
  }

  // Whether id = coefficient * x^power.
  bool IsMonomial(TensorId id, double coefficient, TensorId x,
                  size_t power) const {
    const Product product = Expand(id, x);
    return product.factors == TensorIds(power, x) &&
           Near(product.coefficient, coefficient);
  }

  // The ways to read a node as a product, each opened a little further.
  std::vector<Product> Readings(const Node& node) const {
    std::vector<Product> readings;
    // One bit per input: whether it is opened one step.
    for (int opened = 0; opened < 4; ++opened) {
      Product product;
      if (!Open(node, product, [&](TensorId id, int i) {
            Multiply(id, kNoTensor, opened >> i & 1, product);
          })) {
        break;
      }
      readings.push_back(product);
    }
    return readings;
  }

 private:
  static constexpr int kDepth = 4;

  template <typename Visit>
  bool Open(const Node& node, Product& product, const Visit& visit) const {
    if (IsPlain(&node, OH_NN_OPS_MUL)) {
      visit(node.inputs[0], 0);
      visit(node.inputs[1], 1);
      return true;
    }
    int copies = node.type() == OH_NN_OPS_SQUARE ? 2 : 0;
    const std::optional<double> right =
        node.inputs.size() == 2 && node.inputs[1] != kNoTensor
            ? graph_.KnownScalar(node.inputs[1])
            : std::nullopt;
    if (right && IsPlain(&node, OH_NN_OPS_DIV)) {
      product.coefficient /= *right;
      copies = 1;
    }
    const double power = right.value_or(0);
    if ((power == 2 || power == 3) && node.type() == OH_NN_OPS_POW &&
        AttrsOf<PowAttrs>(node).scale == 1 &&
        AttrsOf<PowAttrs>(node).shift == 0) {
      copies = static_cast<int>(power);
    }
    for (int i = 0; i < copies; ++i) visit(node.inputs[0], 0);
    return copies > 0;
  }

  void Multiply(TensorId id, TensorId atom, int depth, Product& product) const {
    if (const std::optional<double> value = graph_.KnownScalar(id)) {
      product.coefficient *= *value;
      return;
    }
    const Node* node = id == atom || depth == 0 ? nullptr : graph_.Producer(id);
    if (node == nullptr || !Open(*node, product, [&](TensorId input, int) {
          Multiply(input, atom, depth - 1, product);
        })) {
      product.factors.push_back(id);
    }
  }

  Rewriter& graph_;
  double tolerance_;
};

// Whether id = sqrt(2 / pi) * (x + 0.044715 * x^3), in either way to factor it.
bool IsTanhGeluArgument(const Reader& reader, TensorId id, TensorId x) {
  constexpr double kCubic = 0.044715;
  Reader::Product product = reader.Expand(id, x);
  if (!reader.Near(product.coefficient, std::sqrt(2 / std::numbers::pi))) {
    return false;
  }
  TensorIds& factors = product.factors;
  if (factors.size() == 2 && (factors[0] == x || factors[1] == x)) {
    return reader.IsMonomial(reader.Less(factors[factors[0] == x ? 1 : 0], 1),
                             kCubic, x, 2);
  }
  const Node* sum = factors.size() == 1
                        ? reader.Arithmetic(factors[0], OH_NN_OPS_ADD)
                        : nullptr;
  return sum != nullptr && (sum->inputs[0] == x || sum->inputs[1] == x) &&
         reader.IsMonomial(sum->inputs[sum->inputs[0] == x ? 1 : 0], kCubic, x,
                           3);
}

// coefficient * x * gate as one operator.
TensorId GatedActivation(Rewriter& graph, const Reader& reader,
                         double coefficient, TensorId x, TensorId gate) {
  if (coefficient == 1 && reader.Under(gate, OH_NN_OPS_SIGMOID) == x) {
    return graph.Add<SwishBuilder>({x});
  }
  if ((coefficient == 1 && reader.Under(gate, OH_NN_OPS_HARD_SIGMOID) == x) ||
      (reader.Near(coefficient, 1.0 / 6) &&
       reader.Less(reader.Under(gate, OH_NN_OPS_RELU6), 3) == x)) {
    return graph.Add<HSwishBuilder>({x});
  }
  if (coefficient != 0.5) return kNoTensor;
  const TensorId curve = reader.Less(gate, 1);
  if (reader.IsMonomial(reader.Under(curve, OH_NN_OPS_ERF),
                        1 / std::numbers::sqrt2, x, 1)) {
    return graph.Add<GeluBuilder>({x});
  }
  if (IsTanhGeluArgument(reader, reader.Under(curve, OH_NN_OPS_TANH), x)) {
    return graph.Add<GeluBuilder>({x}, {.approximate = true});
  }
  return kNoTensor;
}

// x, where id is the mean of x along its last axis, which is kept.
TensorId UnderRowMean(Rewriter& graph, TensorId id) {
  const Node* mean =
      id == kNoTensor ? nullptr : graph.ProducerOf(id, OH_NN_OPS_REDUCE_MEAN);
  if (mean == nullptr) return kNoTensor;
  const auto& attrs = AttrsOf<ReduceAttrs>(*mean);
  const std::optional<double> axis = graph.KnownScalar(mean->inputs[1]);
  const bool last =
      axis == -1 || axis == graph.shape(mean->inputs[0]).rank() - 1;
  return last && attrs.keep_dims && attrs.Factor() == 1 ? mean->inputs[0]
                                                        : kNoTensor;
}

// FLOAT64 has more digits than the constants are compared to.
bool IsShortFloat(Rewriter& graph, const Node& node) {
  const DataType type = graph.type(node.outputs[0]);
  return type == DataType::kFloat32 || type == DataType::kFloat16;
}

// Layer norm over the last axis. FoldAffine brings in a gamma or a beta that
// follows it.
class NormReader {
 public:
  NormReader(Rewriter& graph, const Node& node)
      : graph_(graph), reader_(graph, node), node_(node) {}

  TensorId Read() {
    if (!IsQuotient() && !IsProduct() && !IsSum()) return kNoTensor;
    const Shape shape = graph_.shape(x_);
    if (shape.rank() < 2 || shape.back() <= 0 ||
        shape.back() > kMaxWindowValue) {
      return kNoTensor;
    }
    TensorIds inputs = {x_, gamma_, beta_};
    for (const int i : {1, 2}) {
      if (inputs[i] == kNoTensor) {
        inputs[i] = graph_.Filled(graph_.type(x_), {shape.back()}, 2 - i);
      }
      if (graph_.shape(inputs[i]) != Shape{shape.back()}) return kNoTensor;
    }
    const int64_t axis = shape.rank() - 1;
    return graph_.Add<LayerNormBuilder>(
        inputs, {axis, static_cast<float>(epsilon_), axis});
  }

 private:
  // PyTorch's: (x - mean) / sqrt(variance + epsilon).
  bool IsQuotient() {
    return IsPlain(&node_, OH_NN_OPS_DIV) && SetCentred(node_.inputs[0]) &&
           IsSpread(reader_.Under(node_.inputs[1], OH_NN_OPS_SQRT));
  }

  // Keras 3's: (x - mean) * factor.
  bool IsProduct() {
    return IsPlain(&node_, OH_NN_OPS_MUL) && SetCentred(node_.inputs[0]) &&
           IsFactor(node_.inputs[1]);
  }

  // TensorFlow's: x * factor + (beta - mean * factor).
  bool IsSum() {
    if (!IsPlain(&node_, OH_NN_OPS_ADD)) return false;
    const Node* scaled = reader_.Arithmetic(node_.inputs[0], OH_NN_OPS_MUL);
    const Node* offset = reader_.Arithmetic(node_.inputs[1], OH_NN_OPS_SUB);
    const Node* shift =
        offset != nullptr ? reader_.Arithmetic(offset->inputs[1], OH_NN_OPS_MUL)
                          : nullptr;
    if (scaled == nullptr || shift == nullptr) return false;
    x_ = scaled->inputs[0];
    beta_ = offset->inputs[0];
    return IsMean(shift->inputs[0]) && shift->inputs[1] == scaled->inputs[1] &&
           IsFactor(scaled->inputs[1]);
  }

  bool IsMean(TensorId id) const { return UnderRowMean(graph_, id) == x_; }

  bool IsCentred(TensorId id) const {
    const Node* sub =
        id == kNoTensor ? nullptr : reader_.Arithmetic(id, OH_NN_OPS_SUB);
    return sub != nullptr && sub->inputs[0] == x_ && IsMean(sub->inputs[1]);
  }

  bool SetCentred(TensorId id) {
    const Node* sub = reader_.Arithmetic(id, OH_NN_OPS_SUB);
    if (sub == nullptr) return false;
    x_ = sub->inputs[0];
    centred_ = id;
    return IsCentred(id);
  }

  // gamma / sqrt(variance + epsilon), where gamma may be left out.
  bool IsFactor(TensorId id) {
    if (const Node* product = reader_.Arithmetic(id, OH_NN_OPS_MUL)) {
      id = product->inputs[0];
      gamma_ = product->inputs[1];
    }
    return IsSpread(reader_.UnderInverseRoot(id));
  }

  // variance + epsilon.
  bool IsSpread(TensorId id) {
    TensorId variance = reader_.LessConstant(id, epsilon_);
    if (variance == kNoTensor) return false;
    // Keras takes off the square of the centred values' mean, which is 0, and
    // keeps the rest from being negative.
    if (const Node* rectifier = graph_.ProducerOf(variance, OH_NN_OPS_RELU)) {
      variance = rectifier->inputs[0];
    }
    if (const Node* sub = reader_.Arithmetic(variance, OH_NN_OPS_SUB)) {
      const TensorId rest = reader_.Under(sub->inputs[1], OH_NN_OPS_SQUARE);
      if (!IsCentred(UnderRowMean(graph_, rest))) return false;
      variance = sub->inputs[0];
    }
    const TensorId squares = UnderRowMean(graph_, variance);
    if (squares == kNoTensor) return false;
    if (const Node* apart =
            graph_.ProducerOf(squares, OH_NN_OPS_SQUARED_DIFFERENCE)) {
      return apart->inputs[0] == x_ && IsMean(apart->inputs[1]);
    }
    return centred_ != kNoTensor && reader_.IsMonomial(squares, 1, centred_, 2);
  }

  Rewriter& graph_;
  const Reader reader_;
  const Node& node_;
  TensorId x_ = kNoTensor;
  TensorId centred_ = kNoTensor;
  TensorId gamma_ = kNoTensor;
  TensorId beta_ = kNoTensor;
  double epsilon_ = 0;
};

}  // namespace

TensorId RecognizeActivation(Rewriter& graph, const Node& node) {
  if (!IsShortFloat(graph, node)) return kNoTensor;
  const Reader reader(graph, node);
  for (const auto& [coefficient, factors] : reader.Readings(node)) {
    if (factors.size() == 1 && reader.Near(coefficient, 1.0 / 6)) {
      const TensorId x =
          reader.Less(reader.Under(factors[0], OH_NN_OPS_RELU6), 3);
      if (x != kNoTensor) return graph.Add<HardSigmoidBuilder>({x});
    }
    if (factors.size() != 2) continue;
    if (node.type() == OH_NN_OPS_POW && coefficient == 1 &&
        factors[0] == node.inputs[0]) {
      return graph.Add<SquareBuilder>({factors[0]});
    }
    for (const int i : {0, 1}) {
      const TensorId result = GatedActivation(graph, reader, coefficient,
                                              factors[i], factors[1 - i]);
      if (result != kNoTensor) return result;
    }
  }
  return kNoTensor;
}

TensorId RecognizeLayerNorm(Rewriter& graph, const Node& node) {
  if (!IsShortFloat(graph, node)) return kNoTensor;
  return NormReader(graph, node).Read();
}

TensorId RecognizeRmsNorm(Rewriter& graph, const Node& node) {
  const bool divides = IsPlain(&node, OH_NN_OPS_DIV);
  if (graph.type(node.outputs[0]) != DataType::kFloat32 ||
      (!divides && !IsPlain(&node, OH_NN_OPS_MUL))) {
    return kNoTensor;
  }
  const Reader reader(graph, node);
  for (int side = 0; side < (divides ? 1 : 2); ++side) {
    const TensorId x = node.inputs[side];
    const TensorId factor = node.inputs[1 - side];
    const Node* norm = graph.ProducerOf(x, kOpRmsNorm);
    if (!divides && norm != nullptr && norm->inputs.size() == 1 &&
        graph.Readers(x) == 1 && graph.shape(factor).IsStatic() &&
        graph.shape(factor) == Shape{graph.shape(x).back()}) {
      return graph.Add(norm->op, {norm->inputs[0], factor},
                       {DataType::kFloat32})[0];
    }
    double epsilon = 0;
    const TensorId mean =
        reader.LessConstant(divides ? reader.Under(factor, OH_NN_OPS_SQRT)
                                    : reader.UnderInverseRoot(factor),
                            epsilon);
    if (reader.IsMonomial(UnderRowMean(graph, mean), 1, x, 2)) {
      return graph.Add<RmsNormBuilder>({x}, {static_cast<float>(epsilon)});
    }
  }
  return kNoTensor;
}

}  // namespace nnrt
