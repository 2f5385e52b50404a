// Feeds every operator seeded random operands and attributes. Most of them are
// nonsense, and must be refused by name; the rest must run.
#include <algorithm>
#include <random>
#include <vector>

#include "ops/registry.h"
#include "test/unittest/ops/op_tester.h"
#include "test/unittest/ops/special_values.h"

namespace nnrt {

namespace {

constexpr int kTrials = 400;
// A valid operation with a larger result is only inferred.
constexpr int64_t kMostElementsToRun = 1 << 16;

constexpr double kTame[] = {0, 1, 1, 1, 2, 2, 3, -1};
constexpr double kWild[] = {
    -0x1p63, -0x1p31, -17,    16,     64,
    0x1p24,  0x1p31,  0x1p32, 0x1p62, 0x1.fffffffffffffp62};
constexpr double kNonFinite[] = {-kInf, kInf, kNan};
constexpr int64_t kExtents[] = {0, 1, 1, 1, 2, 2, 2, 2, 3, 4};

class Generator {
 public:
  explicit Generator(const Signature& signature)
      : signature_(signature), random_(signature.type) {}

  OpTester Next() {
    OpTester op(signature_.type);
    const Shape common = AnyShape();
    std::vector<DataType> types;
    for (const InputSpec& spec : signature_.inputs) {
      const DataType type =
          spec.type_of < 0 ? TypeIn(spec.types) : types[spec.type_of];
      types.push_back(type);
      const Shape shape =
          types.size() == 1 || Below(3) == 0 ? common : ShapeNear(common);
      op.Constant(shape, Numbers(shape.NumElements(), type), type);
      MaybeQuantize(op, type);
    }
    for (const OutputSpec& spec : signature_.outputs) {
      const DataType type =
          spec.type_of < 0 ? TypeIn(spec.types) : types[spec.type_of];
      MaybeQuantize(op.Output(Shape::UnknownRank(), type), type);
    }
    for (const ParamSpec& param : signature_.params) {
      if (param.max_value != ParamSpec::kAny) {
        op.Attr(param.name, {static_cast<double>(Below(param.max_value + 1))});
      } else if (Below(2) == 0) {
        op.Attr(param.name,
                Numbers(param.count == ParamSpec::kAny ? Below(5) : param.count,
                        param.type));
      }
    }
    return op;
  }

 private:
  int Below(size_t bound) { return static_cast<int>(random_() % bound); }

  template <typename T, size_t kSize>
  T OneOf(const T (&choices)[kSize]) {
    return choices[Below(kSize)];
  }

  DataType TypeIn(TypeSet types) {
    if (types.Has(DataType::kFloat32) && Below(2) == 0) {
      return DataType::kFloat32;
    }
    for (;;) {
      const auto type = static_cast<DataType>(Below(kDataTypeCount));
      if (types.Has(type) ||
          (types.has_quantized() && type == DataType::kInt8)) {
        return type;
      }
    }
  }

  void MaybeQuantize(OpTester& op, DataType type) {
    if (SizeOf(type) != 1 || Below(4) == 0) return;
    op.Quantized(Below(4) == 0
                     ? Quantization{{1e-300, 1e300}, {INT32_MIN, INT32_MAX}}
                     : Quantization{{0.5}, {-1}});
  }

  Shape AnyShape() {
    Dims dims(Below(5));
    for (int64_t& dim : dims) dim = OneOf(kExtents);
    return Shape(dims);
  }

  // The shapes that weights, axes and the like tend to have.
  Shape ShapeNear(const Shape& x) {
    const Shape choices[] = {{},
                             {x.rank()},
                             {x.rank(), 2},
                             x.Slice(Below(x.rank() + 1), x.rank()),
                             AnyShape()};
    return OneOf(choices);
  }

  Values Numbers(int64_t count, DataType type) {
    const bool tame = Below(3) != 0;
    Values values(count);
    for (double& value : values) {
      value = tame || Below(2) == 0            ? OneOf(kTame)
              : IsFloat(type) && Below(2) == 0 ? OneOf(kNonFinite)
                                               : OneOf(kWild);
    }
    return values;
  }

  const Signature& signature_;
  std::mt19937 random_;
};

using WildValuesTest = ::testing::TestWithParam<const Signature*>;

TEST_P(WildValuesTest, AreRefusedByNameOrRun) {
  Generator generator(*GetParam());
  for (int trial = 0; trial < kTrials; ++trial) {
    SCOPED_TRACE(trial);
    const OpTester op = generator.Next();
    if (!op.Build().ok()) continue;
    OpTester::Outputs outputs = op.Infer();
    if (outputs.ok()) {
      const auto is_large = [](const Tensor& output) {
        return output.shape.NumElements() > kMostElementsToRun;
      };
      if (std::any_of(outputs->begin(), outputs->end(), is_large)) continue;
      outputs = op.Run();
    }
    if (!outputs.ok()) {
      ASSERT_THAT(outputs,
                  FailsWith(absl::StrCat(GetParam()->name, " (node 0): ")));
      continue;
    }
    for (const Tensor& output : *outputs) ASSERT_TRUE(output.shape.IsStatic());
  }
}

INSTANTIATE_TEST_SUITE_P(All, WildValuesTest,
                         ::testing::ValuesIn(AllSignatures()),
                         [](const auto& test) { return test.param->name; });

}  // namespace

}  // namespace nnrt
