// Comparisons and logic, which masks are made with.
#include <functional>
#include <utility>

#include "device/cpu/operators/lowering.h"

namespace nnrt::cpu {

namespace {

using RowTest = void (*)(const void* a, int64_t a_step, const void* b,
                         int64_t b_step, uint8_t* y, int64_t count);

// Blocks of a fixed size, which the compiler turns into vectors.
template <typename T, typename Predicate>
void TestRow(const void* left, int64_t a_step, const void* right,
             int64_t b_step, uint8_t* __restrict y, int64_t count) {
  constexpr int64_t kBlock = 16;
  const auto* a = static_cast<const T*>(left);
  const auto* b = static_cast<const T*>(right);
  int64_t done = 0;
  const auto blocks = [&](const auto& operand) {
    for (; done + kBlock <= count; done += kBlock) {
      for (int64_t i = 0; i < kBlock; ++i) {
        y[done + i] = Predicate()(a[done + i], operand(done + i));
      }
    }
  };
  if (a_step == 1 && b_step == 1) blocks([b](int64_t i) { return b[i]; });
  if (a_step == 1 && b_step == 0) blocks([x = *b](int64_t) { return x; });
  for (; done < count; ++done) {
    y[done] = Predicate()(a[done * a_step], b[done * b_step]);
  }
}

template <typename Predicate>
RowTest Comparison(DataType type) {
  return type == DataType::kFloat32 ? TestRow<float, Predicate>
         : type == DataType::kInt32 ? TestRow<int32_t, Predicate>
         : type == DataType::kInt64 ? TestRow<int64_t, Predicate>
                                    : nullptr;
}

template <typename Predicate>
RowTest Connective(DataType type) {
  return type == DataType::kBool ? TestRow<uint8_t, Predicate> : nullptr;
}

template <RowTest (*kTestFor)(DataType)>
bool Lower(Planner& planner, const OpView& op) {
  const RowTest test = kTestFor(op.input(0).type);
  if (test == nullptr || op.input(1).type != op.input(0).type ||
      op.input(0).quantization != nullptr ||
      op.input(1).quantization != nullptr ||
      op.output().type != DataType::kBool) {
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
  planner.Emit("compare", [=, loop = MatrixLoop(extents)](const Frame& frame) {
    loop.Run(frame.workers, kMoveCost, [&](MatrixLoop::Piece piece) {
      const auto at = [&](const Strided& value) {
        return frame.Get<uint8_t>(value.At(loop.Offset(piece, value.strides)));
      };
      for (; piece.rows.size() > 0; ++piece.rows.begin) {
        test(at(a), a.strides.back(), at(b), b.strides.back(), at(y),
             piece.columns.size());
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

Lowerings CompareLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
