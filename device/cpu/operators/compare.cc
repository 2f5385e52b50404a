// Comparisons, logic and integer arithmetic, which masks and indices are made
// with.
#include <functional>
#include <utility>

#include "device/cpu/operators/lowering.h"
#include "ops/elementwise/binary.h"

namespace nnrt::cpu {

namespace {

using RowKernel = void (*)(const void* a, int64_t a_step, const void* b,
                           int64_t b_step, void* y, int64_t count);

// Blocks of a fixed size, which the compiler turns into vectors.
template <typename T, typename Function>
void ZipRow(const void* left, int64_t a_step, const void* right, int64_t b_step,
            void* __restrict result, int64_t count) {
  constexpr int64_t kBlock = 16;
  const auto* a = static_cast<const T*>(left);
  const auto* b = static_cast<const T*>(right);
  auto* y = static_cast<decltype(Function()(*a, *b))*>(result);
  int64_t done = 0;
  const auto blocks = [&](const auto& first, const auto& second) {
    for (; done + kBlock <= count; done += kBlock) {
      for (int64_t i = 0; i < kBlock; ++i) {
        y[done + i] = Function()(first(done + i), second(done + i));
      }
    }
  };
  const auto each = [](const T* x) { return [x](int64_t i) { return x[i]; }; };
  const auto same = [](T x) { return [x](int64_t /*i*/) { return x; }; };
  if (a_step == 1 && b_step == 1) blocks(each(a), each(b));
  if (a_step == 1 && b_step == 0) blocks(each(a), same(*b));
  if (a_step == 0 && b_step == 1) blocks(same(*a), each(b));
  for (; done < count; ++done) {
    y[done] = Function()(a[done * a_step], b[done * b_step]);
  }
}

template <typename Predicate>
RowKernel Comparison(const OpView& op) {
  const DataType type = op.input(0).type;
  return op.output().type != DataType::kBool ? nullptr
         : type == DataType::kFloat32        ? ZipRow<float, Predicate>
         : type == DataType::kInt32          ? ZipRow<int32_t, Predicate>
         : type == DataType::kInt64          ? ZipRow<int64_t, Predicate>
                                             : nullptr;
}

template <typename Predicate>
RowKernel Connective(const OpView& op) {
  return op.input(0).type == DataType::kBool &&
                 op.output().type == DataType::kBool
             ? ZipRow<uint8_t, Predicate>
             : nullptr;
}

// Unsigned numbers wrap as the signed ones are meant to.
template <typename Function>
RowKernel Arithmetic(const OpView& op) {
  const DataType type = op.input(0).type;
  return op.output().type != type ||
                 AttrsOf<ArithmeticAttrs>(op.node()).activation != Fuse::kNone
             ? nullptr
         : type == DataType::kInt32 ? ZipRow<uint32_t, Function>
         : type == DataType::kInt64 ? ZipRow<uint64_t, Function>
                                    : nullptr;
}

template <RowKernel (*kKernelFor)(const OpView&)>
bool Lower(Planner& planner, const OpView& op) {
  const RowKernel kernel = kKernelFor(op);
  if (kernel == nullptr || op.input(1).type != op.input(0).type ||
      op.input(0).quantization != nullptr ||
      op.input(1).quantization != nullptr ||
      op.output().quantization != nullptr) {
    return false;
  }
  const Shape& shape = op.output().shape;
  Strided a = planner.Read(op.node().inputs[0]);
  Strided b = planner.Read(op.node().inputs[1]);
  Strided y = planner.Write(op.node().outputs[0]);
  a.strides = a.StridesAs(shape);
  b.strides = b.StridesAs(shape);
  Dims extents = shape.dims();
  Coalesce(extents, {&a.strides, &b.strides, &y.strides}, 2);
  planner.Emit(y.type == DataType::kBool ? "compare" : "whole numbers",
               [=, loop = MatrixLoop(extents)](const Frame& frame) {
                 loop.Run(
                     frame.workers, kMoveCost, [&](MatrixLoop::Piece piece) {
                       const auto at = [&](const Strided& value) {
                         return frame.Get<uint8_t>(
                             value.At(loop.Offset(piece, value.strides)));
                       };
                       for (; piece.rows.size() > 0; ++piece.rows.begin) {
                         kernel(at(a), a.strides.back(), at(b),
                                b.strides.back(), at(y), piece.columns.size());
                       }
                     });
                 return absl::OkStatus();
               });
  return true;
}

constexpr Lowering kLowerings[] = {
    {OH_NN_OPS_EQUAL, Lower<Comparison<std::equal_to<>>>},
    {OH_NN_OPS_NOT_EQUAL, Lower<Comparison<std::not_equal_to<>>>},
    {OH_NN_OPS_LESS, Lower<Comparison<std::less<>>>},
    {OH_NN_OPS_LESS_EQUAL, Lower<Comparison<std::less_equal<>>>},
    {OH_NN_OPS_GREATER, Lower<Comparison<std::greater<>>>},
    {OH_NN_OPS_GREATER_EQUAL, Lower<Comparison<std::greater_equal<>>>},
    {OH_NN_OPS_LOGICAL_AND, Lower<Connective<std::logical_and<>>>},
    {OH_NN_OPS_LOGICAL_OR, Lower<Connective<std::logical_or<>>>},
};

}  // namespace

bool LowerWholeNumbers(Planner& planner, const OpView& op) {
  switch (op.node().type()) {
    case OH_NN_OPS_ADD:
      return Lower<Arithmetic<std::plus<>>>(planner, op);
    case OH_NN_OPS_SUB:
      return Lower<Arithmetic<std::minus<>>>(planner, op);
    case OH_NN_OPS_MUL:
      return Lower<Arithmetic<std::multiplies<>>>(planner, op);
    default:
      return false;
  }
}

Lowerings CompareLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
