// What holds for every function: NULL arguments, exceptions, errors and the
// log.
#include <functional>
#include <stdexcept>
#include <thread>
#include <tuple>

#include "frameworks/runtime/devices.h"
#include "test/unittest/frameworks/capi/allocations.h"
#include "test/unittest/frameworks/capi/mock_device.h"

namespace nnrt::app {

namespace {

using ::testing::ElementsAre;

using BoundaryTest = MockDeviceTest;

// Calls `function` once per pointer among `args`, with that one NULL.
template <typename Result, typename... Params>
void ExpectRefusesEachNull(Result (*function)(Params...),
                           std::type_identity_t<Params>... args) {
  const auto refuses = [&]<size_t kIndex>(std::tuple<Params...> changed) {
    auto& argument = std::get<kIndex>(changed);
    if constexpr (std::is_pointer_v<
                      std::remove_reference_t<decltype(argument)>>) {
      argument = nullptr;
      const Result result = std::apply(function, changed);
      if constexpr (std::is_pointer_v<Result>) {
        EXPECT_TRUE(result == nullptr) << "argument " << kIndex;
      } else {
        EXPECT_INVALID(result) << "argument " << kIndex;
      }
      EXPECT_ERROR_TEXT("' is NULL");
    }
  };
  [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    (refuses.template operator()<kIndex>({args...}), ...);
  }
  (std::index_sequence_for<Params...>());
}

// Valid arguments of every kind.
class NullArgumentTest : public MockDeviceTest {
 protected:
  const Model model_ = PlusModel(1);
  const Compilation compilation_{OH_NNCompilation_Construct(model_)};
  const Executor executor_ = MakeExecutor(compilation_);
  const Desc desc_ = MakeDesc({2});
  const Tensor tensor_ = MakeTensor({2});
  const char* text_ = nullptr;
  int32_t* shape_ = nullptr;
  size_t size_ = 0;
  uint32_t count_ = 0;
  int32_t number_ = 2;
};

TEST_F(NullArgumentTest, DevicesDescriptorsAndTensors) {
  const size_t* ids = nullptr;
  OH_NN_DeviceType device_type{};
  OH_NN_DataType type{};
  OH_NN_Format format{};
  ExpectRefusesEachNull(OH_NNDevice_GetAllDevicesID, &ids, &count_);
  ExpectRefusesEachNull(OH_NNDevice_GetName, 0, &text_);
  ExpectRefusesEachNull(OH_NNDevice_GetType, 0, &device_type);
  ExpectRefusesEachNull(OH_NNTensorDesc_Destroy, nullptr);
  ExpectRefusesEachNull(OH_NNTensorDesc_SetName, desc_, "x");
  ExpectRefusesEachNull(OH_NNTensorDesc_GetName, desc_, &text_);
  ExpectRefusesEachNull(OH_NNTensorDesc_SetDataType, desc_, type);
  ExpectRefusesEachNull(OH_NNTensorDesc_GetDataType, desc_, &type);
  ExpectRefusesEachNull(OH_NNTensorDesc_SetShape, desc_, &number_, 1);
  ExpectRefusesEachNull(OH_NNTensorDesc_GetShape, desc_, &shape_, &size_);
  ExpectRefusesEachNull(OH_NNTensorDesc_SetFormat, desc_, format);
  ExpectRefusesEachNull(OH_NNTensorDesc_GetFormat, desc_, &format);
  ExpectRefusesEachNull(OH_NNTensorDesc_GetElementCount, desc_, &size_);
  ExpectRefusesEachNull(OH_NNTensorDesc_GetByteSize, desc_, &size_);
  ExpectRefusesEachNull(OH_NNTensor_Create, 0, desc_);
  ExpectRefusesEachNull(OH_NNTensor_CreateWithSize, 0, desc_, 8);
  ExpectRefusesEachNull(OH_NNTensor_Destroy, nullptr);
  ExpectRefusesEachNull(OH_NNTensor_GetTensorDesc, tensor_);
  ExpectRefusesEachNull(OH_NNTensor_GetDataBuffer, tensor_);
  ExpectRefusesEachNull(OH_NNTensor_GetFd, tensor_, &number_);
  ExpectRefusesEachNull(OH_NNTensor_GetSize, tensor_, &size_);
  ExpectRefusesEachNull(OH_NNTensor_GetOffset, tensor_, &size_);
}

TEST_F(NullArgumentTest, Models) {
  const Quant quant(OH_NNQuantParam_Create());
  const double scale = 1;
  const OH_NN_UInt32Array list = {&count_, 1};
  const OH_NN_Tensor legacy = {OH_NN_FLOAT32};
  const bool* flags = nullptr;
  NN_QuantParam* no_quant = nullptr;
  EXPECT_INVALID(OH_NNQuantParam_Destroy(&no_quant));
  ExpectRefusesEachNull(OH_NNQuantParam_Destroy, nullptr);
  ExpectRefusesEachNull(OH_NNQuantParam_SetScales, quant, &scale, 1);
  ExpectRefusesEachNull(OH_NNQuantParam_SetZeroPoints, quant, &number_, 1);
  ExpectRefusesEachNull(OH_NNQuantParam_SetNumBits, quant, &count_, 1);
  ExpectRefusesEachNull(OH_NNModel_AddTensorToModel, model_, desc_);
  ExpectRefusesEachNull(OH_NNModel_AddTensor, model_, &legacy);
  ExpectRefusesEachNull(OH_NNModel_SetTensorData, model_, 0, &scale, 8);
  ExpectRefusesEachNull(OH_NNModel_SetTensorQuantParams, model_, 0, quant);
  ExpectRefusesEachNull(OH_NNModel_SetTensorType, model_, 0, OH_NN_TENSOR);
  ExpectRefusesEachNull(OH_NNModel_AddOperation, model_, OH_NN_OPS_ADD, &list,
                        &list, &list);
  ExpectRefusesEachNull(OH_NNModel_SpecifyInputsAndOutputs, model_, &list,
                        &list);
  ExpectRefusesEachNull(OH_NNModel_Finish, model_);
  ExpectRefusesEachNull(OH_NNModel_GetAvailableOperations, model_, 0, &flags,
                        &count_);
  ExpectRefusesEachNull(NNRT_SaveModel, model_, "unused");
  OH_NNModel_Destroy(nullptr);
}

TEST_F(NullArgumentTest, Compilations) {
  // The other arguments must not be read before all are checked.
  const void* const unreadable = reinterpret_cast<void*>(10);
  ExpectRefusesEachNull(OH_NNCompilation_Construct, model_);
  ExpectRefusesEachNull(OH_NNCompilation_ConstructWithOfflineModelFile, "x");
  ExpectRefusesEachNull(OH_NNCompilation_ConstructWithOfflineModelBuffer, "x",
                        1);
  ExpectRefusesEachNull(OH_NNCompilation_ExportCacheToBuffer, compilation_, "x",
                        1, &size_);
  ExpectRefusesEachNull(OH_NNCompilation_ImportCacheFromBuffer, compilation_,
                        "x", 1);
  ExpectRefusesEachNull(OH_NNCompilation_AddExtensionConfig, compilation_, "x",
                        unreadable, 1);
  EXPECT_INVALID(
      OH_NNCompilation_AddExtensionConfig(compilation_, "", unreadable, 1));
  EXPECT_INVALID(
      OH_NNCompilation_AddExtensionConfig(compilation_, "x", unreadable, 0));
  ExpectRefusesEachNull(OH_NNCompilation_SetDevice, compilation_, 0);
  ExpectRefusesEachNull(OH_NNCompilation_SetCache, compilation_, "x", 0);
  ExpectRefusesEachNull(OH_NNCompilation_SetPerformanceMode, compilation_,
                        OH_NN_PERFORMANCE_LOW);
  ExpectRefusesEachNull(OH_NNCompilation_SetPriority, compilation_,
                        OH_NN_PRIORITY_LOW);
  ExpectRefusesEachNull(OH_NNCompilation_EnableFloat16, compilation_, true);
  ExpectRefusesEachNull(OH_NNCompilation_Build, compilation_);
  ExpectRefusesEachNull(NNRT_SaveCompilation, compilation_, "unused");
  OH_NNCompilation_Destroy(nullptr);
}

TEST_F(NullArgumentTest, Executors) {
  size_t* dims = nullptr;
  NN_Tensor* tensors[] = {tensor_};
  const OH_NN_Tensor legacy = {OH_NN_FLOAT32, 1, &number_};
  const OH_NN_Memory memory = {&size_, 8};
  ExpectRefusesEachNull(OH_NNExecutor_Construct, compilation_);
  ExpectRefusesEachNull(OH_NNExecutor_GetOutputShape, executor_, 0, &shape_,
                        &count_);
  ExpectRefusesEachNull(OH_NNExecutor_GetInputCount, executor_, &size_);
  ExpectRefusesEachNull(OH_NNExecutor_GetOutputCount, executor_, &size_);
  ExpectRefusesEachNull(OH_NNExecutor_CreateInputTensorDesc, executor_, 0);
  ExpectRefusesEachNull(OH_NNExecutor_CreateOutputTensorDesc, executor_, 0);
  ExpectRefusesEachNull(OH_NNExecutor_GetInputDimRange, executor_, 0, &dims,
                        &dims, &size_);
  ExpectRefusesEachNull(OH_NNExecutor_SetOnRunDone, executor_,
                        [](void*, OH_NN_ReturnCode, void**, int32_t) {});
  ExpectRefusesEachNull(OH_NNExecutor_SetOnServiceDied, executor_,
                        [](void*) {});
  ExpectRefusesEachNull(OH_NNExecutor_RunSync, executor_, tensors, 1, tensors,
                        1);
  ExpectRefusesEachNull(OH_NNExecutor_RunAsync, executor_, tensors, 1, tensors,
                        1, 0, &size_);
  ExpectRefusesEachNull(OH_NNExecutor_SetInput, executor_, 0, &legacy, &size_,
                        8);
  ExpectRefusesEachNull(OH_NNExecutor_SetOutput, executor_, 0, &size_, 8);
  ExpectRefusesEachNull(OH_NNExecutor_SetInputWithMemory, executor_, 0, &legacy,
                        &memory);
  ExpectRefusesEachNull(OH_NNExecutor_SetOutputWithMemory, executor_, 0,
                        &memory);
  ExpectRefusesEachNull(OH_NNExecutor_AllocateInputMemory, executor_, 0, 8);
  ExpectRefusesEachNull(OH_NNExecutor_AllocateOutputMemory, executor_, 0, 8);
  ExpectRefusesEachNull(OH_NNExecutor_Run, executor_);
  OH_NNExecutor_Destroy(nullptr);
}

TEST_F(BoundaryTest, NoExceptionCrosses) {
  EXPECT_CALL(device(), Prepare)
      .WillOnce(::testing::Throw(std::runtime_error("thrown\n")));
  EXPECT_EQ(OH_NNCompilation_Build(
                Compilation(OH_NNCompilation_Construct(SumModel()))),
            OH_NN_FAILED);
  EXPECT_STREQ(NNRT_GetLastError(), "OH_NNCompilation_Build: thrown\\x0a");
}

// Fails each allocation of `call` in turn, until it has none left to fail.
void ExpectSurvivesLackOfMemory(const std::function<OH_NN_ReturnCode()>& call) {
  int64_t spared = 0;
  for (OH_NN_ReturnCode code = OH_NN_MEMORY_ERROR; code != OH_NN_SUCCESS;
       ++spared) {
    ASSERT_EQ(code, OH_NN_MEMORY_ERROR) << NNRT_GetLastError();
    FailAllocationAfter(spared);
    code = call();
    FailAllocationAfter(-1);
  }
  EXPECT_GT(spared, 1);
}

TEST(OutOfMemoryTest, LeavesObjectsUsable) {
  const Model model = ModelWithTensors({{2}, {2}, {2}});
  const float addend[] = {1, 2};
  uint32_t indices[] = {0, 1, 2};
  const OH_NN_UInt32Array none = {};
  const OH_NN_UInt32Array first = {indices, 1};
  const OH_NN_UInt32Array both = {indices, 2};
  const OH_NN_UInt32Array last = {indices + 2, 1};
  ExpectSurvivesLackOfMemory([&] {
    return OH_NNModel_SetTensorData(model, 1, addend, sizeof addend);
  });
  ExpectSurvivesLackOfMemory([&] {
    return OH_NNModel_AddOperation(model, OH_NN_OPS_ADD, &none, &both, &last);
  });
  ExpectSurvivesLackOfMemory(
      [&] { return OH_NNModel_SpecifyInputsAndOutputs(model, &first, &last); });
  EXPECT_OK(OH_NNModel_Finish(model));
  const Compilation compilation(OH_NNCompilation_Construct(model));

  ExpectSurvivesLackOfMemory(
      [&] { return OH_NNCompilation_Build(compilation); });
  const Executor executor(OH_NNExecutor_Construct(compilation));
  const Tensor tensor = MakeTensor({2}, {10, 20});
  NN_Tensor* tensors[] = {tensor};
  ExpectSurvivesLackOfMemory(
      [&] { return OH_NNExecutor_RunSync(executor, tensors, 1, tensors, 1); });
  EXPECT_THAT(ValuesOf(tensor), ElementsAre(11, 22));
}

TEST(LastErrorTest, BelongsToItsThreadAndOutlastsSuccess) {
  EXPECT_INVALID(OH_NNModel_Finish(nullptr));
  std::thread([] {
    EXPECT_STREQ(NNRT_GetLastError(), "");
    EXPECT_INVALID(OH_NNCompilation_Build(nullptr));
  }).join();
  MakeDesc({1});
  EXPECT_STREQ(NNRT_GetLastError(), "OH_NNModel_Finish: 'model' is NULL");
}

TEST(LogTest, CallbackGetsErrorsAndMayCallTheApi) {
  std::vector<std::string> lines;
  NNRT_SetLogCallback(
      [](void* user_data, NNRT_LogLevel level, const char* message) {
        EXPECT_EQ(level, NNRT_LOG_ERROR);
        EXPECT_INVALID(OH_NNCompilation_Build(nullptr));
        static_cast<std::vector<std::string>*>(user_data)->emplace_back(
            message);
      },
      &lines);
  EXPECT_INVALID(OH_NNModel_Finish(nullptr));
  NNRT_SetLogCallback(nullptr, nullptr);
  EXPECT_INVALID(OH_NNModel_Finish(nullptr));
  EXPECT_THAT(lines, ElementsAre("OH_NNModel_Finish: 'model' is NULL"));
}

}  // namespace
}  // namespace nnrt::app
