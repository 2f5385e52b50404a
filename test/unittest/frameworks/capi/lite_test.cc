// The OH_AI API's handles, ownership and statuses. test_lite_api.py has the
// results of real models.
#include <gmock/gmock.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

#include "mindspore/model.h"
#include "test/unittest/frameworks/capi/allocations.h"
#include "test/unittest/frameworks/capi/app.h"
#include "test/unittest/frameworks/capi/mock_device.h"

#define EXPECT_DONE(call) \
  EXPECT_EQ(call, OH_AI_STATUS_SUCCESS) << NNRT_GetLastError()
#define EXPECT_LITE(call, status) EXPECT_EQ(call, OH_AI_STATUS_LITE_##status)

namespace nnrt::lite_test {
namespace {

using app::Floats;
using ::testing::ElementsAre;
using Array = OH_AI_TensorHandleArray;
using Extents = std::vector<int64_t>;
using AiModel = app::Owned<void, OH_AI_ModelDestroy>;
using AiContext = app::Owned<void, OH_AI_ContextDestroy>;
using AiDevice = app::Owned<void, OH_AI_DeviceInfoDestroy>;
using AiTensor = app::Owned<void, OH_AI_TensorDestroy>;

constexpr auto kFloat = OH_AI_DATATYPE_NUMBERTYPE_FLOAT32;
constexpr auto kMindir = OH_AI_MODELTYPE_MINDIR;

std::string BytesOf(const app::Model& model) {
  const app::TempDirectory folder;
  EXPECT_OK(NNRT_SaveModel(model, (folder / "model").c_str()));
  return app::ReadFile(folder / "model");
}

// t2 = t0 + 10.
std::string PlusTen(const app::Ints& shape = {2}) {
  return BytesOf(app::PlusModel(10, shape));
}

void* ContextWith(void* device = OH_AI_DeviceInfoCreate(OH_AI_DEVICETYPE_CPU)) {
  void* context = OH_AI_ContextCreate();
  OH_AI_ContextAddDeviceInfo(context, device);
  return context;
}

OH_AI_Status Build(void* model, const std::string& bytes,
                   void* context = ContextWith()) {
  return OH_AI_ModelBuild(model, bytes.data(), bytes.size(), kMindir, context);
}

AiModel Built(const std::string& bytes, void* context = ContextWith()) {
  AiModel model(OH_AI_ModelCreate());
  EXPECT_DONE(Build(model, bytes, context));
  return model;
}

AiTensor Holding(const Floats& values) {
  const int64_t size = std::ssize(values);
  return AiTensor(OH_AI_TensorCreate("own", kFloat, &size, 1, values.data(),
                                     size * sizeof(float)));
}

void* Input(void* model) { return OH_AI_ModelGetInputs(model).handle_list[0]; }
void* Output(void* model) {
  return OH_AI_ModelGetOutputs(model).handle_list[0];
}

Extents ShapeOf(void* tensor) {
  size_t rank = 0;
  const int64_t* shape = OH_AI_TensorGetShape(tensor, &rank);
  return {shape, shape + rank};
}

Floats ValuesOf(void* tensor) {
  const auto* data = static_cast<const float*>(OH_AI_TensorGetData(tensor));
  return {data, data + (data ? OH_AI_TensorGetElementNum(tensor) : 0)};
}

void Fill(void* tensor, const Floats& values) {
  ASSERT_EQ(OH_AI_TensorGetElementNum(tensor), std::ssize(values));
  std::ranges::copy(values,
                    static_cast<float*>(OH_AI_TensorGetMutableData(tensor)));
}

OH_AI_Status Predict(void* model, void* input, Array outputs = {}) {
  return OH_AI_ModelPredict(model, {1, &input}, &outputs, nullptr, nullptr);
}

Floats Apply(void* model, const Floats& values) {
  Fill(Input(model), values);
  EXPECT_DONE(Predict(model, Input(model)));
  return ValuesOf(Output(model));
}

OH_AI_Status Resize(void* model, OH_AI_ShapeInfo shape) {
  return OH_AI_ModelResize(model, OH_AI_ModelGetInputs(model), &shape, 1);
}

std::string Freed(const char* text) {
  std::string copy = text;
  std::free(const_cast<char*>(text));
  return copy;
}

TEST(LiteContextTest, KeepsItsSettings) {
  const AiContext context(OH_AI_ContextCreate());
  size_t count = 9;
  EXPECT_EQ(OH_AI_ContextGetThreadNum(context), 2);
  EXPECT_EQ(OH_AI_ContextGetThreadAffinityMode(context), 0);
  EXPECT_FALSE(OH_AI_ContextGetEnableParallel(context));
  EXPECT_EQ(OH_AI_ContextGetThreadAffinityCoreList(context, &count), nullptr);
  EXPECT_EQ(count, 0);

  OH_AI_ContextSetThreadNum(context, 4);
  EXPECT_EQ(OH_AI_ContextGetThreadNum(context), 4);
  OH_AI_ContextSetEnableParallel(context, true);
  EXPECT_TRUE(OH_AI_ContextGetEnableParallel(context));
  for (const int mode : {1, 3, 2, -1}) {
    OH_AI_ContextSetThreadAffinityMode(context, mode);
    EXPECT_EQ(OH_AI_ContextGetThreadAffinityMode(context),
              mode == 1 || mode == 2 ? mode : 0);
  }
  const int32_t cores[] = {3, 500};
  OH_AI_ContextSetThreadAffinityCoreList(context, cores, 2);
  OH_AI_ContextSetThreadAffinityCoreList(context, nullptr, 5);
  const int32_t* list = OH_AI_ContextGetThreadAffinityCoreList(context, &count);
  EXPECT_THAT(std::vector(list, list + count), ElementsAre(3, 500));
  std::free(const_cast<int32_t*>(list));
}

TEST(LiteContextTest, EachTypeOfDeviceHasItsOwnSettings) {
  EXPECT_EQ(OH_AI_DeviceInfoCreate(OH_AI_DEVICETYPE_INVALID), nullptr);
  for (const auto type : {OH_AI_DEVICETYPE_CPU, OH_AI_DEVICETYPE_GPU,
                          OH_AI_DEVICETYPE_KIRIN_NPU, OH_AI_DEVICETYPE_NNRT}) {
    const bool kirin = type == OH_AI_DEVICETYPE_KIRIN_NPU;
    const bool nnrt = type == OH_AI_DEVICETYPE_NNRT;
    const AiDevice info(OH_AI_DeviceInfoCreate(type));
    EXPECT_EQ(OH_AI_DeviceInfoGetDeviceType(info), type);
    EXPECT_EQ(Freed(OH_AI_DeviceInfoGetProvider(info)), "");
    EXPECT_EQ(OH_AI_DeviceInfoGetFrequency(info), kirin ? 3 : -1);
    EXPECT_FALSE(OH_AI_DeviceInfoGetEnableFP16(info));

    OH_AI_DeviceInfoSetProvider(info, "vendor");
    OH_AI_DeviceInfoSetProvider(info, nullptr);
    OH_AI_DeviceInfoSetProviderDevice(info, "chip");
    OH_AI_DeviceInfoSetEnableFP16(info, true);
    OH_AI_DeviceInfoSetFrequency(info, 1);
    OH_AI_DeviceInfoSetDeviceId(info, 7);
    OH_AI_DeviceInfoSetPerformanceMode(info, OH_AI_PERFORMANCE_EXTREME);
    OH_AI_DeviceInfoSetPriority(info, OH_AI_PRIORITY_MEDIUM);
    EXPECT_EQ(Freed(OH_AI_DeviceInfoGetProvider(info)), "vendor");
    EXPECT_EQ(Freed(OH_AI_DeviceInfoGetProviderDevice(info)), "chip");
    EXPECT_EQ(OH_AI_DeviceInfoGetEnableFP16(info), !kirin);
    EXPECT_EQ(OH_AI_DeviceInfoGetFrequency(info), kirin ? 1 : -1);
    EXPECT_EQ(OH_AI_DeviceInfoGetDeviceId(info), nnrt ? 7 : 0);
    EXPECT_EQ(OH_AI_DeviceInfoGetPerformanceMode(info), nnrt ? 4 : 0);
    EXPECT_EQ(OH_AI_DeviceInfoGetPriority(info), nnrt ? 2 : 0);
    EXPECT_EQ(OH_AI_DeviceInfoAddExtension(info, "BandMode", "1", 1),
              nnrt ? OH_AI_STATUS_SUCCESS : OH_AI_STATUS_LITE_ERROR);
    EXPECT_LITE(OH_AI_DeviceInfoAddExtension(info, "Other", "1", 1), ERROR);
    EXPECT_LITE(OH_AI_DeviceInfoAddExtension(info, nullptr, "1", 1), NULLPTR);
    EXPECT_LITE(OH_AI_DeviceInfoAddExtension(info, "BandMode", nullptr, 1),
                NULLPTR);
  }
}

TEST(LiteHandleTest, NullAndDestroyedOnesGiveDefaults) {
  void* const destroyed = Holding({1}).get();
  for (void* none : {static_cast<void*>(nullptr), destroyed}) {
    size_t count = 9;
    int64_t extent = 1;
    OH_AI_ContextSetThreadNum(none, 1);
    OH_AI_ContextAddDeviceInfo(none, none);
    OH_AI_DeviceInfoSetProvider(none, "a");
    OH_AI_DeviceInfoSetDeviceId(none, 1);
    OH_AI_TensorSetName(none, "a");
    OH_AI_TensorSetShape(none, &extent, 1);
    OH_AI_TensorSetData(none, &extent);
    EXPECT_EQ(OH_AI_ContextGetThreadNum(none), 0);
    EXPECT_EQ(OH_AI_ContextGetThreadAffinityCoreList(none, &count), nullptr);
    EXPECT_EQ(OH_AI_DeviceInfoGetDeviceType(none), OH_AI_DEVICETYPE_INVALID);
    EXPECT_EQ(OH_AI_DeviceInfoGetProvider(none), nullptr);
    EXPECT_EQ(OH_AI_DeviceInfoGetDeviceId(none), 0);
    EXPECT_EQ(OH_AI_TensorGetName(none), nullptr);
    EXPECT_EQ(OH_AI_TensorGetShape(none, &count), nullptr);
    EXPECT_EQ(count, 0);
    EXPECT_EQ(OH_AI_TensorGetDataType(none), OH_AI_DATATYPE_UNKNOWN);
    EXPECT_EQ(OH_AI_TensorGetMutableData(none), nullptr);
    EXPECT_EQ(OH_AI_TensorGetDataSize(none), 0);
    EXPECT_EQ(OH_AI_TensorClone(none), nullptr);
    EXPECT_EQ(OH_AI_ModelGetInputs(none).handle_list, nullptr);
    EXPECT_EQ(OH_AI_ModelGetOutputByTensorName(none, "t2"), nullptr);
    EXPECT_LITE(OH_AI_TensorSetUserData(none, &extent, 8), NULLPTR);
    EXPECT_LITE(OH_AI_DeviceInfoAddExtension(none, "BandMode", "", 0), NULLPTR);
    EXPECT_LITE(Predict(none, none), NULLPTR);
    EXPECT_LITE(Resize(none, {}), NULLPTR);
    OH_AI_ModelDestroy(&none);
    EXPECT_EQ(none, nullptr);
  }
  OH_AI_ModelDestroy(nullptr);
  OH_AI_DestroyAllNNRTDeviceDescs(nullptr);
  EXPECT_EQ(OH_AI_GetAllNNRTDeviceDescs(nullptr), nullptr);
  EXPECT_EQ(OH_AI_GetNameFromNNRTDeviceDesc(nullptr), nullptr);
}

TEST(LiteHandleTest, AContextGoesWithItsModel) {
  enum When { kBefore, kAfter, kNever };
  for (const When when : {kBefore, kAfter, kNever}) {
    void* device = OH_AI_DeviceInfoCreate(OH_AI_DEVICETYPE_CPU);
    void* const context = ContextWith(device);
    void* handle = context;
    OH_AI_DeviceInfoDestroy(&device);
    AiModel model = Built(PlusTen(), context);
    if (when == kBefore) OH_AI_ContextDestroy(&handle);
    EXPECT_THAT(Apply(model, {1, 2}), ElementsAre(11, 12));
    EXPECT_EQ(OH_AI_ContextGetThreadNum(context), 2);
    model.Destroy();
    EXPECT_EQ(OH_AI_ContextGetThreadNum(context), 0);
    const AiContext next(OH_AI_ContextCreate());
    if (when == kAfter) OH_AI_ContextDestroy(&handle);
    EXPECT_EQ(OH_AI_ContextGetThreadNum(next), 2);
  }
}

TEST(LiteTensorTest, CopiesItsDataAndSoDoesAClone) {
  const AiTensor tensor = Holding({1, 2, 3});
  EXPECT_EQ(OH_AI_TensorGetFormat(tensor), OH_AI_FORMAT_NHWC);
  OH_AI_TensorSetName(tensor, "x");
  OH_AI_TensorSetFormat(tensor, OH_AI_FORMAT_NC);
  const AiTensor clone(OH_AI_TensorClone(tensor));
  Fill(tensor, {4, 5, 6});
  EXPECT_THAT(ValuesOf(clone), ElementsAre(1, 2, 3));
  EXPECT_STREQ(OH_AI_TensorGetName(clone), "x_duplicate");
  EXPECT_EQ(OH_AI_TensorGetFormat(clone), OH_AI_FORMAT_NC);
  EXPECT_EQ(OH_AI_TensorGetDataType(clone), kFloat);
  EXPECT_DONE(
      OH_AI_TensorSetAllocator(clone, OH_AI_TensorGetAllocator(tensor)));
  EXPECT_LITE(OH_AI_TensorSetAllocator(clone, tensor), PARAM_INVALID);
}

TEST(LiteTensorTest, RefusesWhatDoesNotAddUp) {
  const int64_t two = 2;
  const auto text = OH_AI_DATATYPE_OBJECTTYPE_STRING;
  EXPECT_EQ(OH_AI_TensorCreate(nullptr, kFloat, &two, 1, &two, 8), nullptr);
  EXPECT_EQ(OH_AI_TensorCreate("", kFloat, nullptr, 1, &two, 8), nullptr);
  EXPECT_EQ(OH_AI_TensorCreate("", kFloat, &two, 1, nullptr, 8), nullptr);
  EXPECT_EQ(OH_AI_TensorCreate("", text, &two, 1, nullptr, 0), nullptr);
  EXPECT_EQ(OH_AI_TensorCreate("", kFloat, &two, 1, &two, 4), nullptr);
  EXPECT_ERROR_TEXT("OH_AI_TensorCreate: expected 8 bytes of data, found 4");
}

TEST(LiteTensorTest, ShowsNoMemoryThatIsTooSmall) {
  const AiTensor tensor = Holding({1, 2});
  OH_AI_TensorSetDataType(tensor, OH_AI_DATATYPE_NUMBERTYPE_INT64);
  EXPECT_EQ(OH_AI_TensorGetDataSize(tensor), 16);
  EXPECT_EQ(OH_AI_TensorGetData(tensor), nullptr);
  EXPECT_EQ(static_cast<int64_t*>(OH_AI_TensorGetMutableData(tensor))[1], 0);
  for (const Extents& shape : {Extents{-1, 2}, Extents{INT64_MAX, 3}}) {
    OH_AI_TensorSetShape(tensor, shape.data(), 2);
    EXPECT_EQ(ShapeOf(tensor), shape);
    EXPECT_EQ(OH_AI_TensorGetDataSize(tensor), 0);
  }
}

TEST(LiteTensorTest, BorrowsTheAppsMemory) {
  float memory[] = {7, 8};
  const AiTensor tensor = Holding({1, 2});
  OH_AI_TensorSetData(tensor, OH_AI_TensorGetMutableData(tensor));
  EXPECT_THAT(ValuesOf(tensor), ElementsAre(1, 2));
  EXPECT_LITE(OH_AI_TensorSetUserData(tensor, memory, 4), PARAM_INVALID);
  EXPECT_DONE(OH_AI_TensorSetUserData(tensor, memory, 8));
  EXPECT_EQ(OH_AI_TensorGetMutableData(tensor), memory);
  OH_AI_TensorSetData(tensor, nullptr);
  EXPECT_EQ(OH_AI_TensorGetData(tensor), nullptr);
  OH_AI_TensorSetData(tensor, memory);
  EXPECT_THAT(ValuesOf(tensor), ElementsAre(7, 8));
}

TEST(LiteModelTest, AFailedBuildSaysWhyAndMayBeTriedAgain) {
  const std::string bytes = PlusTen();
  const AiModel model(OH_AI_ModelCreate());
  void* context = ContextWith();
  const auto from_file = [&](const char* path, OH_AI_ModelType type) {
    return OH_AI_ModelBuildFromFile(model, path, type, context);
  };
  EXPECT_LITE(Build(nullptr, bytes, context), NULLPTR);
  EXPECT_LITE(Build(model, bytes, nullptr), NULLPTR);
  EXPECT_LITE(OH_AI_ModelBuild(model, nullptr, 1, kMindir, context), NULLPTR);
  EXPECT_LITE(from_file(nullptr, kMindir), NULLPTR);
  EXPECT_LITE(Build(model, bytes, OH_AI_ContextCreate()), NULLPTR);
  EXPECT_LITE(from_file("a", OH_AI_MODELTYPE_INVALID), PARAM_INVALID);
  EXPECT_LITE(Build(model, "", context), INPUT_PARAM_INVALID);
  EXPECT_LITE(Build(model, bytes.substr(0, 50), context), ERROR);
  EXPECT_LITE(from_file("absent.ms", kMindir), ERROR);
  EXPECT_ERROR_TEXT("absent.ms");
  EXPECT_LITE(Build(model, bytes,
                    ContextWith(OH_AI_DeviceInfoCreate(OH_AI_DEVICETYPE_GPU))),
              NOT_SUPPORT);
  EXPECT_EQ(OH_AI_ModelGetInputs(model).handle_num, 0);
  EXPECT_LITE(Predict(model, Holding({1, 2})), ERROR);

  EXPECT_DONE(Build(model, bytes, context));
  EXPECT_EQ(static_cast<int32_t>(Build(model, bytes, context)), -12);
  EXPECT_LITE(Build(AiModel(OH_AI_ModelCreate()), bytes, context),
              PARAM_INVALID);
  EXPECT_THAT(Apply(model, {1, 2}), ElementsAre(11, 12));
}

TEST(LiteModelTest, TakesAnyThreadCount) {
  for (const int32_t threads : {-1, 0, 1, INT32_MAX}) {
    void* context = ContextWith();
    OH_AI_ContextSetThreadNum(context, threads);
    EXPECT_THAT(Apply(Built(PlusTen(), context), {1, 2}), ElementsAre(11, 12));
  }
}

TEST(LiteModelTest, OwnsItsTensors) {
  const AiModel model = Built(PlusTen());
  const Array inputs = OH_AI_ModelGetInputs(model);
  void* const input = inputs.handle_list[0];
  EXPECT_EQ(OH_AI_ModelGetInputByTensorName(model, "t0"), input);
  EXPECT_EQ(OH_AI_ModelGetOutputByTensorName(model, "t2"), Output(model));
  EXPECT_EQ(OH_AI_ModelGetInputByTensorName(model, "t2"), nullptr);
  EXPECT_EQ(OH_AI_ModelGetInputByTensorName(model, nullptr), nullptr);
  OH_AI_TensorDestroy(&inputs.handle_list[0]);
  EXPECT_EQ(OH_AI_ModelGetInputs(model).handle_list, inputs.handle_list);
  EXPECT_EQ(Input(model), input);

  AiTensor own = Holding({3, 4});
  inputs.handle_list[0] = own;
  EXPECT_DONE(Predict(model, Input(model)));
  EXPECT_THAT(ValuesOf(Output(model)), ElementsAre(13, 14));
  own.Destroy();
  EXPECT_EQ(Input(model), input);
}

TEST(LiteModelTest, ChecksTheInputsOfARun) {
  const AiModel model = Built(PlusTen());
  const AiModel other = Built(PlusTen());
  Array outputs = {};
  Apply(other, {1, 2});
  EXPECT_LITE(Predict(model, nullptr), NULLPTR);
  EXPECT_LITE(OH_AI_ModelPredict(other, OH_AI_ModelGetInputs(other), nullptr,
                                 nullptr, nullptr),
              NULLPTR);
  EXPECT_LITE(OH_AI_ModelPredict(model, {}, &outputs, nullptr, nullptr), ERROR);
  EXPECT_LITE(Predict(model, Input(other)), INPUT_TENSOR_ERROR);
  EXPECT_LITE(Predict(model, Input(model)), INPUT_TENSOR_ERROR);
  EXPECT_ERROR_TEXT("input 0 has no data");
  EXPECT_LITE(Predict(model, Holding({1})), INPUT_TENSOR_ERROR);
  EXPECT_DONE(Predict(model, Output(other)));
  EXPECT_THAT(ValuesOf(Output(model)), ElementsAre(21, 22));
}

TEST(LiteModelTest, OverwritesOutputsThatWereNeverSet) {
  const AiModel model = Built(PlusTen());
  const AiModel other = Built(PlusTen());
  Fill(Input(model), {1, 2});
  void* page = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  void* junk = &page;
  const Array freed = OH_AI_ModelGetOutputs(Built(PlusTen()));
  std::vector<Array> cases = {
      {77, &junk}, {1, nullptr}, {1, &junk}, OH_AI_ModelGetOutputs(other)};
  // Without this call, the library has to trust the pointer.
  if (process_vm_readv(getpid(), nullptr, 0, nullptr, 0, 0) == 0) {
    cases.insert(cases.end(), {freed, {1, static_cast<void**>(page)}});
  }
  for (Array outputs : cases) {
    EXPECT_DONE(OH_AI_ModelPredict(model, OH_AI_ModelGetInputs(model), &outputs,
                                   nullptr, nullptr));
    ASSERT_EQ(outputs.handle_list, OH_AI_ModelGetOutputs(model).handle_list);
    EXPECT_EQ(outputs.handle_num, 1);
    EXPECT_THAT(ValuesOf(outputs.handle_list[0]), ElementsAre(11, 12));
  }
  munmap(page, 1);
}

TEST(LiteModelTest, FillsTheAppsTensors) {
  const AiModel model = Built(PlusTen({-1}));
  const AiTensor tensor = Holding({0});
  void* handle = tensor;
  EXPECT_DONE(Predict(model, Holding({1, 2, 3}), {1, &handle}));
  EXPECT_THAT(ValuesOf(tensor), ElementsAre(11, 12, 13));
  EXPECT_DONE(Predict(model, tensor, {1, &handle}));
  EXPECT_THAT(ValuesOf(tensor), ElementsAre(21, 22, 23));

  Floats memory(3);
  OH_AI_TensorSetData(tensor, memory.data());
  EXPECT_DONE(Predict(model, Holding({4, 5, 6}), {1, &handle}));
  EXPECT_THAT(memory, ElementsAre(14, 15, 16));
  EXPECT_LITE(Predict(model, Holding({1, 2, 3, 4}), {1, &handle}), ERROR);
  EXPECT_ERROR_TEXT("needs 16 bytes, and the app has lent it 12");
}

TEST(LiteModelTest, TakesMemoryAtAnyAddress) {
  const AiModel model = Built(PlusTen());
  Floats values = {1, 2};
  alignas(float) char memory[17];
  std::memcpy(memory + 1, values.data(), 8);
  EXPECT_DONE(OH_AI_TensorSetUserData(Input(model), memory + 1, 8));
  EXPECT_DONE(OH_AI_TensorSetUserData(Output(model), memory + 9, 8));
  EXPECT_DONE(Predict(model, Input(model)));
  std::memcpy(values.data(), memory + 9, 8);
  EXPECT_THAT(values, ElementsAre(11, 12));
}

TEST(LiteModelTest, Resizes) {
  const AiModel model = Built(PlusTen({-1}));
  EXPECT_THAT(ShapeOf(Input(model)), ElementsAre(-1));
  EXPECT_EQ(OH_AI_TensorGetMutableData(Input(model)), nullptr);
  for (const int64_t size : {3, 100, 0, 1}) {
    EXPECT_DONE(Resize(model, {1, {size}}));
    EXPECT_THAT(ShapeOf(Output(model)), ElementsAre(size));
    EXPECT_EQ(Apply(model, Floats(size, 1)), Floats(size, 11));
  }
  EXPECT_LITE(Resize(model, {1, {-1}}), PARAM_INVALID);
  EXPECT_LITE(Resize(model, {33, {}}), PARAM_INVALID);
  EXPECT_LITE(Resize(model, {1, {INT64_MAX}}), ERROR);
  EXPECT_LITE(Resize(model, {2, {1, 1}}), ERROR);
  EXPECT_LITE(Resize(Built(PlusTen()), {1, {3}}), ERROR);
  EXPECT_ERROR_TEXT("the file fixes its shape as [2], found [3]");
  EXPECT_THAT(Apply(model, {5}), ElementsAre(15));
}

TEST(LiteModelTest, RefusesARunWithinARun) {
  static void* running;
  static OH_AI_Status inner;
  const AiModel model = Built(PlusTen());
  running = model;
  Fill(Input(model), {1, 2});
  const auto again = [](Array, Array, OH_AI_CallBackParam) {
    std::thread([] { inner = Predict(running, Input(running)); }).join();
    return false;
  };
  Array outputs = {};
  EXPECT_DONE(OH_AI_ModelPredict(model, OH_AI_ModelGetInputs(model), &outputs,
                                 again, nullptr));
  EXPECT_LITE(inner, ERROR);
  EXPECT_THAT(ValuesOf(Output(model)), ElementsAre(11, 12));
}

TEST(LiteModelTest, ThreadsRunModelsOfTheirOwn) {
  const std::string bytes = PlusTen();
  const auto work = [&](float x) {
    for (int i = 0; i < 20; ++i) {
      EXPECT_THAT(Apply(Built(bytes), {x, x}), ElementsAre(x + 10, x + 10));
    }
  };
  const std::jthread other(work, 1);
  work(2);
}

TEST(LiteModelTest, ARepeatedRunAllocatesNothing) {
  const AiModel model = Built(PlusTen());
  Apply(model, {1, 2});
  const void* data = OH_AI_TensorGetData(Output(model));
  const int64_t before = AllocationCount();
  const OH_AI_Status status = Predict(model, Input(model));
  EXPECT_EQ(AllocationCount(), before);
  EXPECT_DONE(status);
  EXPECT_EQ(OH_AI_TensorGetData(Output(model)), data);
}

TEST(LiteModelTest, CopesWithEachFailedAllocation) {
  const std::string bytes = PlusTen({-1});
  const AiTensor input = Holding({1, 2});
  const auto watch = [](Array, Array, OH_AI_CallBackParam) { return true; };
  bool has_failed = true;
  for (int64_t nth = 0; has_failed; ++nth) {
    const AiModel model(OH_AI_ModelCreate());
    const AiContext context(ContextWith());
    void* handle = input;
    Array outputs = {};
    const auto twice = [](const auto& call) {
      OH_AI_Status status = call();
      if (status == OH_AI_STATUS_LITE_MEMORY_FAILED) status = call();
      EXPECT_DONE(status);
    };
    const int64_t failing = AllocationCount() + nth;
    FailAllocationAfter(nth);
    twice([&] { return Build(model, bytes, context); });
    twice([&] { return Resize(model, {1, {2}}); });
    twice([&] {
      return OH_AI_ModelPredict(model, {1, &handle}, &outputs, watch, watch);
    });
    has_failed = AllocationCount() > failing;
    FailAllocationAfter(-1);
    ASSERT_THAT(ValuesOf(Output(model)), ElementsAre(11, 12)) << nth;
  }
}

TEST(LiteModelTest, RefusesToTrainAndIgnoresConfigs) {
  const AiModel model = Built(PlusTen());
  EXPECT_EQ(OH_AI_TrainCfgCreate(), nullptr);
  EXPECT_EQ(OH_AI_ModelGetWeights(model).handle_num, 0);
  EXPECT_LITE(OH_AI_RunStep(model, nullptr, nullptr), NOT_SUPPORT);
  EXPECT_ERROR_TEXT("OH_AI_RunStep: nnrt neither trains");

  const app::TempDirectory folder;
  const std::string path = folder / "lite.ini";
  EXPECT_LITE(OH_AI_ModelLoadConfig(model, path.c_str()), ERROR);
  app::WriteFile(path, "[execution_plan]\n");
  EXPECT_DONE(OH_AI_ModelLoadConfig(model, path.c_str()));
  Fill(Input(model), {1, 2});
  Array outputs = {};
  EXPECT_DONE(OH_AI_ModelPredictWithConfig(model, OH_AI_ModelGetInputs(model),
                                           &outputs, "", nullptr, nullptr));
  EXPECT_THAT(ValuesOf(Output(model)), ElementsAre(11, 12));
}

using LiteDeviceTest = MockDeviceTest;

TEST_F(LiteDeviceTest, ListsAndFindsTheDevices) {
  size_t count = 0;
  NNRTDeviceDesc* descs = OH_AI_GetAllNNRTDeviceDescs(&count);
  ASSERT_EQ(count, 2);
  const NNRTDeviceDesc* desc = OH_AI_GetElementOfNNRTDeviceDescs(descs, 1);
  EXPECT_EQ(OH_AI_GetDeviceIdFromNNRTDeviceDesc(desc), second_id());
  EXPECT_STREQ(OH_AI_GetNameFromNNRTDeviceDesc(desc), "second_test_v2_0");
  EXPECT_EQ(OH_AI_GetTypeFromNNRTDeviceDesc(desc),
            OH_AI_NNRTDEVICE_ACCELERATOR);
  EXPECT_EQ(OH_AI_GetElementOfNNRTDeviceDescs(descs, 2), nullptr);
  const AiDevice by_type(
      OH_AI_CreateNNRTDeviceInfoByType(OH_AI_NNRTDEVICE_ACCELERATOR));
  EXPECT_EQ(OH_AI_DeviceInfoGetDeviceId(by_type),
            OH_AI_GetDeviceIdFromNNRTDeviceDesc(descs));
  OH_AI_DestroyAllNNRTDeviceDescs(&descs);
  EXPECT_EQ(descs, nullptr);
  EXPECT_EQ(OH_AI_CreateNNRTDeviceInfoByType(OH_AI_NNRTDEVICE_GPU), nullptr);
  EXPECT_EQ(OH_AI_CreateNNRTDeviceInfoByName("second"), nullptr);
  EXPECT_EQ(OH_AI_CreateNNRTDeviceInfoByName(nullptr), nullptr);

  OH_AI_DeviceInfoSetDeviceId(by_type, app::kNoSuchDevice);
  EXPECT_LITE(
      Build(AiModel(OH_AI_ModelCreate()), PlusTen(), ContextWith(by_type)),
      ERROR);
}

TEST_F(LiteDeviceTest, GetsTheSettingsAndItsCache) {
  const app::TempDirectory folder;
  const auto context = [&] {
    void* info = OH_AI_CreateNNRTDeviceInfoByName("second_test_v2_0");
    void* made = ContextWith(info);
    OH_AI_DeviceInfoSetEnableFP16(info, true);
    OH_AI_DeviceInfoSetPerformanceMode(info, OH_AI_PERFORMANCE_HIGH);
    OH_AI_DeviceInfoSetPriority(info, OH_AI_PRIORITY_LOW);
    const auto extend = [&](const char* name, const std::string& value) {
      EXPECT_DONE(OH_AI_DeviceInfoAddExtension(info, name, value.c_str(),
                                               value.size() + 1));
    };
    extend("CachePath", folder.path());
    extend("CacheVersion", "3");
    extend("ModelName", "sum");
    extend("QuantBuffer", "q");
    return made;
  };
  second_device().has.priorities = false;
  const auto has_settings = ::testing::Truly([](const CompileOptions& options) {
    return options.float16 &&
           options.performance_mode == OH_NN_PERFORMANCE_HIGH &&
           options.priority == OH_NN_PRIORITY_NONE &&
           options.configs.at("QuantBuffer") == std::string("q") + '\0';
  });
  EXPECT_CALL(second_device(), Prepare(::testing::_, has_settings));
  EXPECT_CALL(second_device(), Restore);
  EXPECT_CALL(second_device(), Run).Times(2);
  const std::string bytes = PlusTen();
  for (int i = 0; i < 2; ++i) {
    EXPECT_THAT(Apply(Built(bytes, context()), {1, 2}), ElementsAre(11, 12));
  }
  EXPECT_THAT(folder.Names(), ::testing::Contains("sum0.nncache"));
}

TEST_F(LiteDeviceTest, FallsBackUntilAResizeSuitsTheDevice) {
  ON_CALL(device(), QuerySupport).WillByDefault([](const Graph& graph) {
    return std::vector{graph.tensors[graph.inputs[0]].shape.IsStatic()
                           ? absl::OkStatus()
                           : UnsupportedError("dynamic")};
  });
  const AiModel model =
      Built(PlusTen({-1}),
            ContextWith(OH_AI_DeviceInfoCreate(OH_AI_DEVICETYPE_NNRT)));
  EXPECT_CALL(device(), Run).Times(0);
  EXPECT_DONE(Predict(model, Holding({1})));
  EXPECT_THAT(ValuesOf(Output(model)), ElementsAre(11));
  EXPECT_CALL(device(), Run).Times(2);
  for (const int64_t size : {2, 3}) {
    EXPECT_DONE(Resize(model, {1, {size}}));
    EXPECT_THAT(ShapeOf(Output(model)), ElementsAre(size));
    EXPECT_EQ(Apply(model, Floats(size, 1)), Floats(size, 11));
  }
}

}  // namespace
}  // namespace nnrt::lite_test
