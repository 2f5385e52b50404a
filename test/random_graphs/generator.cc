#include "test/random_graphs/generator.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <utility>

namespace nnrt::random_graphs {

namespace {

const Recipe& DrawRecipe(Generator& g) {
  static const std::vector<const Recipe*> kUrn = [] {
    std::vector<const Recipe*> urn;
    for (const auto recipes :
         {ElementRecipes(), LayerRecipes(), MovementRecipes()}) {
      for (const Recipe& recipe : recipes) {
        urn.insert(urn.end(), recipe.weight, &recipe);
      }
    }
    return urn;
  }();
  return *kUrn[g.Between(0, std::ssize(kUrn) - 1)];
}

TensorId Follow(Generator& g, const Recipe& recipe, TensorId x) {
  const bool quantized = g.value(x).is_quantized();
  if (quantized && recipe.needs >= Recipe::kFloat) {
    // Mostly the graph stays quantised.
    if (g.Chance(0.8)) return kNoTensor;
    x = g.Op("QuantDTypeCast", {x}, {{"source_type", 0}, {"target_type", 0}},
             DataType::kFloat32);
  } else if (!quantized && recipe.needs != Recipe::kAny &&
             (recipe.needs == Recipe::kFloat32 || !IsFloat(g.type(x)))) {
    x = g.type(x) == DataType::kFloat32 || g.Chance(0.3)
            ? g.Cast(x, DataType::kFloat32)
            : kNoTensor;
  }
  if (x != kNoTensor && recipe.rank != 0) x = g.WithRank(x, recipe.rank);
  return x == kNoTensor ? x : recipe.add(g, x);
}

}  // namespace

Generator::Generator(uint64_t seed)
    : Sketch(seed), special_values_(Chance(0.25)) {
  TensorId last = FirstInput();
  const int64_t nodes = Between(1, 24);
  for (int tries = 0; tries < 60 && std::ssize(graph().nodes) < nodes;
       ++tries) {
    // Going back to an earlier tensor gives one that a fusion must not swallow.
    const auto earlier =
        static_cast<TensorId>(Between(0, std::ssize(graph().tensors) - 1));
    const TensorId x = Chance(0.3) && IsUsable(earlier) ? earlier : last;
    const TensorId y = Follow(*this, DrawRecipe(*this), x);
    if (y != kNoTensor && IsUsable(y)) last = y;
  }
  Finish();
}

int64_t Generator::Extent(int64_t most) {
  if (Chance(0.004)) return 0;
  return std::min(most, Chance(0.75)
                            ? Between(1, 7)
                            : OneOf({8, 16, 24, 32, 64}) + Between(-1, 1));
}

TensorId Generator::Random(const Tensor& like, const Shape& shape,
                           double size) {
  Tensor tensor = {.type = like.type, .shape = shape};
  if (IsFloat(like.type)) {
    std::vector<double> values(shape.NumElements());
    for (double& value : values) value = Uniform(-size, size);
    return Constant(std::move(tensor), values);
  }
  if (!like.is_quantized()) {
    const int64_t reach =
        like.type == DataType::kBool ? 1 : OneOf({3, 100, 100, 2'000'000'000});
    return Integers(like.type, shape,
                    like.type == DataType::kBool ? 0 : -reach / 2, reach);
  }
  const int32_t lowest = like.type == DataType::kInt8 ? -128 : 0;
  const auto zero = static_cast<int32_t>(
      lowest + OneOf<int64_t>({128, 128, 0, Between(0, 255)}));
  tensor.quantization = std::make_shared<Quantization>(
      Quantization{{size / 128 * Uniform(0.5, 1)}, {zero}});
  std::vector<double> values(shape.NumElements());
  for (double& value : values) {
    value = static_cast<double>(lowest + Between(0, 255));
  }
  return Constant(std::move(tensor), values);
}

TensorId Generator::Integers(DataType type, const Shape& shape, int64_t low,
                             int64_t high) {
  std::vector<double> values(shape.NumElements());
  for (double& value : values) {
    value = static_cast<double>(Between(low, std::max(low, high)));
  }
  return Constant({.type = type, .shape = shape}, values);
}

TensorId Generator::List(const Dims& values) {
  const DataType type = OneOf({DataType::kInt32, DataType::kInt64});
  return MaybeFed(Constant({.type = type, .shape = {std::ssize(values)}},
                           {values.begin(), values.end()}),
                  0.03);
}

TensorId Generator::NewInput(const Tensor& like, const Shape& shape) {
  const TensorId plain = Random(like, shape);
  if (!special_values_ || !IsFloat(type(plain)) || shape.NumElements() == 0) {
    return Feed(plain);
  }
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  std::vector<double> values = Elements(value(plain).View());
  for (int64_t count = Between(0, 2); count > 0; --count) {
    const double special =
        OneOf({std::nan(""), kInfinity, -kInfinity, 0.0, -0.0, 100.0, -100.0});
    values[Between(0, std::ssize(values) - 1)] = special;
  }
  return Feed(Constant(value(plain), values));
}

TensorId Generator::FirstInput() {
  Tensor like = {.type = DataType::kFloat32};
  if (Chance(0.2)) {
    like = {.type = OneOf({DataType::kInt8, DataType::kUint8}),
            .quantization = std::make_shared<Quantization>()};
  } else if (Chance(0.3)) {
    like.type = Chance(0.35)
                    ? DataType::kFloat16
                    : static_cast<DataType>(Between(OH_NN_BOOL, OH_NN_FLOAT64));
  }
  Shape shape;
  if (Chance(0.05)) {
    // Large enough for several threads.
    shape = {1, Between(6, 15), Between(6, 15), OneOf({16, 32, 33, 48})};
  } else {
    for (int64_t rank = OneOf({0, 1, 2, 2, 3, 3, 4, 4, 4, 4, 4, 4, 5});
         rank > 0; --rank) {
      const int64_t extent = Extent(std::max<int64_t>(
          600 / std::max<int64_t>(shape.NumElements(), 1), 1));
      shape.dims().insert(shape.dims().begin(), extent);
    }
  }
  return NewInput(like, shape);
}

// Integers that may be a step off would wrap or decide at random.
bool Generator::IsUsable(TensorId id) const {
  return !graph().tensors[id].is_constant() &&
         (bound(id) == 0 || IsFloat(type(id)) || value(id).is_quantized()) &&
         (!value(id).is_quantized() || !value(id).quantization->per_channel());
}

TensorId Generator::Operand(TensorId x, const Shape& shape) {
  if (x == kNoTensor) return x;
  if (Chance(0.6)) {
    for (auto id = static_cast<TensorId>(graph().tensors.size()); id-- > 0;) {
      if (IsUsable(id) && type(id) == type(x) && this->shape(id) == shape &&
          value(id).is_quantized() == value(x).is_quantized() &&
          Chance(id == x ? 0.15 : 0.6)) {
        return id;
      }
    }
  }
  const Tensor like = value(x);
  return Chance(0.3) ? NewInput(like, shape) : Random(like, shape);
}

TensorId Generator::Broadcasting(TensorId x) {
  if (x == kNoTensor) return x;
  Shape to = shape(x);
  if (Chance(0.6)) {
    to = to.Slice(static_cast<int>(Between(0, to.rank())), to.rank());
    for (int64_t& dim : to.dims()) dim = Chance(0.25) ? 1 : dim;
  }
  if (Chance(0.08)) {
    // The result is larger than `x`, or has more axes.
    to = Shape(Dims(shape(x).rank() - to.rank() + Between(0, 1), 1)).Append(to);
    for (int64_t& dim : to.dims()) dim = dim == 1 && Chance(0.2) ? 2 : dim;
  }
  return Operand(x, to);
}

TensorId Generator::Cast(TensorId x, DataType to) {
  if (x == kNoTensor || type(x) == to) return x;
  return Op("Cast", {x, Scalar(DataType::kInt32, static_cast<int>(to))}, {},
            to);
}

TensorId Generator::WithRank(TensorId x, int rank) {
  const Shape from = shape(x);
  if (from.rank() == rank) return x;
  const int extra = from.rank() - rank;
  Shape to =
      extra > 0 ? Shape{from.Product(0, extra + 1)} : Shape(Dims(-extra, 1));
  return Reshape(x,
                 to.Append(from.Slice(extra > 0 ? extra + 1 : 0, from.rank())));
}

void Generator::Finish() {
  finished_ = graph();
  std::vector<bool> read(finished_.tensors.size());
  for (const Node& node : finished_.nodes) {
    for (const TensorId id : node.inputs) read[id] = true;
  }
  for (const Node& node : finished_.nodes) {
    for (const TensorId id : node.outputs) {
      if (Chance(read[id] ? 0.06 : 0.97)) finished_.outputs.push_back(id);
    }
  }
  // An input, a constant, or an output once more.
  if (finished_.outputs.empty() || Chance(0.05)) {
    finished_.outputs.push_back(
        static_cast<TensorId>(Between(0, std::ssize(finished_.tensors) - 1)));
  }
  if (Chance(0.6)) return;
  for (const TensorId id : finished_.inputs) {
    Shape& declared = finished_.tensors[id].shape;
    for (int64_t& dim : declared.dims()) dim = Chance(0.4) ? kDynamic : dim;
    if (Chance(0.03)) declared = Shape::UnknownRank();
  }
}

}  // namespace nnrt::random_graphs
