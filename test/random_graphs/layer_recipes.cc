// Layers, in floats, on quantised tensors, and as ONNX writes quantised ones.
#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include "test/random_graphs/generator.h"

namespace nnrt::random_graphs {

namespace {

// `depth` of them meet in each sum. They have their channels along `axis`.
TensorId Weights(Generator& g, TensorId x, const Shape& shape, int64_t depth,
                 int axis) {
  Tensor like = g.value(x);
  const bool quantized = like.is_quantized() ||
                         (like.type == DataType::kFloat32 && g.Chance(0.04));
  if (quantized) {
    like = {
        .type = g.OneOf({DataType::kInt8, DataType::kInt8, DataType::kUint8}),
        .quantization = std::make_shared<Quantization>()};
  }
  const TensorId weights =
      g.Random(like, shape, 2 / std::sqrt(std::max<int64_t>(depth, 1)));
  if (!quantized || shape[axis] == 0 || g.Chance(0.5)) {
    return g.MaybeFed(weights, 0.1);
  }
  like = g.value(weights);
  auto entries = std::make_shared<Quantization>();
  for (int64_t i = 0; i < shape[axis]; ++i) {
    entries->scales.push_back(like.quantization->scales[0] * g.Uniform(0.5, 1));
    entries->zero_points.push_back(like.quantization->zero_points[0]);
  }
  like.quantization = entries;
  return g.Constant(like, Elements(like.View()));
}

TensorId Bias(Generator& g, TensorId x, int64_t count) {
  return g.MaybeFed(g.value(x).is_quantized()
                        ? g.Integers(DataType::kInt32, {count}, -3000, 3000)
                        : g.Random(g.value(x), {count}),
                    0.05);
}

Settings Window(Generator& g) {
  const int64_t stride = g.OneOf({1, 1, 1, 2, 3});
  Settings settings = {{"strides", Dims{stride, g.Chance(0.8) ? stride : 1}}};
  if (g.Chance(0.15)) {
    settings.emplace_back("dilations", Dims{g.Between(1, 2), g.Between(1, 3)});
  }
  if (g.Chance(0.5)) {
    settings.emplace_back("pad_mode", g.OneOf({0, 0, 1}));
  } else {
    settings.emplace_back("pads", Dims{g.Between(0, 2), g.Between(0, 1),
                                       g.Between(0, 1), g.Between(0, 2)});
  }
  return settings;
}

Shape Kernel(Generator& g, int64_t filters, int64_t channels) {
  const int64_t size = g.OneOf({1, 1, 3, 3, 3, 2, channels > 8 ? 3 : 5});
  return {filters, size, g.Chance(0.85) ? size : g.Between(1, 4), channels};
}

TensorId Convolve(Generator& g, TensorId x, const char* op, const Shape& kernel,
                  Settings settings) {
  if (x == kNoTensor) return x;
  settings.emplace_back("activation", g.Activation());
  return g.Op(op,
              {x, Weights(g, x, kernel, kernel.Product(1, 4), 0),
               Bias(g, x, kernel[0])},
              settings);
}

// The result has the height and width of `x`.
TensorId ConvolveSame(Generator& g, TensorId x, int64_t filters, int64_t size) {
  if (x == kNoTensor || g.shape(x).back() > 100) return kNoTensor;
  return Convolve(g, x, "Conv2D", {filters, size, size, g.shape(x).back()},
                  {{"pad_mode", 0}});
}

TensorId Conv(Generator& g, TensorId x) {
  const int64_t channels = g.shape(x).back();
  if (channels > 100) return kNoTensor;
  if (g.Chance(0.15)) {
    const double edge = g.OneOf({1, 2});
    x = g.Op("Pad", {x, g.Constant({.type = DataType::kInt32, .shape = {4, 2}},
                                   {0, 0, edge, 1, 0, edge, 0, 0})});
  }
  if (g.Chance(0.3)) {
    const Shape kernel = Kernel(g, channels * g.OneOf({1, 1, 1, 2}), 1);
    return Convolve(g, x, "DepthwiseConv2DNative", kernel, Window(g));
  }
  int64_t groups = g.OneOf({1, 1, 1, 2, 3});
  if (channels % groups != 0) groups = 1;
  const int64_t filters = g.Chance(0.4) ? channels : g.Extent(33) * groups;
  const Shape kernel = Kernel(g, filters, channels / groups);
  Settings settings = Window(g);
  settings.emplace_back("groups", groups);
  return Convolve(g, x, g.Chance(0.15) ? "Conv2DTranspose" : "Conv2D", kernel,
                  settings);
}

// A convolution and the depthwise one that `cpu` may fuse it with.
TensorId SeparableConv(Generator& g, TensorId x) {
  const int64_t channels = g.Extent(33);
  x = ConvolveSame(g, x, channels, g.OneOf({1, 1, 2}));
  const Shape kernel = Kernel(g, channels, 1);
  return Convolve(g, x, "DepthwiseConv2DNative", kernel, Window(g));
}

// x + conv(x), whose result `cpu` may write over its operands.
TensorId Residual(Generator& g, TensorId x) {
  if (g.Chance(0.5)) x = g.Op("Transpose", {x, g.List({0, 2, 1, 3})});
  if (x == kNoTensor) return x;
  const int64_t channels = g.shape(x).back();
  const int64_t size = channels > 8 ? 1 : g.Between(1, 3);
  return g.Op("Add", {ConvolveSame(g, x, channels, size), x});
}

// Brings `x` to about the least size at which one of Winograd's two methods
// pays, since the reference's time grows with it.
TensorId WinogradConv(Generator& g, TensorId x) {
  if (g.shape(x)[0] != 1) return kNoTensor;
  const bool small_tiles = g.Chance(0.5);
  const int64_t side = small_tiles ? g.Between(7, 8) : g.Between(11, 13);
  const int64_t channels = (small_tiles ? 32 : 16) + g.Between(0, 1);
  x = g.Op("ResizeBilinear", {x}, {{"height", side}, {"width", side + 1}});
  x = ConvolveSame(g, x, channels, 1);
  return ConvolveSame(g, x, channels + g.Between(-1, 1), 3);
}

TensorId Pool(Generator& g, TensorId x) {
  Settings settings = Window(g);
  settings.insert(settings.end(),
                  {{"kernel", Dims{g.Between(1, 3), g.Between(1, 3)}},
                   {"round_mode", g.Between(0, 1)},
                   {"global", g.Chance(0.15)},
                   {"count_pads", g.Chance(0.2)},
                   {"activation", g.Activation()}});
  return g.Op(g.OneOf({"MaxPool", "AvgPool"}), {x}, settings);
}

TensorId Resize(Generator& g, TensorId x) {
  const Dims size = {g.Between(1, 12), g.Between(1, 12)};
  if (g.Chance(0.4)) {
    return g.Op("ResizeBilinear", {x},
                {{"height", size[0]},
                 {"width", size[1]},
                 {"coordinates", g.Between(0, 2)}});
  }
  const TensorId target =
      g.Chance(0.5) ? g.List(size)
                    : g.Constant({.type = DataType::kFloat32, .shape = {2}},
                                 {2, g.OneOf({2.0, 0.5, 1.5})});
  return g.Op("Resize", {x, target},
              {{"axes", g.OneOf({Dims{1, 2}, Dims{2, 3}})},
               {"mode", g.OneOf({0, 0, 1, 1, 2})},
               {"coordinates", g.Between(0, 5)},
               {"nearest", g.Between(0, 3)},
               {"antialias", g.Chance(0.1)}});
}

TensorId Product(Generator& g, TensorId x) {
  if (g.shape(x).rank() < 2) x = g.WithRank(x, 2);
  if (x == kNoTensor) return x;
  const Shape shape = g.shape(x);
  const bool transpose_a = g.Chance(0.15);
  const bool transpose_b = g.Chance(0.3);
  const int64_t depth = shape[shape.rank() - (transpose_a ? 2 : 1)];
  const int64_t columns = g.Chance(0.4) && depth < 70 ? depth : g.Extent(70);
  const Shape matrix =
      transpose_b ? Shape{columns, depth} : Shape{depth, columns};
  if (transpose_b && !transpose_a && g.Chance(0.6)) {
    TensorIds inputs = {x, Weights(g, x, matrix, depth, 0)};
    if (g.Chance(0.7)) inputs.push_back(Bias(g, x, columns));
    return g.Op("FullConnection", inputs, {{"activation", g.Activation()}});
  }
  const TensorId other =
      g.Chance(0.7)
          ? Weights(g, x, matrix, depth, transpose_b ? 0 : 1)
          : g.Operand(x, shape
                             .Slice(g.Chance(0.7) ? 0 : shape.rank() - 2,
                                    shape.rank() - 2)
                             .Append(matrix));
  return g.Op("MatMul", {x, other},
              {{"transpose_a", transpose_a},
               {"transpose_b", transpose_b},
               {"activation", g.Activation()}});
}

TensorId Attention(Generator& g, TensorId x) {
  const Shape shape = g.shape(x);
  const DataType type = g.type(x);
  const int64_t keys = g.Chance(0.5) ? shape[2] : g.Extent();
  const auto scaled = [&](TensorId id, double chance) {
    return g.Chance(chance)
               ? g.Op(g.OneOf({"Mul", "Mul", "Div"}),
                      {id, g.Scalar(type, g.OneOf({0.5, 2.0, -0.7}))})
               : id;
  };
  TensorId key =
      g.Operand(x, {shape[0], g.Chance(0.8) ? shape[1] : 1, keys, shape[3]});
  const bool transposed = g.Chance(0.5);
  if (transposed) key = g.Op("Transpose", {key, g.List({0, 1, 3, 2})});
  TensorId scores = scaled(g.Op("MatMul", {scaled(x, 0.3), scaled(key, 0.3)},
                                {{"transpose_b", !transposed}}),
                           0.6);
  if (g.Chance(0.4)) {
    const Shape of = {g.Chance(0.5) ? shape[2] : 1, keys};
    std::vector<double> mask(of.NumElements());
    for (double& entry : mask) {
      entry = g.Chance(0.3) ? -std::numeric_limits<double>::infinity() : 0;
    }
    scores =
        g.Op("Add",
             {scores,
              g.MaybeFed(g.Constant({.type = type, .shape = of}, mask), 0.5)});
  } else if (g.Chance(0.5)) {
    scores = g.Op("Add", {scores, g.Broadcasting(scores)});
  }
  TensorId weights = g.Op("Softmax", {scores});
  if (g.Chance(0.3)) {
    weights = g.Op("Where", {g.Op("NotEqual", {weights, weights}),
                             g.Scalar(type, 0), weights});
  }
  return g.Op("MatMul",
              {weights, g.Operand(x, {shape[0], shape[1], keys,
                                      g.Chance(0.5) ? shape[3] : g.Extent()})});
}

TensorId Norm(Generator& g, TensorId x) {
  const Shape shape = g.shape(x);
  if (shape.rank() < 2) return g.Op("Softmax", {x});
  const auto per_channel = [&] { return g.Random(g.value(x), {shape.back()}); };
  switch (g.Between(0, 8)) {
    case 0:
    case 1: {
      const int axis =
          shape.rank() - (shape.rank() > 2 && g.Chance(0.2) ? 2 : 1);
      const Shape tail = shape.Slice(axis, shape.rank());
      return g.Op("LayerNorm", {x, g.Operand(x, tail), g.Operand(x, tail)},
                  {{"axis", axis}, {"param_axis", axis}, {"epsilon", 1e-5}});
    }
    case 2:
      return g.Op("BatchNorm", {x, per_channel(), per_channel(), per_channel(),
                                g.Op("Abs", {per_channel()})});
    case 3: {
      const Shape channels = {g.Chance(0.5) ? shape[1] : shape.back()};
      return g.Op("InstanceNorm",
                  {x, g.Operand(x, channels), g.Operand(x, channels)},
                  {{"epsilon", 1e-5}});
    }
    case 4:
      return g.Op("L2Normalize", {x},
                  {{"axes", Dims{g.Axis(x)}}, {"activation", g.Activation()}});
    case 5:
      return g.Chance(0.5) ? g.Op("Scale", {x, per_channel(), per_channel()},
                                  {{"activation", g.Activation()}})
                           : g.Op("LRN", {x},
                                  {{"radius", 2},
                                   {"bias", 1},
                                   {"alpha", 0.1},
                                   {"beta", 0.75}});
    default:
      return g.Op(g.OneOf({"Softmax", "Softmax", "LogSoftmax"}), {x},
                  {{"axis", g.Chance(0.5) ? -1 : g.Axis(x)}});
  }
}

TensorId Recurrent(Generator& g, TensorId x) {
  const Shape shape = g.shape(x);
  if (shape[0] > 12) return kNoTensor;
  const int64_t ways = g.Between(1, 2);
  const int64_t hidden = g.Extent(33);
  const auto weights = [&](const Shape& of) {
    return g.MaybeFed(g.Random(g.value(x), of, 0.3), 0.05);
  };
  const auto state = [&] { return g.Operand(x, {ways, shape[1], hidden}); };
  TensorIds results;
  if (g.Chance(0.4)) {
    const TensorIds inputs = {x,
                              weights({ways, 4 * hidden, shape[2]}),
                              weights({ways, 4 * hidden, hidden}),
                              weights({ways, 8 * hidden}),
                              state(),
                              state()};
    results = g.Add(MakeNode("LSTM", {{"bidirectional", ways == 2}}), inputs,
                    std::vector<Tensor>(3));
  } else {
    const int64_t cell = g.Between(0, 2);
    const int64_t width = hidden * (cell == 0 ? 1 : cell + 2);
    const TensorId projected =
        g.Reshape(g.Op("MatMul", {x, weights({shape[2], ways * width})}),
                  {shape[0], shape[1], ways, width});
    TensorIds inputs = {projected, weights({ways, hidden, width}),
                        weights({ways, width}), state(), state()};
    if (g.Chance(0.3)) {
      inputs.push_back(
          g.Feed(g.Integers(DataType::kInt32, {shape[1]}, 0, shape[0])));
    }
    // Sigmoid is 0 and tanh is 1.
    Dims functions;
    for (int64_t i = 0; i < ways * (cell + 1); ++i) {
      functions.push_back(cell > 0 && i % (cell + 1) == 0 ? 0 : 1);
    }
    const Dims unused(functions.size());
    results =
        g.Add(MakeNode("Recurrence", {{"cell", cell},
                                      {"activations", functions},
                                      {"alphas", unused},
                                      {"betas", unused},
                                      {"reverse", ways == 1 && g.Chance(0.3)},
                                      {"linear_before_reset", g.Chance(0.5)}}),
              inputs, std::vector<Tensor>(3));
  }
  return results.empty() ? kNoTensor : results[g.OneOf({0, 0, 1})];
}

// QuantizeLinear and DequantizeLinear, with a scale that suits `x`.
TensorId Requantized(Generator& g, TensorId x, DataType type) {
  if (x == kNoTensor) return x;
  double low = 0;
  double high = 0.1;
  for (const double element : Elements(g.value(x).View())) {
    if (!std::isfinite(element)) continue;
    low = std::min(low, element);
    high = std::max(high, element);
  }
  const double step = (high - low) / 255;
  const TensorId scale = g.Scalar(DataType::kFloat32, step);
  const TensorId zero = g.Scalar(
      type, std::round(-low / step) - (type == DataType::kInt8 ? 128 : 0));
  return g.Op("DequantizeLinear",
              {g.Op("QuantizeLinear", {x, scale, zero}), scale, zero});
}

TensorId QdqGroups(Generator& g, TensorId x) {
  const DataType type = g.OneOf({DataType::kInt8, DataType::kUint8});
  const auto weights = [&](const Shape& shape, const Shape& scales,
                           int64_t depth) {
    const Shape of = g.Chance(0.5) ? scales : Shape();
    std::vector<double> steps(of.NumElements());
    for (double& step : steps) {
      step = g.Uniform(0.005, 0.015) / std::sqrt(depth + 1);
    }
    return g.Op("DequantizeLinear",
                {g.Integers(DataType::kInt8, shape, -128, 127),
                 g.Constant({.type = DataType::kFloat32, .shape = of}, steps),
                 g.Scalar(DataType::kInt8, g.OneOf({0, 0, 5}))});
  };
  const auto layer = [&](TensorId in) {
    const int64_t channels = g.shape(in).back();
    const int64_t filters = g.Extent(33);
    switch (g.Between(0, 5)) {
      case 0:
      case 1: {
        const bool depthwise = g.Chance(0.4);
        const Shape kernel =
            depthwise ? Kernel(g, channels, 1) : Kernel(g, filters, channels);
        const TensorIds inputs = {
            in, weights(kernel, {kernel[0], 1, 1, 1}, kernel.Product(1, 4)),
            Bias(g, in, kernel[0])};
        return g.Op(depthwise ? "DepthwiseConv2DNative" : "Conv2D", inputs,
                    Window(g));
      }
      case 2:
        return g.Op("MatMul",
                    {in, weights({channels, filters}, {filters}, channels)});
      case 3:
        return g.Op(g.OneOf({"Add", "Mul", "Sub"}),
                    {in, Requantized(g, g.Broadcasting(in), type)});
      case 4:
        return Pool(g, in);
      default:
        return g.Op(g.OneOf({"Sigmoid", "HSwish", "Tanh", "Relu6"}), {in});
    }
  };
  x = Requantized(g, x, type);
  for (int64_t count = g.Between(1, 2);
       count > 0 && x != kNoTensor && g.shape(x).back() < 100; --count) {
    TensorId y = layer(x);
    if (g.Chance(0.3)) y = g.Op(g.OneOf({"Relu", "Relu6"}), {y});
    if (g.Chance(0.2)) y = g.Op("Transpose", {y, g.List({0, 3, 1, 2})});
    x = Requantized(g, y, type);
  }
  return x;
}

// As ONNX Runtime's dynamic quantisation writes a layer.
TensorId IntegerProduct(Generator& g, TensorId x) {
  const int64_t depth = g.shape(x).back();
  const TensorIds quantized =
      g.Add(MakeNode("DynamicQuantizeLinear"), {x}, std::vector<Tensor>(3));
  if (quantized.empty() || depth > 100) return kNoTensor;
  const int64_t columns = g.Extent();
  const bool convolves = g.Chance(0.4);
  const TensorIds inputs = {
      quantized[0],
      g.Integers(DataType::kInt8,
                 convolves ? Kernel(g, columns, depth) : Shape{depth, columns},
                 -128, 127),
      quantized[2],
      g.Integers(DataType::kInt8, g.Chance(0.5) ? Shape() : Shape{columns}, 0,
                 g.OneOf({0, 9}))};
  const TensorId sums = convolves ? g.Op("ConvInteger", inputs, Window(g))
                                  : g.Op("MatMulInteger", inputs);
  const TensorId scale = g.Op(
      "Mul",
      {quantized[1],
       g.Random(g.value(x), g.Chance(0.5) ? Shape() : Shape{columns}, 0.005)});
  return g.Op("Mul", {g.Cast(sums, DataType::kFloat32), scale});
}

constexpr Recipe kRecipes[] = {{Conv, Recipe::kReal, 4, 20},
                               {SeparableConv, Recipe::kReal, 4, 3},
                               {Residual, Recipe::kReal, 4, 3},
                               {WinogradConv, Recipe::kReal, 4, 1},
                               {Pool, Recipe::kReal, 4, 5},
                               {Resize, Recipe::kReal, 4, 3},
                               {Product, Recipe::kAny, 0, 14},
                               {Attention, Recipe::kFloat, 4, 4},
                               {Norm, Recipe::kReal, 0, 8},
                               {Recurrent, Recipe::kFloat, 3, 2},
                               {QdqGroups, Recipe::kFloat32, 4, 3},
                               {IntegerProduct, Recipe::kFloat32, 4, 2}};

}  // namespace

absl::Span<const Recipe> LayerRecipes() { return kRecipes; }

}  // namespace nnrt::random_graphs
