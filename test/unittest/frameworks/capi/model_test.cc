// Devices, descriptors, tensors and models.
#include <fcntl.h>
#include <unistd.h>

#include "frameworks/runtime/devices.h"
#include "test/unittest/frameworks/capi/mock_device.h"

namespace nnrt::app {

namespace {

using ::testing::ElementsAre;
using ::testing::Return;

using DeviceApiTest = MockDeviceTest;
using TensorApiTest = MockDeviceTest;
using ModelApiTest = MockDeviceTest;

constexpr size_t kGiB = size_t{1} << 30;

TEST_F(DeviceApiTest, ListsDevicesAndTakesZeroForTheFirst) {
  const size_t* ids = nullptr;
  uint32_t count = 0;
  EXPECT_OK(OH_NNDevice_GetAllDevicesID(&ids, &count));
  ASSERT_EQ(count, 2);
  for (const auto& [id, expected] : {std::pair(size_t{0}, "mock_test_v2_0"),
                                     {ids[0], "mock_test_v2_0"},
                                     {ids[1], "second_test_v2_0"}}) {
    const char* name = nullptr;
    EXPECT_OK(OH_NNDevice_GetName(id, &name));
    EXPECT_STREQ(name, expected);
    EXPECT_INVALID(OH_NNDevice_GetName(id, &name));
  }
  EXPECT_INVALID(OH_NNDevice_GetAllDevicesID(&ids, &count));
  OH_NN_DeviceType type = OH_NN_OTHERS;
  EXPECT_OK(OH_NNDevice_GetType(0, &type));
  EXPECT_EQ(type, OH_NN_ACCELERATOR);
}

TEST_F(DeviceApiTest, UnknownDeviceHasACodePerCall) {
  const char* name = nullptr;
  OH_NN_DeviceType type = OH_NN_OTHERS;
  EXPECT_EQ(OH_NNDevice_GetName(kNoSuchDevice, &name), OH_NN_FAILED);
  EXPECT_INVALID(OH_NNDevice_GetType(kNoSuchDevice, &type));
  EXPECT_EQ(OH_NNTensor_Create(kNoSuchDevice, MakeDesc({1})), nullptr);
  EXPECT_ERROR_TEXT("OH_NNTensor_Create: there is no device with id 100000");
}

TEST_F(DeviceApiTest, NoDevicesIsAnEmptyList) {
  const DeviceRegistry none({});
  SetDevicesForTesting(&none);
  const size_t* ids = nullptr;
  uint32_t count = 1;
  EXPECT_OK(OH_NNDevice_GetAllDevicesID(&ids, &count));
  EXPECT_EQ(ids, nullptr);
  EXPECT_EQ(count, 0);
  EXPECT_EQ(OH_NNTensor_Create(0, MakeDesc({1})), nullptr);
}

TEST(DeviceRegistryTest, SelectionOrdersAndHidesDevices) {
  const DeviceRegistry registry(
      {std::make_shared<MockDevice>("a"), std::make_shared<MockDevice>("b"),
       std::make_shared<MockDevice>("c")},
      "c, absent,a,c,");
  ASSERT_EQ(registry.listed().size(), 2);
  EXPECT_EQ((*registry.FindById(0))->info.short_name, "c");
  EXPECT_EQ(registry.listed()[1].info.short_name, "a");
  EXPECT_FALSE(registry.FindById((*registry.FindByName("b"))->id).ok());
}

TEST(TensorDescTest, StartsEmpty) {
  const Desc desc(OH_NNTensorDesc_Create());
  OH_NN_DataType type = OH_NN_BOOL;
  OH_NN_Format format = OH_NN_FORMAT_ND;
  const char* name = nullptr;
  int32_t* shape = nullptr;
  size_t size = 1;
  EXPECT_OK(OH_NNTensorDesc_GetDataType(desc, &type));
  EXPECT_OK(OH_NNTensorDesc_GetFormat(desc, &format));
  EXPECT_OK(OH_NNTensorDesc_GetName(desc, &name));
  EXPECT_OK(OH_NNTensorDesc_GetShape(desc, &shape, &size));
  EXPECT_EQ(type, OH_NN_UNKNOWN);
  EXPECT_EQ(format, OH_NN_FORMAT_NONE);
  EXPECT_STREQ(name, "");
  EXPECT_EQ(shape, nullptr);
  EXPECT_EQ(size, 0);
  EXPECT_INVALID(OH_NNTensorDesc_GetName(desc, &name));
  EXPECT_INVALID(OH_NNTensorDesc_GetElementCount(desc, &size));
  EXPECT_INVALID(OH_NNTensorDesc_GetByteSize(desc, &size));
}

TEST(TensorDescTest, RefusesValuesOutOfRange) {
  const Desc desc = MakeDesc({2}, OH_NN_UNKNOWN);
  for (const int value : {-1, 13, 100000}) {
    EXPECT_INVALID(
        OH_NNTensorDesc_SetDataType(desc, AnyValue<OH_NN_DataType>(value)));
  }
  for (const int value : {-1, 4, 100000}) {
    EXPECT_INVALID(
        OH_NNTensorDesc_SetFormat(desc, AnyValue<OH_NN_Format>(value)));
  }
  const Ints ones(11, 1);
  EXPECT_INVALID(OH_NNTensorDesc_SetShape(desc, ones.data(), 0));
  EXPECT_INVALID(OH_NNTensorDesc_SetShape(desc, ones.data(), 11));
  EXPECT_OK(OH_NNTensorDesc_SetShape(desc, ones.data(), 10));
}

TEST(TensorDescTest, ShapePointerIsTheLiveStorage) {
  const Desc desc = MakeDesc({2, 3});
  int32_t* shape = nullptr;
  size_t rank = 0;
  EXPECT_OK(OH_NNTensorDesc_GetShape(desc, &shape, &rank));
  EXPECT_INVALID(OH_NNTensorDesc_GetShape(desc, &shape, &rank));
  shape[1] = 7;
  EXPECT_OK(OH_NNTensorDesc_SetShape(desc, shape + 1, 1));
  EXPECT_THAT(ShapeOf(desc), ElementsAre(7));
}

TEST(TensorDescTest, CountsElementsAndBytes) {
  size_t size = 0;
  EXPECT_OK(
      OH_NNTensorDesc_GetElementCount(MakeDesc({2, 3}, OH_NN_UNKNOWN), &size));
  EXPECT_EQ(size, 6);
  EXPECT_INVALID(
      OH_NNTensorDesc_GetByteSize(MakeDesc({2, 3}, OH_NN_UNKNOWN), &size));
  EXPECT_OK(OH_NNTensorDesc_GetByteSize(MakeDesc({2, 3}, OH_NN_INT16), &size));
  EXPECT_EQ(size, 12);
  for (const int32_t dim : {-1, 0, -5}) {
    EXPECT_EQ(OH_NNTensorDesc_GetElementCount(MakeDesc({2, dim}), &size),
              OH_NN_DYNAMIC_SHAPE);
    EXPECT_EQ(std::exchange(size, 1), 0);
    EXPECT_OK(OH_NNTensorDesc_GetByteSize(MakeDesc({2, dim}), &size));
    EXPECT_EQ(std::exchange(size, 1), 0);
  }
  EXPECT_INVALID(
      OH_NNTensorDesc_GetElementCount(MakeDesc(Ints(3, 1 << 30)), &size));
  EXPECT_INVALID(
      OH_NNTensorDesc_GetByteSize(MakeDesc({1 << 30, 1 << 30, 4}), &size));
}

// Size and offset.
std::pair<size_t, size_t> ExtentOf(const NN_Tensor* tensor) {
  std::pair<size_t, size_t> extent;
  EXPECT_OK(OH_NNTensor_GetSize(tensor, &extent.first));
  EXPECT_OK(OH_NNTensor_GetOffset(tensor, &extent.second));
  return extent;
}

TEST_F(TensorApiTest, SizeComesFromTheDescriptorOrTheCaller) {
  EXPECT_THAT(ExtentOf(MakeTensor({2, 3})), ::testing::Pair(24, 0));
  const Tensor dynamic(OH_NNTensor_CreateWithSize(0, MakeDesc({-1}), kGiB));
  EXPECT_THAT(ExtentOf(dynamic), ::testing::Pair(kGiB, 0));
  EXPECT_THAT(ShapeOf(OH_NNTensor_GetTensorDesc(dynamic)), ElementsAre(-1));

  EXPECT_EQ(OH_NNTensor_Create(0, MakeDesc({})), nullptr);
  EXPECT_EQ(OH_NNTensor_Create(0, MakeDesc({-1})), nullptr);
  EXPECT_EQ(OH_NNTensor_Create(0, MakeDesc({(1 << 30) + 1}, OH_NN_INT8)),
            nullptr);
  EXPECT_EQ(OH_NNTensor_CreateWithSize(0, MakeDesc({2, 3}), 23), nullptr);
  EXPECT_EQ(OH_NNTensor_CreateWithSize(0, MakeDesc({-1}), 0), nullptr);
  EXPECT_EQ(OH_NNTensor_CreateWithSize(0, MakeDesc({1}), kGiB + 1), nullptr);
  EXPECT_CALL(device(), Allocate)
      .WillOnce(Return(absl::ResourceExhaustedError("device is full")));
  EXPECT_EQ(OH_NNTensor_Create(0, MakeDesc({1})), nullptr);
  EXPECT_ERROR_TEXT("device is full");
}

TEST_F(TensorApiTest, SharesTheMemoryOfAnotherTensor) {
  Floats values(1030);
  values[1024] = 5;
  Tensor whole = MakeTensor({1030}, values);
  int fd = -1;
  EXPECT_OK(OH_NNTensor_GetFd(whole, &fd));
  const Desc desc = MakeDesc({6});
  EXPECT_EQ(OH_NNTensor_CreateWithFd(0, desc, -1, 24, 0), nullptr);
  EXPECT_EQ(OH_NNTensor_CreateWithFd(0, desc, fd, 0, 0), nullptr);
  EXPECT_EQ(OH_NNTensor_CreateWithFd(0, desc, fd, 24, 25), nullptr);
  EXPECT_EQ(OH_NNTensor_CreateWithFd(0, desc, fd, 24, 1), nullptr);
  EXPECT_EQ(OH_NNTensor_CreateWithFd(0, nullptr, fd, 24, 0), nullptr);

  NN_Tensor* part = OH_NNTensor_CreateWithFd(0, desc, fd, 4120, 4096);
  EXPECT_THAT(ExtentOf(part), ::testing::Pair(4120, 4096));
  whole.Destroy();
  EXPECT_THAT(ValuesOf(part), ElementsAre(5, 0, 0, 0, 0, 0));
  EXPECT_OK(OH_NNTensor_Destroy(&part));
  EXPECT_INVALID(OH_NNTensor_Destroy(&part));
}

TEST_F(TensorApiTest, MapsARegularFileAtAnyOffset) {
  const TempDirectory folder;
  const float value = 1.5;
  WriteFile(
      folder / "data",
      "abc" + std::string(reinterpret_cast<const char*>(&value), sizeof value));
  const int fd = open((folder / "data").c_str(), O_RDWR);
  EXPECT_THAT(
      ValuesOf(Tensor(OH_NNTensor_CreateWithFd(0, MakeDesc({1}), fd, 7, 3))),
      ElementsAre(1.5));
  EXPECT_EQ(OH_NNTensor_CreateWithFd(0, MakeDesc({1}), fd, 8, 3), nullptr);
  EXPECT_ERROR_TEXT("it holds 7 bytes");
  EXPECT_EQ(close(fd), 0);
}

Quant MakeQuant(size_t scales, size_t zero_points, size_t bit_counts,
                uint32_t bits = 8) {
  Quant quant(OH_NNQuantParam_Create());
  OH_NNQuantParam_SetScales(quant, std::vector(scales, 0.5).data(), scales);
  OH_NNQuantParam_SetZeroPoints(quant, Ints(zero_points).data(), zero_points);
  OH_NNQuantParam_SetNumBits(quant, Indices(bit_counts, bits).data(),
                             bit_counts);
  return quant;
}

TEST_F(ModelApiTest, QuantParamsAreCheckedWhenAttached) {
  const Quant quant = MakeQuant(2, 1, 0);
  const uint32_t bits = 3;
  EXPECT_OK(OH_NNQuantParam_SetNumBits(quant, &bits, 1));
  EXPECT_INVALID(OH_NNQuantParam_SetNumBits(quant, &bits, 0));
  const Model model = ModelWithTensors({{1, 2, 2, 2}});
  EXPECT_INVALID(OH_NNModel_SetTensorQuantParams(model, 0, quant));
  EXPECT_INVALID(OH_NNModel_SetTensorQuantParams(model, 0, MakeQuant(1, 0, 1)));
  EXPECT_INVALID(
      OH_NNModel_SetTensorQuantParams(model, 0, MakeQuant(1, 1, 1, 4)));
  EXPECT_INVALID(OH_NNModel_SetTensorQuantParams(model, 1, MakeQuant(1, 1, 1)));
  EXPECT_OK(OH_NNModel_SetTensorQuantParams(model, 0, MakeQuant(1, 1, 1)));
  EXPECT_OK(OH_NNModel_SetTensorQuantParams(model, 0, MakeQuant(0, 0, 0)));
}

TEST_F(ModelApiTest, ScalarParameterWorksAndStrayQuantParamsAreIgnored) {
  const Model model = ModelWithTensors({{2}, {2}});
  const int8_t relu = OH_NN_FUSED_RELU;
  EXPECT_OK(OH_NNModel_AddTensorToModel(model, MakeDesc({}, OH_NN_INT8)));
  EXPECT_OK(OH_NNModel_SetTensorType(model, 2, OH_NN_LRN_BETA));
  EXPECT_OK(OH_NNModel_SetTensorType(model, 2, OH_NN_ADD_ACTIVATIONTYPE));
  EXPECT_OK(OH_NNModel_SetTensorData(model, 2, &relu, 1));
  for (const uint32_t index : {0, 1, 2}) {
    EXPECT_OK(
        OH_NNModel_SetTensorQuantParams(model, index, MakeQuant(1, 1, 1)));
  }
  EXPECT_OK(AddOperation(model, OH_NN_OPS_ADD, {0, 0}, {1}, {2}));
  Finish(model, {0}, {1});
  EXPECT_THAT(Apply(MakeExecutor(model), {-1, 3}), ElementsAre(0, 6));
}

TEST_F(ModelApiTest, ChecksTensorsAndTheirData) {
  const Model model = ModelWithTensors({{2}, {-1}});
  for (const Ints& shape : {Ints{0}, Ints{-2}, Ints{1 << 30, -1}}) {
    EXPECT_INVALID(OH_NNModel_AddTensorToModel(model, MakeDesc(shape)));
  }
  const float data[3] = {};
  EXPECT_INVALID(OH_NNModel_SetTensorData(model, 2, data, 8));
  EXPECT_INVALID(OH_NNModel_SetTensorData(model, 0, data, 12));
  EXPECT_FORBIDDEN(OH_NNModel_SetTensorData(model, 1, data, 4));
  EXPECT_OK(OH_NNModel_SetTensorData(model, 0, data, 8));
  EXPECT_INVALID(OH_NNModel_SetTensorData(model, 0, data, 8));
  for (const int value : {-1, 163, 100000}) {
    EXPECT_INVALID(
        OH_NNModel_SetTensorType(model, 0, AnyValue<OH_NN_TensorType>(value)));
  }
}

TEST_F(ModelApiTest, ChecksLegacyTensors) {
  const Model model(OH_NNModel_Construct());
  const auto add = [&](OH_NN_Tensor tensor) {
    return OH_NNModel_AddTensor(model, &tensor);
  };
  const Ints ones(201, 1);
  const uint32_t bits[] = {8, 16};
  const double scales[] = {1, 1};
  const OH_NN_QuantParam good = {1, bits, scales, ones.data()};
  const OH_NN_QuantParam wide = {2, bits, scales, ones.data()};
  const OH_NN_QuantParam partial = {1, bits, nullptr, ones.data()};
  EXPECT_OK(add({OH_NN_INT8, 0, nullptr, &good, OH_NN_ADD_ACTIVATIONTYPE}));
  EXPECT_OK(add({OH_NN_INT8, 200, ones.data()}));
  EXPECT_INVALID(add({OH_NN_INT8, 201, ones.data()}));
  EXPECT_INVALID(add({OH_NN_INT8, 0, ones.data()}));
  EXPECT_INVALID(add({OH_NN_INT8, 1, nullptr}));
  EXPECT_INVALID(add({OH_NN_INT8, 0, nullptr, &wide}));
  EXPECT_INVALID(add({OH_NN_INT8, 0, nullptr, &partial}));
  EXPECT_INVALID(add({AnyValue<OH_NN_DataType>(100000)}));
  EXPECT_INVALID(add({.type = AnyValue<OH_NN_TensorType>(100000)}));
}

TEST_F(ModelApiTest, ChecksIndexLists) {
  const Model model = ModelWithTensors({{2}, {2}, {2}});
  EXPECT_OK(OH_NNModel_SetTensorType(model, 2, OH_NN_CLIP_MAX));
  for (const Indices& inputs :
       {Indices{}, Indices(201), Indices{3}, Indices{2}, Indices{1}}) {
    EXPECT_INVALID(AddOperation(model, OH_NN_OPS_RELU, inputs, {1}));
    EXPECT_INVALID(Specify(model, inputs, {1}));
  }
  uint32_t indices[] = {0, 1};
  const OH_NN_UInt32Array in = {indices, 1};
  const OH_NN_UInt32Array out = {indices + 1, 1};
  const OH_NN_UInt32Array inconsistent = {indices, 0};
  EXPECT_INVALID(
      OH_NNModel_AddOperation(model, OH_NN_OPS_RELU, &inconsistent, &in, &out));
  // 1000 is an extension operator, which only importers may use.
  for (const int op : {-1, 0, 109, 1000, 100000}) {
    EXPECT_INVALID(
        AddOperation(model, AnyValue<OH_NN_OperationType>(op), {0}, {1}));
  }
}

TEST_F(ModelApiTest, ErrorNamesTheNodeAndTheParameter) {
  const Model model = ModelWithTensors({{2, 2}, {2, 2}, {2, 2}});
  EXPECT_OK(OH_NNModel_AddTensorToModel(model, MakeDesc({}, OH_NN_INT32)));
  EXPECT_OK(OH_NNModel_SetTensorType(model, 3, OH_NN_MATMUL_TRANSPOSE_B));
  EXPECT_OK(AddOperation(model, OH_NN_OPS_RELU, {0}, {1}));
  EXPECT_INVALID(AddOperation(model, OH_NN_OPS_MATMUL, {0, 1}, {2}, {3}));
  EXPECT_STREQ(NNRT_GetLastError(),
               "OH_NNModel_AddOperation: MatMul (node 1): 'transpose_b' "
               "(tensor 3): expected BOOL, found INT32");
}

TEST_F(ModelApiTest, FinishNeedsAWholeModelAndEndsChanges) {
  EXPECT_FORBIDDEN(OH_NNModel_Finish(ModelWithTensors({})));
  const Model model = ModelWithTensors({{1}, {1}});
  EXPECT_FORBIDDEN(OH_NNModel_Finish(model));
  EXPECT_OK(AddOperation(model, OH_NN_OPS_RELU, {0}, {1}));
  EXPECT_FORBIDDEN(OH_NNModel_Finish(model));
  EXPECT_OK(Specify(model, {0}, {1}));
  EXPECT_FORBIDDEN(Specify(model, {0}, {1}));
  EXPECT_OK(OH_NNModel_Finish(model));

  const float value = 0;
  const OH_NN_Tensor tensor = {OH_NN_FLOAT32};
  EXPECT_FORBIDDEN(OH_NNModel_Finish(model));
  EXPECT_FORBIDDEN(OH_NNModel_AddTensorToModel(model, MakeDesc({1})));
  EXPECT_FORBIDDEN(OH_NNModel_AddTensor(model, &tensor));
  EXPECT_FORBIDDEN(OH_NNModel_SetTensorData(model, 0, &value, 4));
  EXPECT_FORBIDDEN(OH_NNModel_SetTensorType(model, 0, OH_NN_TENSOR));
  EXPECT_FORBIDDEN(
      OH_NNModel_SetTensorQuantParams(model, 0, MakeQuant(1, 1, 1)));
  EXPECT_FORBIDDEN(AddOperation(model, OH_NN_OPS_RELU, {0}, {1}));
}

TEST_F(ModelApiTest, SupportIsAnsweredEvenForShapesThatDisagree) {
  const Model model = ModelWithTensors({{2}, {3}, {4}});
  EXPECT_OK(AddOperation(model, OH_NN_OPS_ADD, {0, 0}, {1}));
  EXPECT_OK(AddOperation(model, OH_NN_OPS_RELU, {1}, {2}));
  const bool* flags = nullptr;
  uint32_t count = 0;
  const auto query = [&](size_t id) {
    return OH_NNModel_GetAvailableOperations(model, id, &flags, &count);
  };
  EXPECT_FORBIDDEN(query(0));
  Finish(model, {0}, {2});
  EXPECT_EQ(query(kNoSuchDevice), OH_NN_FAILED);
  EXPECT_CALL(device(), QuerySupport)
      .WillOnce(Return(InvalidError("broken")))
      .WillOnce(Return(std::vector<absl::Status>(1)))
      .WillOnce(Return(std::vector{absl::OkStatus(), UnsupportedError("no")}));
  EXPECT_EQ(query(0), OH_NN_FAILED);
  EXPECT_EQ(query(0), OH_NN_FAILED);
  EXPECT_OK(query(0));
  EXPECT_THAT(std::vector(flags, flags + count), ElementsAre(true, false));
  EXPECT_INVALID(query(0));
}

}  // namespace
}  // namespace nnrt::app
