// Operators that work along axes: reductions, normalisations and rankings.
#include <algorithm>
#include <cmath>

#include "device/npu/openvino/algebra.h"
#include "device/npu/openvino/rule.h"

namespace nnrt::openvino {

namespace {

// `of_nothing` is the result where an axis is empty.
Value Reduce(const Op& op, const char* operation, const Value& x,
             double of_nothing) {
  const Dims listed = op[1].Ints();
  const bool to_end = op.Flag("reduce_to_end");
  const Dims axes = to_end && !listed.empty()
                        ? Sequence(Axis(listed[0], x.rank()), x.rank())
                        : Axes(listed, x.rank());
  Value y = axes.empty() ? x
                         : Make(operation, {x, List(axes)},
                                {{"keep_dims", op.Flag("keep_dims")}});
  if (x.size() == 0) {
    y = Broadcast(Scalar(x.type, Saturate(of_nothing, x.type)), y.dims);
  }

  constexpr float kLeastCoeff = 1e-5F;
  if (x.type == DataType::kBool || !to_end ||
      !(std::abs(op.Real("coeff")) > kLeastCoeff)) {
    return y;
  }
  return Affine(y, op.Real("coeff"));
}

Results ReduceSum(const Op& op) { return Reduce(op, "ReduceSum", op[0], 0); }
Results ReduceProd(const Op& op) { return Reduce(op, "ReduceProd", op[0], 1); }
Results ReduceMean(const Op& op) {
  return Reduce(op, "ReduceMean", op[0], NAN);
}
Results ReduceMax(const Op& op) {
  return Reduce(op, "ReduceMax", op[0], -INFINITY);
}
Results ReduceMin(const Op& op) {
  return Reduce(op, "ReduceMin", op[0], INFINITY);
}
Results ReduceL2(const Op& op) {
  return Reduce(op, "ReduceL2", Map("Abs", {op[0]}), 0);
}
Results All(const Op& op) {
  return Reduce(op, "ReduceLogicalAnd", IsNonZero(op[0]), 1);
}

Results Cumulate(const Op& op) {
  return Make(
      "CumSum",
      {op[0], Scalar(DataType::kInt64, Axis(op.Number(1), op[0].rank()))},
      {{"exclusive", op.Flag("exclusive")}, {"reverse", op.Flag("reverse")}});
}

Results Softmax(const Op& op) {
  return Make("Softmax", {op[0]},
              {{"axis", Axis(op.Int("axis"), op[0].rank())}});
}

Results LogSoftmax(const Op& op) {
  return Make("LogSoftmax", {op[0]},
              {{"axis", Axis(op.Int("axis"), op[0].rank())}});
}

// An input that has the shape of the axes of x from `first` to `end`.
Value Weights(const Op& op, size_t input, int first, int end) {
  return end == op[0].rank() ? op[input]
                             : AlongAxis(op[input], first, op[0].rank());
}

Value Rescale(const Op& op, const Value& x, int first, int end) {
  return Map("Add", {Map("Multiply", {x, Weights(op, 1, first, end)}),
                     Weights(op, 2, first, end)});
}

Value Standardize(const Op& op, const Value& x, int first) {
  return Make("MVN", {x, List(Sequence(first, x.rank()))},
              {{"eps", op.Real("epsilon")},
               {"normalize_variance", true},
               {"eps_mode", "INSIDE_SQRT"}});
}

Results LayerNorm(const Op& op) {
  const int first = Axis(op.Int("axis"), op[0].rank());
  return Rescale(op, Standardize(op, op[0], first), first, op[0].rank());
}

Results BatchNorm(const Op& op) {
  const int last = Axis(-1, op[0].rank());
  const Value deviation = Map(
      "Sqrt", {Affine(Weights(op, 4, last, last + 1), 1, op.Real("epsilon"))});
  const Value centred =
      Map("Subtract", {op[0], Weights(op, 3, last, last + 1)});
  const Value factors = Divide(Weights(op, 1, last, last + 1), deviation);
  return Map("Add", {Map("Multiply", {centred, factors}),
                     Weights(op, 2, last, last + 1)});
}

Results InstanceNorm(const Op& op) {
  const Value& x = op[0];
  const int last = x.rank() - 1;
  const bool is_nhwc =
      x.rank() == 4 && op.stored(0).format == OH_NN_FORMAT_NHWC;
  if (!is_nhwc && x.dims[1] == op[1].size()) {
    return Rescale(op, Standardize(op, x, 2), 1, 2);
  }
  Dims forth = Sequence(0, last);
  forth.insert(forth.begin() + 1, last);
  Dims back = Sequence(1, x.rank());
  back[0] = 0;
  back.push_back(1);
  return Rescale(op, Transpose(Standardize(op, Transpose(x, forth), 2), back),
                 last, last + 1);
}

Results L2Normalize(const Op& op) {
  constexpr double kLeastEpsilon = 1e-6;
  const Value& x = op[0];
  const Dims axes = op.Ints("axes").empty() ? Sequence(0, x.rank())
                                            : Axes(op.Ints("axes"), x.rank());
  const Value squares = Map("Multiply", {x, x});
  const Value sums = axes.empty() ? squares
                                  : Make("ReduceSum", {squares, List(axes)},
                                         {{"keep_dims", true}});
  return Divide(
      x, Map("Sqrt", {Map("Maximum", sums,
                          std::max(kLeastEpsilon, op.Real("epsilon")))}));
}

Results Lrn(const Op& op) {
  const Value& x = op[0];
  const bool is_nchw = x.rank() > 1 && op.stored(0).format == OH_NN_FORMAT_NCHW;
  const int axis = Axis(is_nchw ? 1 : -1, x.rank());
  const Value lines =
      Reshape(x, {CountOf(Part(x.dims, 0, axis)), x.dims[axis],
                  CountOf(Part(x.dims, axis + 1, x.rank())), 1});
  // OpenVINO divides alpha by the window's size.
  const int64_t size = 2 * std::min(op.Int("radius"), x.dims[axis]) + 1;
  return Reshape(Make("LRN", {lines, List({1})},
                      {{"alpha", op.Real("alpha") * static_cast<double>(size)},
                       {"beta", op.Real("beta")},
                       {"bias", op.Real("bias")},
                       {"size", size}}),
                 x.dims);
}

// The values, and then their indices.
Results Largest(const Value& x, int axis, int64_t count, bool sorted,
                DataType index_type, bool smallest = false) {
  const Value values =
      Make("TopK", {x, Scalar(DataType::kInt64, static_cast<double>(count))},
           {{"axis", axis},
            {"mode", smallest ? "min" : "max"},
            {"sort", sorted ? "value" : "index"},
            {"stable", true},
            {"index_element_type", OpenVinoName(index_type)}});
  return {values, values.Sibling(1)};
}

Results TopK(const Op& op) {
  const int axis = Axis(op.Int("axis"), op[0].rank());
  const DataType index_type = op.output(1).type;
  return Largest(op[0], axis, op.Number(1), op.Flag("sorted"), index_type,
                 op.Flag("smallest"));
}

Results ArgMax(const Op& op) {
  const int axis = Axis(op.Int("axis"), op[0].rank());
  const bool gives_values = op.Flag("out_max_value");
  return Largest(
      op[0], axis, op.Int("top_k"), true,
      gives_values ? DataType::kInt32 : op.output().type)[gives_values ? 0 : 1];
}

using enum Domain;

constexpr char kReduction[] = "keep_dims reduce_to_end coeff";

constexpr Rule kReductions[] = {
    {"All", kAny, "keep_dims", All, Known(1)},
    {"ArgMax", kReals, "axis keep_dims top_k out_max_value", ArgMax},
    {"BatchNorm", kReals, "epsilon", BatchNorm},
    {"Cumulate", kNumbers, "exclusive reverse", Cumulate, Known(1), kGrows},
    {"InstanceNorm", kReals, "epsilon", InstanceNorm},
    {"L2Normalize", kReals, "axes epsilon activation", L2Normalize},
    {"LRN", kReals, "radius bias alpha beta", Lrn},
    {"LayerNorm", kReals, "axis epsilon param_axis", LayerNorm},
    {"LogSoftmax", kReals, "axis", LogSoftmax},
    {"ReduceAll", kAny, kReduction, All, Known(1)},
    {"ReduceL2", kReals, kReduction, ReduceL2, Known(1)},
    {"ReduceMax", kReals, kReduction, ReduceMax, Known(1)},
    {"ReduceMean", kReals, kReduction, ReduceMean, Known(1)},
    {"ReduceMin", kReals, kReduction, ReduceMin, Known(1)},
    {"ReduceProd", kReals, kReduction, ReduceProd, Known(1)},
    {"ReduceSum", kReals, kReduction, ReduceSum, Known(1)},
    {"Softmax", kReals, "axis", Softmax},
    {"TopK", kReals, "sorted axis smallest allow_zero", TopK, Known(1)},
};

}  // namespace

Rules ReduceRules() { return kReductions; }

}  // namespace nnrt::openvino
