// What holds for every operator, derived from its signature.
#include <algorithm>
#include <cstring>
#include <set>
#include <string>
#include <vector>

#include "device/reference/evaluate.h"
#include "ops/extension_types.h"
#include "ops/registry.h"
#include "test/unittest/ops/op_tester.h"

namespace nnrt {

namespace {

using Indices = std::vector<uint32_t>;

constexpr int kMostOperands = 10;

// The least operation that a Builder accepts, for a test to spoil.
struct Call {
  explicit Call(const Signature& signature) : type(signature.type) {
    for (int i = 0; i < signature.inputs.size(); ++i) {
      // LayerNorm wants weights like the tail of x; Cast wants data.
      const bool tail = i > 0 && type == OH_NN_OPS_LAYER_NORM;
      inputs.push_back(Add(
          MakeConstant(DataType::kInt32, Shape(Dims(tail ? 3 : 4, 1)), {1})));
    }
    for (int i = 0; i < signature.outputs.size(); ++i) {
      outputs.push_back(Add({}));
    }
  }

  uint32_t Add(Tensor tensor) {
    tensors.push_back(std::move(tensor));
    return tensors.size() - 1;
  }
  Call With(Tensor param, int times = 1) const {
    Call call = *this;
    call.params.assign(times, call.Add(std::move(param)));
    return call;
  }
  absl::Status Build(OpBuilder& builder) const {
    return builder.Build(params, inputs, outputs, tensors);
  }
  absl::Status Build() const { return Build(*CreateBuilder(type)); }

  OpType type;
  std::vector<Tensor> tensors;
  Indices params;
  Indices inputs;
  Indices outputs;
};

Tensor Filled(const ParamSpec& param, const Shape& shape, double value) {
  Tensor tensor = MakeConstant(param.type, shape,
                               std::vector<double>(shape.NumElements(), value));
  tensor.role = param.roles[0];
  return tensor;
}

Shape ShapeFor(const ParamSpec& param) {
  Dims dims(param.rank == ParamSpec::kAny ? 1 : param.rank, 1);
  if (!dims.empty()) dims[0] = param.count == ParamSpec::kAny ? 4 : param.count;
  return Shape(dims);
}

Tensor Valid(const ParamSpec& param) {
  return Filled(param, ShapeFor(param), param.max_value == 0 ? 0 : 1);
}

template <typename Specs>
bool Allows(const Specs& specs, int count) {
  if (count > specs.size()) return specs.back().arity == Arity::kRepeated;
  return std::all_of(specs.begin() + count, specs.end(), [](const auto& spec) {
    return spec.arity == Arity::kOptional;
  });
}

// The C API turns such a status into OH_NN_INVALID_PARAMETER.
MATCHER_P(IsInvalid, text, "") {
  return absl::IsInvalidArgument(arg) && !PinnedReturnCode(arg) &&
         ExplainMatchResult(FailsWith(text), arg, result_listener);
}

class SignatureTest : public ::testing::TestWithParam<const Signature*> {
 protected:
  SignatureTest() {
    std::copy_if(signature_.params.begin(), signature_.params.end(),
                 std::back_inserter(params_),
                 [](const ParamSpec& param) { return !param.is_extension(); });
  }

  const Signature& signature_ = *GetParam();
  const Call call_{signature_};
  std::vector<ParamSpec> params_;
};

TEST_P(SignatureTest, BuildsOnceWithNoParameters) {
  const auto builder = CreateBuilder(signature_.type);
  EXPECT_EQ(&builder->signature(), &signature_);
  EXPECT_THAT(call_.Build(*builder), IsOk());
  EXPECT_EQ(PinnedReturnCode(call_.Build(*builder)), OH_NN_OPERATION_FORBIDDEN);
}

TEST_P(SignatureTest, CountsOperands) {
  for (int count = 0; count <= kMostOperands; ++count) {
    SCOPED_TRACE(count);
    Call call = call_;
    call.inputs.resize(count);
    if (signature_.Has(kCountsInputsLate) || Allows(signature_.inputs, count)) {
      EXPECT_THAT(call.Build(), IsOk());
    } else {
      EXPECT_THAT(call.Build(), IsInvalid("input"));
    }
    call = call_;
    call.outputs.resize(count, call.outputs[0]);
    if (Allows(signature_.outputs, count)) {
      EXPECT_THAT(call.Build(), IsOk());
    } else {
      EXPECT_THAT(call.Build(), IsInvalid("output"));
    }
  }
}

TEST_P(SignatureTest, RejectsIndicesOutOfRange) {
  for (Indices Call::*list : {&Call::params, &Call::inputs, &Call::outputs}) {
    for (const size_t index : {call_.tensors.size(), size_t{UINT32_MAX}}) {
      Call call = call_;
      (call.*list).resize(std::max<size_t>((call.*list).size(), 1));
      (call.*list).back() = index;
      EXPECT_THAT(call.Build(), IsInvalid("is out of range"));
    }
  }
}

TEST_P(SignatureTest, RejectsTheParametersOfOthers) {
  std::set<int> own;
  for (const ParamSpec& param : params_) {
    own.insert(param.roles.begin(), param.roles.end());
  }
  Tensor tensor = MakeConstant(DataType::kInt64, {}, {1});
  for (int role = OH_NN_TENSOR; role <= OH_NN_REDUCE_L2_COEFF; ++role) {
    if (own.contains(role)) continue;
    tensor.role = static_cast<OH_NN_TensorType>(role);
    EXPECT_THAT(call_.With(tensor).Build(), IsInvalid("parameter")) << role;
  }
}

TEST_P(SignatureTest, ChecksEachParameter) {
  const int most = static_cast<int>(params_.size());
  for (const ParamSpec& param : params_) {
    SCOPED_TRACE(param.name);
    const Tensor valid = Valid(param);
    EXPECT_THAT(call_.With(valid, most).Build(), IsOk());
    EXPECT_THAT(call_.With(valid, most + 1).Build(), IsInvalid("at most"));

    for (int type = 1; type < kDataTypeCount; ++type) {
      ParamSpec other = param;
      other.type = static_cast<DataType>(type);
      if (other.type == param.type) continue;
      EXPECT_THAT(call_.With(Valid(other)).Build(),
                  IsInvalid(absl::StrCat("expected ", Name(param.type),
                                         ", found ", Name(other.type))));
    }

    Tensor blank = valid;
    blank.data = {};
    EXPECT_THAT(call_.With(blank).Build(), IsInvalid("expected data"));
    blank.shape = {kDynamic};
    EXPECT_EQ(call_.With(blank).Build().ok(), param.skips_dynamic);

    Tensor deeper = valid;
    deeper.shape.dims().push_back(1);
    EXPECT_EQ(call_.With(deeper).Build().ok(), param.rank == ParamSpec::kAny);
    if (param.rank != 0) {
      Shape longer = valid.shape;
      longer[0] = 7;
      EXPECT_EQ(call_.With(Filled(param, longer, 0)).Build().ok(),
                param.count == ParamSpec::kAny);
    }

    if (param.max_value == ParamSpec::kAny) continue;
    for (int value = -1; value <= param.max_value + 1; ++value) {
      EXPECT_EQ(call_.With(Filled(param, valid.shape, value)).Build().ok(),
                value >= 0 && value <= param.max_value)
          << value;
    }
  }
}

// Two parameters bound to one field would pass every other test.
TEST_P(SignatureTest, EachParameterHasAFieldAndANameOfItsOwn) {
  const auto plain = CreateBuilder(signature_.type);
  for (const ParamSpec& changed : signature_.params) {
    if (changed.max_value == 0) continue;
    SCOPED_TRACE(changed.name);
    Attribute value;
    if (IsFloat(changed.type)) {
      value.floats = {0.375F};
    } else {
      value.ints = {plain->GetAttribute(changed) == Attribute{{1}} ? 0 : 1};
    }
    const auto builder = CreateBuilder(signature_.type);
    ASSERT_THAT(builder->SetAttribute(changed, value), IsOk());
    for (const ParamSpec& param : signature_.params) {
      const bool same = std::strcmp(param.name, changed.name) == 0;
      EXPECT_EQ(builder->GetAttribute(param),
                same ? value : plain->GetAttribute(param))
          << param.name;
    }
    EXPECT_EQ(IsStandard(*builder),
              signature_.type < kFirstExtensionOp && !changed.is_extension());
  }
}

TEST_P(SignatureTest, HasAReferenceKernel) {
  EXPECT_NE(reference::FindKernel({CreateBuilder(signature_.type)}), nullptr);
}

INSTANTIATE_TEST_SUITE_P(All, SignatureTest,
                         ::testing::ValuesIn(AllSignatures()),
                         [](const auto& test) { return test.param->name; });

TEST(RegistryTest, HasEachStandardOperatorOnceAndThenTheExtensions) {
  const auto signatures = AllSignatures();
  std::set<std::string> names;
  for (int i = 0; i < std::ssize(signatures); ++i) {
    EXPECT_TRUE(names.insert(signatures[i]->name).second)
        << signatures[i]->name;
    if (i < OH_NN_OPS_GATHER_ND) {
      EXPECT_EQ(signatures[i]->type, i + 1);
    } else {
      EXPECT_GT(signatures[i]->type,
                std::max(signatures[i - 1]->type, kFirstExtensionOp - 1));
    }
  }
  EXPECT_GE(signatures.size(), 108);
}

TEST(RegistryTest, KnowsNoOtherTypes) {
  for (const OpType type :
       {-1, 0, OH_NN_OPS_GATHER_ND + 1, kFirstExtensionOp - 1, INT32_MAX}) {
    EXPECT_EQ(CreateBuilder(type), nullptr) << type;
  }
}

}  // namespace

}  // namespace nnrt
