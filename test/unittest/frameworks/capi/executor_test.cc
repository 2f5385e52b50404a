// Executors: queries, synchronous runs, and the calls of API level 9.
#include <cstring>
#include <limits>
#include <thread>

#include "test/unittest/frameworks/capi/allocations.h"
#include "test/unittest/frameworks/capi/mock_device.h"

namespace nnrt::app {

namespace {

using ::testing::DoDefault;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Return;

using ExecutorTest = MockDeviceTest;
using Sizes = std::vector<size_t>;

// `bytes` of memory, under a descriptor that says nothing of their number.
Tensor Room(size_t bytes) {
  return Tensor(OH_NNTensor_CreateWithSize(0, MakeDesc({-1}), bytes));
}

// The part of `pool` from `offset` to its end.
Tensor PartOf(const NN_Tensor* pool, size_t offset, const Floats& values) {
  int fd = -1;
  size_t size = 0;
  EXPECT_OK(OH_NNTensor_GetFd(pool, &fd));
  EXPECT_OK(OH_NNTensor_GetSize(pool, &size));
  Tensor part(OH_NNTensor_CreateWithFd(
      0, MakeDesc({static_cast<int32_t>(values.size())}), fd, size, offset));
  std::memcpy(OH_NNTensor_GetDataBuffer(part), values.data(),
              values.size() * sizeof(float));
  return part;
}

TEST_F(ExecutorTest, DescribesInputsAndOutputsAsDeclared) {
  const Model model = ModelWithTensors({{-1, -1}});
  const Desc declared = MakeDesc({-1, 3});
  EXPECT_OK(OH_NNTensorDesc_SetName(declared, "image"));
  EXPECT_OK(OH_NNTensorDesc_SetFormat(declared, OH_NN_FORMAT_NCHW));
  EXPECT_OK(OH_NNModel_AddTensorToModel(model, declared));
  EXPECT_OK(AddOperation(model, OH_NN_OPS_ADD, {1, 1}, {0}));
  Finish(model, {1, 1}, {0});
  const Executor executor = MakeExecutor(model);
  size_t count = 0;
  EXPECT_OK(OH_NNExecutor_GetInputCount(executor, &count));
  EXPECT_EQ(count, 2);
  EXPECT_OK(OH_NNExecutor_GetOutputCount(executor, &count));
  EXPECT_EQ(count, 1);
  const Desc input(OH_NNExecutor_CreateInputTensorDesc(executor, 0));
  const char* name = nullptr;
  OH_NN_Format format{};
  EXPECT_OK(OH_NNTensorDesc_GetName(input, &name));
  EXPECT_OK(OH_NNTensorDesc_GetFormat(input, &format));
  EXPECT_STREQ(name, "image");
  EXPECT_EQ(format, OH_NN_FORMAT_NCHW);
  EXPECT_THAT(ShapeOf(input), ElementsAre(-1, 3));
  EXPECT_THAT(OutputShape(executor), ElementsAre(-1, -1));

  EXPECT_EQ(OH_NNExecutor_CreateInputTensorDesc(executor, 2), nullptr);
  EXPECT_EQ(OH_NNExecutor_CreateOutputTensorDesc(executor, 1), nullptr);
  int32_t* shape = nullptr;
  uint32_t rank = 0;
  EXPECT_INVALID(OH_NNExecutor_GetOutputShape(executor, 1, &shape, &rank));
  EXPECT_OK(OH_NNExecutor_GetOutputShape(executor, 0, &shape, &rank));
  EXPECT_INVALID(OH_NNExecutor_GetOutputShape(executor, 0, &shape, &rank));
}

TEST_F(ExecutorTest, RangesFollowTheGraphUnlessTheDeviceHasItsOwn) {
  const Executor executor = MakeExecutor(SumModel({-1, 3}));
  size_t* min = nullptr;
  size_t* max = nullptr;
  size_t rank = 0;
  for (const size_t input : {0, 1}) {
    EXPECT_OK(
        OH_NNExecutor_GetInputDimRange(executor, input, &min, &max, &rank));
    EXPECT_THAT(Sizes(min, min + rank), ElementsAre(0, 3));
    EXPECT_THAT(Sizes(max, max + rank),
                ElementsAre(std::numeric_limits<int32_t>::max(), 3));
  }
  EXPECT_INVALID(
      OH_NNExecutor_GetInputDimRange(executor, 2, &min, &max, &rank));

  EXPECT_CALL(device(), InputRanges)
      .WillOnce(Return(std::vector<DimRange>{{{2}, {4}}}))
      .WillOnce(Return(std::vector<DimRange>{{{2}, {4, 4}}}))
      .WillOnce(Return(InvalidError("none")));
  const Executor ranged = MakeExecutor(PlusModel(1, {-1}));
  EXPECT_OK(OH_NNExecutor_GetInputDimRange(ranged, 0, &min, &max, &rank));
  EXPECT_THAT((Sizes{*min, *max, rank}), ElementsAre(2, 4, 1));
  for (const int32_t length : {1, 2, 4, 5}) {
    EXPECT_EQ(
        RunSync(ranged, {MakeTensor({length})}, {Room(64)}),
        length == 2 || length == 4 ? OH_NN_SUCCESS : OH_NN_INVALID_PARAMETER);
  }
  EXPECT_INVALID(OH_NNExecutor_GetInputDimRange(MakeExecutor(PlusModel(1)), 0,
                                                &min, &max, &rank));
  EXPECT_FORBIDDEN(OH_NNExecutor_GetInputDimRange(MakeExecutor(PlusModel(1)), 0,
                                                  &min, &max, &rank));
}

TEST_F(ExecutorTest, RefusesWrongTensorsBeforeTheDeviceSeesThem) {
  const Executor executor = MakeExecutor(SumModel({2}));
  const Tensor good = MakeTensor({2});
  const Tensor integers(OH_NNTensor_Create(0, MakeDesc({2}, OH_NN_INT32)));
  EXPECT_CALL(device(), Run).Times(0);
  for (const size_t count : {0, 3, 201}) {
    const std::vector<NN_Tensor*> many(count, good);
    EXPECT_INVALID(RunSync(executor, many, {good}));
    EXPECT_INVALID(RunSync(executor, {good, good}, many));
  }
  EXPECT_EQ(RunSync(executor, {good, nullptr}, {good}), OH_NN_NULL_PTR);
  EXPECT_INVALID(RunSync(executor, {good, good}, {nullptr}));
  EXPECT_INVALID(RunSync(executor, {good, Room(8)}, {good}));
  EXPECT_INVALID(RunSync(executor, {good, MakeTensor({3})}, {good}));
  EXPECT_ERROR_TEXT("input 1 \"t1\": expected FLOAT32 [2], found FLOAT32 [3]");
  EXPECT_EQ(RunSync(executor, {good, MakeTensor({2, 1})}, {good}),
            OH_NN_UNAVAILABLE_DEVICE);
  EXPECT_EQ(RunSync(executor, {good, integers}, {good}),
            OH_NN_UNAVAILABLE_DEVICE);
  EXPECT_EQ(RunSync(executor, {good, good}, {integers}),
            OH_NN_UNAVAILABLE_DEVICE);
  const Tensor grown = MakeTensor({1});
  const int32_t two = 2;
  EXPECT_OK(
      OH_NNTensorDesc_SetShape(OH_NNTensor_GetTensorDesc(grown), &two, 1));
  EXPECT_EQ(RunSync(executor, {good, grown}, {good}), OH_NN_FAILED);
  EXPECT_EQ(RunSync(executor, {good, good}, {grown}), OH_NN_FAILED);
}

TEST_F(ExecutorTest, DeviceFailuresHaveTheirCodesAndPass) {
  const Executor executor = MakeExecutor(PlusModel(1));
  const Tensor tensor = MakeTensor({2});
  EXPECT_CALL(device(), Run)
      .WillOnce(Return(absl::OkStatus()))  // With no result.
      .WillOnce(Return(InvalidError("bad index")))
      .WillOnce(Return(absl::ResourceExhaustedError("full")))
      .WillOnce(Return(WithReturnCode(InvalidError("own"), OH_NN_UNSUPPORTED)))
      .WillOnce(DoDefault());
  for (const OH_NN_ReturnCode code :
       {OH_NN_UNAVAILABLE_DEVICE, OH_NN_UNAVAILABLE_DEVICE, OH_NN_MEMORY_ERROR,
        OH_NN_UNSUPPORTED, OH_NN_SUCCESS}) {
    EXPECT_EQ(RunSync(executor, {tensor}, {tensor}), code);
  }
  EXPECT_THAT(ValuesOf(tensor), ElementsAre(1, 1));
}

TEST_F(ExecutorTest, ResultShapeGoesToTheTensorAndThisExecutorOnly) {
  const Compilation compilation(OH_NNCompilation_Construct(PlusModel(1, {-1})));
  const Executor executor = MakeExecutor(compilation);
  const Tensor result = MakeTensor({2, 2});
  EXPECT_OK(RunSync(executor, {MakeTensor({3}, {1, 2, 3})}, {result}));
  EXPECT_THAT(ValuesOf(result), ElementsAre(2, 3, 4));
  EXPECT_THAT(ShapeOf(Desc(OH_NNExecutor_CreateOutputTensorDesc(executor, 0))),
              ElementsAre(3));
  EXPECT_THAT(OutputShape(Executor(OH_NNExecutor_Construct(compilation))),
              ElementsAre(-1));
  const Tensor empty(OH_NNTensor_CreateWithSize(0, MakeDesc({0}), 1));
  EXPECT_OK(RunSync(executor, {empty}, {result}));
  EXPECT_THAT(ShapeOf(OH_NNTensor_GetTensorDesc(result)), ElementsAre(0));
}

TEST_F(ExecutorTest, OutputThatIsTooSmallReportsTheShapeItNeeds) {
  const Executor executor = MakeExecutor(PlusModel(1, {-1}));
  const Tensor result = MakeTensor({2});
  EXPECT_INVALID(RunSync(executor, {MakeTensor({5})}, {result}));
  EXPECT_ERROR_TEXT("FLOAT32 [5] needs 20 bytes, and there is room for 8");
  EXPECT_THAT(OutputShape(executor), ElementsAre(5));
  EXPECT_THAT(ValuesOf(result), ElementsAre(0, 0));
}

TEST_F(ExecutorTest, OnlyTheDeviceJudgesWhetherAResultFits) {
  EXPECT_CALL(device(), Run).WillOnce([](auto&, auto, auto outputs, auto&) {
    return outputs[0].Claim({DataType::kInt8, {2, 2, 2, 2}});
  });
  const Executor executor = MakeExecutor(PlusModel(1));
  EXPECT_OK(RunSync(executor, {MakeTensor({2})}, {Room(16)}));
  EXPECT_THAT(OutputShape(executor), ElementsAre(2, 2, 2, 2));
}

TEST_F(ExecutorTest, ScalarsRun) {
  const Executor executor = MakeExecutor(PlusModel(1, {}));
  const Desc desc(OH_NNExecutor_CreateInputTensorDesc(executor, 0));
  EXPECT_THAT(ShapeOf(desc), IsEmpty());
  const Tensor scalar(OH_NNTensor_Create(0, desc));
  EXPECT_OK(RunSync(executor, {scalar}, {scalar}));
  EXPECT_THAT(ValuesOf(scalar), ElementsAre(1));
  EXPECT_THAT(Apply(executor, {4}), ElementsAre(5));
  EXPECT_THAT(OutputShape(executor), IsEmpty());
}

TEST_F(ExecutorTest, DeviceSeesOnlyAlignedAndSeparateMemory) {
  // It writes before it reads, so an input that overlaps the output is lost.
  EXPECT_CALL(device(), Run)
      .WillRepeatedly(
          [](Execution& real, auto inputs, auto outputs, auto& stop) {
            NNRT_RETURN_IF_ERROR(outputs[0].Claim(inputs[0]));
            std::memset(outputs[0].view().data, 0, inputs[0].bytes());
            for (const void* data : {inputs[0].data, outputs[0].view().data}) {
              EXPECT_EQ(reinterpret_cast<uintptr_t>(data) % sizeof(float), 0);
            }
            return real.Run(inputs, outputs, stop);
          });
  const Executor executor = MakeExecutor(PlusModel(1));
  const Tensor pool = Room(64);
  for (const size_t from : {0, 1, 4, 8, 22}) {
    for (const size_t to : {0, 3, 4, 8}) {
      const Tensor result = PartOf(pool, to, {0, 0});
      EXPECT_OK(RunSync(executor, {PartOf(pool, from, {5, 6})}, {result}));
      EXPECT_THAT(ValuesOf(result), ElementsAre(6, 7)) << from << " to " << to;
    }
  }
}

TEST_F(ExecutorTest, OutputsMayShareAPoolButNotBytes) {
  const Model model = ModelWithTensors({{2}, {2}, {2}});
  EXPECT_OK(AddOperation(model, OH_NN_OPS_ADD, {0, 0}, {1}));
  EXPECT_OK(AddOperation(model, OH_NN_OPS_MUL, {0, 0}, {2}));
  Finish(model, {0}, {1, 2});
  const Executor executor = MakeExecutor(model);
  const Tensor pool = Room(64);
  const Tensor input = MakeTensor({2}, {3, 4});
  const Tensor sum = PartOf(pool, 8, {0, 0});
  const Tensor product = PartOf(pool, 0, {0, 0});
  EXPECT_INVALID(RunSync(executor, {input}, {sum, sum}));
  EXPECT_ERROR_TEXT("overlap");
  EXPECT_INVALID(RunSync(executor, {input}, {sum, PartOf(pool, 4, {0, 0})}));
  EXPECT_OK(RunSync(executor, {input}, {sum, product}));
  EXPECT_THAT(ValuesOf(sum), ElementsAre(6, 8));
  EXPECT_THAT(ValuesOf(product), ElementsAre(9, 16));
}

TEST_F(ExecutorTest, InputIsSafeFromAnyOfManyOutputsInTwoPools) {
  constexpr uint32_t kOutputs = 6;
  const Model model = ModelWithTensors(std::vector(kOutputs + 1, Ints{2}));
  for (uint32_t i = 1; i <= kOutputs; ++i) {
    EXPECT_OK(AddOperation(model, OH_NN_OPS_NEG, {0}, {i}));
  }
  Finish(model, {0}, {1, 2, 3, 4, 5, 6});
  EXPECT_CALL(device(), Run)
      .WillRepeatedly(
          [](Execution& real, auto inputs, auto outputs, auto& stop) {
            for (OutputBuffer& output : outputs) {
              NNRT_RETURN_IF_ERROR(output.Claim(inputs[0]));
              std::memset(output.view().data, 0, inputs[0].bytes());
            }
            return real.Run(inputs, outputs, stop);
          });
  const Executor executor = MakeExecutor(model);
  const Tensor pools[] = {Room(48), Room(48)};
  std::vector<Tensor> outputs;
  for (const size_t offset : {32, 8, 16}) {
    for (const Tensor& pool : pools) {
      outputs.push_back(PartOf(pool, offset, {0, 0}));
    }
  }
  for (const Tensor& pool : pools) {
    for (size_t from = 0; from <= 40; from += 4) {
      EXPECT_OK(RunSync(executor, {PartOf(pool, from, {5, 6})},
                        {outputs.begin(), outputs.end()}));
      for (const Tensor& output : outputs) {
        EXPECT_THAT(ValuesOf(output), ElementsAre(-5, -6)) << from;
      }
    }
  }
}

// Copies its input. A mocked Run would itself allocate.
class CopyModel final : public PreparedModel, public Execution {
 public:
  absl::StatusOr<std::unique_ptr<Execution>> CreateExecution() const override {
    return std::make_unique<CopyModel>();
  }
  absl::Status Run(MockDevice::Inputs inputs, MockDevice::Outputs outputs,
                   const StopToken& /*stop*/) override {
    return outputs[0].CopyFrom(inputs[0]);
  }
};

void ExpectRepeatedRunAllocatesNothing() {
  const Executor executor = MakeExecutor(PlusModel(0, {-1, 2, 1, 1}));
  const Tensor input = MakeTensor({1, 2, 1, 1});
  const Tensor other = Room(8);
  for (NN_Tensor* output : {other.get(), input.get()}) {
    NN_Tensor* inputs[] = {input};
    EXPECT_OK(OH_NNExecutor_RunSync(executor, inputs, 1, &output, 1));
    const int64_t before = AllocationCount();
    const OH_NN_ReturnCode code =
        OH_NNExecutor_RunSync(executor, inputs, 1, &output, 1);
    EXPECT_EQ(AllocationCount(), before);
    EXPECT_OK(code);
  }
}

TEST_F(ExecutorTest, RepeatedRunAllocatesNothing) {
  EXPECT_CALL(device(), Prepare)
      .WillOnce(Return(std::make_unique<CopyModel>()));
  ExpectRepeatedRunAllocatesNothing();
}

TEST(DefaultDeviceTest, RepeatedRunAllocatesNothing) {
  ExpectRepeatedRunAllocatesNothing();
}

class LegacyExecutorTest : public MockDeviceTest {
 protected:
  OH_NN_ReturnCode SetInput(OH_NNExecutor* executor, uint32_t index,
                            const Floats& values) const {
    const auto length = static_cast<int32_t>(values.size());
    const OH_NN_Tensor tensor = {OH_NN_FLOAT32, 1, &length};
    return OH_NNExecutor_SetInput(executor, index, &tensor, values.data(),
                                  length * sizeof(float));
  }

  const Executor executor_ = MakeExecutor(SumModel({2}));
  const int32_t two_ = 2;
  const OH_NN_Tensor pair_ = {OH_NN_FLOAT32, 1, &two_};
  float result_[3] = {};
};

TEST_F(LegacyExecutorTest, BindingsAreNeededAndSurviveRunsAndRefusals) {
  EXPECT_OK(SetInput(executor_, 0, {1, 2}));
  EXPECT_INVALID(OH_NNExecutor_Run(executor_));
  EXPECT_ERROR_TEXT("input 1 \"t1\": it is not bound");
  EXPECT_OK(SetInput(executor_, 1, {10, 20}));
  EXPECT_INVALID(OH_NNExecutor_Run(executor_));
  EXPECT_OK(OH_NNExecutor_SetOutput(executor_, 0, result_, sizeof result_));
  EXPECT_OK(OH_NNExecutor_Run(executor_));
  EXPECT_THAT(result_, ElementsAre(11, 22, 0));

  EXPECT_OK(SetInput(executor_, 0, {3, 4}));
  EXPECT_INVALID(SetInput(executor_, 1, {7, 7, 7}));
  EXPECT_INVALID(OH_NNExecutor_SetOutput(executor_, 0, result_ + 2, 4));
  const Tensor other = MakeTensor({2});
  EXPECT_OK(RunSync(executor_, {other, other}, {other}));
  EXPECT_OK(OH_NNExecutor_Run(executor_));
  EXPECT_THAT(result_, ElementsAre(13, 24, 0));
}

TEST_F(LegacyExecutorTest, InputMustMatchTheModel) {
  const auto set = [&](OH_NN_Tensor tensor, uint32_t index = 0,
                       size_t length = 12) {
    return OH_NNExecutor_SetInput(executor_, index, &tensor, result_, length);
  };
  const int32_t dims[] = {2, 1, -1};
  EXPECT_OK(set(pair_));
  EXPECT_INVALID(set(pair_, 2));
  EXPECT_INVALID(set(pair_, 0, 7));
  EXPECT_INVALID(set({OH_NN_INT32, 1, dims}));
  EXPECT_INVALID(set({OH_NN_FLOAT32, 2, dims}));
  EXPECT_INVALID(set({OH_NN_FLOAT32, 1, dims + 2}));
  EXPECT_INVALID(
      set({OH_NN_FLOAT32, 1, dims, nullptr, OH_NN_ADD_ACTIVATIONTYPE}));
  EXPECT_INVALID(OH_NNExecutor_SetOutput(executor_, 1, result_, 8));
}

TEST_F(LegacyExecutorTest, RangesBindInputsHoweverManyTheDeviceGives) {
  EXPECT_CALL(device(), InputRanges)
      .WillOnce(Return(std::vector<DimRange>(2, {{1}, {2}})))
      .WillOnce(Return(InvalidError("gone")));
  const Executor executor = MakeExecutor(PlusModel(1, {-1}));
  EXPECT_INVALID(SetInput(executor, 0, {1, 2, 3}));
  EXPECT_OK(SetInput(executor, 0, {1, 2}));
  EXPECT_OK(OH_NNExecutor_SetOutput(executor, 0, result_, 8));
  EXPECT_OK(OH_NNExecutor_Run(executor));
  EXPECT_INVALID(RunSync(executor, {MakeTensor({2})}, {Room(8)}));
  EXPECT_EQ(SetInput(MakeExecutor(PlusModel(1)), 0, {1, 2}),
            OH_NN_UNAVAILABLE_DEVICE);
}

TEST_F(LegacyExecutorTest, SetOutputAllocatesAtOnceUnlessItHasEnough) {
  EXPECT_CALL(device(), Allocate(8));
  EXPECT_CALL(device(), Allocate(12)).WillOnce(Return(InvalidError("no")));
  EXPECT_OK(OH_NNExecutor_SetOutput(executor_, 0, result_, 8));
  EXPECT_OK(OH_NNExecutor_SetOutput(executor_, 0, result_, 8));
  EXPECT_EQ(OH_NNExecutor_SetOutput(executor_, 0, result_, 12),
            OH_NN_MEMORY_ERROR);
}

TEST_F(LegacyExecutorTest, DynamicOutputIsCheckedByEachRun) {
  const Executor executor = MakeExecutor(PlusModel(1, {-1}));
  EXPECT_OK(SetInput(executor, 0, {1, 2, 3}));
  EXPECT_OK(OH_NNExecutor_SetOutput(executor, 0, result_, 12));
  EXPECT_OK(OH_NNExecutor_Run(executor));
  EXPECT_OK(OH_NNExecutor_SetOutput(executor, 0, result_, 4));
  EXPECT_INVALID(OH_NNExecutor_Run(executor));
  EXPECT_OK(SetInput(executor, 0, {8}));
  EXPECT_OK(OH_NNExecutor_Run(executor));
  EXPECT_THAT(result_, ElementsAre(9, 3, 4));
  EXPECT_THAT(OutputShape(executor), ElementsAre(1));
}

TEST_F(LegacyExecutorTest, MemoryMixesWithCopiesAndMayBeFilledLate) {
  OH_NN_Memory* input = OH_NNExecutor_AllocateInputMemory(executor_, 0, 8);
  OH_NN_Memory* output = OH_NNExecutor_AllocateOutputMemory(executor_, 0, 8);
  EXPECT_OK(OH_NNExecutor_SetOutput(executor_, 0, result_, 8));
  EXPECT_OK(OH_NNExecutor_SetOutputWithMemory(executor_, 0, output));
  EXPECT_OK(OH_NNExecutor_SetInputWithMemory(executor_, 0, &pair_, input));
  EXPECT_OK(SetInput(executor_, 1, {10, 20}));
  static_cast<float*>(input->data)[1] = 2;
  EXPECT_OK(OH_NNExecutor_Run(executor_));
  EXPECT_EQ(static_cast<float*>(output->data)[1], 22);
  EXPECT_THAT(result_, ElementsAre(0, 0, 0));

  OH_NNExecutor_DestroyInputMemory(executor_, 0, &input);
  EXPECT_EQ(input, nullptr);
  EXPECT_INVALID(OH_NNExecutor_Run(executor_));
  const OH_NN_Memory foreign = {result_, 8};
  EXPECT_OK(OH_NNExecutor_SetInputWithMemory(executor_, 0, &pair_, &foreign));
  EXPECT_INVALID(OH_NNExecutor_Run(executor_));
  OH_NNExecutor_DestroyOutputMemory(executor_, 0, &output);
  EXPECT_EQ(output, nullptr);
}

TEST_F(LegacyExecutorTest, MemoryBelongsToItsExecutorIndexAndDirection) {
  for (const size_t length : {size_t{0}, (size_t{1} << 30) + 1}) {
    EXPECT_EQ(OH_NNExecutor_AllocateInputMemory(executor_, 0, length), nullptr);
  }
  EXPECT_EQ(OH_NNExecutor_AllocateInputMemory(executor_, 2, 8), nullptr);
  EXPECT_EQ(OH_NNExecutor_AllocateOutputMemory(executor_, 1, 8), nullptr);
  OH_NN_Memory* memories[] = {
      OH_NNExecutor_AllocateInputMemory(executor_, 0, 1),
      OH_NNExecutor_AllocateInputMemory(executor_, 0, 7)};
  for (OH_NN_Memory*& memory : memories) {
    EXPECT_INVALID(
        OH_NNExecutor_SetInputWithMemory(executor_, 0, &pair_, memory));
    EXPECT_INVALID(OH_NNExecutor_SetOutputWithMemory(executor_, 0, memory));
    OH_NNExecutor_DestroyInputMemory(nullptr, 0, &memory);
    OH_NNExecutor_DestroyInputMemory(executor_, 1, &memory);
    OH_NNExecutor_DestroyOutputMemory(executor_, 0, &memory);
    OH_NNExecutor_DestroyInputMemory(MakeExecutor(SumModel()), 0, &memory);
    EXPECT_NE(memory, nullptr);
    OH_NNExecutor_DestroyInputMemory(executor_, 0, &memory);
    EXPECT_EQ(memory, nullptr);
  }
}

TEST_F(LegacyExecutorTest, TwoThreadsAllocateOnOneExecutor) {
  const auto churn = [&](uint32_t index) {
    for (int i = 0; i < 200; ++i) {
      OH_NN_Memory* memory =
          OH_NNExecutor_AllocateInputMemory(executor_, index, 8);
      EXPECT_NE(memory, nullptr);
      OH_NNExecutor_DestroyInputMemory(executor_, index, &memory);
      EXPECT_EQ(memory, nullptr);
    }
  };
  const std::jthread first(churn, 0);
  const std::jthread second(churn, 1);
}

}  // namespace
}  // namespace nnrt::app
