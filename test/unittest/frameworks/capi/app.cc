#include "test/unittest/frameworks/capi/app.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <utility>

namespace nnrt::app {

namespace {

OH_NN_UInt32Array ArrayOf(Indices& indices) {
  return {indices.empty() ? nullptr : indices.data(),
          static_cast<uint32_t>(indices.size())};
}

}  // namespace

Desc MakeDesc(const Ints& shape, OH_NN_DataType type) {
  Desc desc(OH_NNTensorDesc_Create());
  EXPECT_OK(OH_NNTensorDesc_SetDataType(desc, type));
  if (!shape.empty()) {
    EXPECT_OK(OH_NNTensorDesc_SetShape(desc, shape.data(), shape.size()));
  }
  return desc;
}

Tensor MakeTensor(const Ints& shape, const Floats& values) {
  Tensor tensor(OH_NNTensor_Create(0, MakeDesc(shape)));
  std::copy(values.begin(), values.end(),
            static_cast<float*>(OH_NNTensor_GetDataBuffer(tensor)));
  return tensor;
}

Ints ShapeOf(const NN_TensorDesc* desc) {
  int32_t* dims = nullptr;
  size_t rank = 0;
  EXPECT_OK(OH_NNTensorDesc_GetShape(desc, &dims, &rank));
  return {dims, dims + rank};
}

Ints OutputShape(OH_NNExecutor* executor, uint32_t index) {
  int32_t* dims = nullptr;
  uint32_t rank = 0;
  EXPECT_OK(OH_NNExecutor_GetOutputShape(executor, index, &dims, &rank));
  return {dims, dims + rank};
}

Floats ValuesOf(const NN_Tensor* tensor) {
  size_t count = 0;
  EXPECT_OK(OH_NNTensorDesc_GetElementCount(OH_NNTensor_GetTensorDesc(tensor),
                                            &count));
  Floats values(count);
  // By bytes: the tensor may be misaligned.
  std::copy_n(static_cast<const char*>(OH_NNTensor_GetDataBuffer(tensor)),
              count * sizeof(float), reinterpret_cast<char*>(values.data()));
  return values;
}

Model ModelWithTensors(const std::vector<Ints>& shapes) {
  Model model(OH_NNModel_Construct());
  for (size_t i = 0; i < shapes.size(); ++i) {
    const Desc desc = MakeDesc(shapes[i]);
    EXPECT_OK(OH_NNTensorDesc_SetName(desc, ("t" + std::to_string(i)).c_str()));
    EXPECT_OK(OH_NNModel_AddTensorToModel(model, desc));
  }
  return model;
}

OH_NN_ReturnCode AddOperation(OH_NNModel* model, OH_NN_OperationType op,
                              Indices inputs, Indices outputs, Indices params) {
  const OH_NN_UInt32Array lists[] = {ArrayOf(params), ArrayOf(inputs),
                                     ArrayOf(outputs)};
  return OH_NNModel_AddOperation(model, op, &lists[0], &lists[1], &lists[2]);
}

OH_NN_ReturnCode Specify(OH_NNModel* model, Indices inputs, Indices outputs) {
  const OH_NN_UInt32Array lists[] = {ArrayOf(inputs), ArrayOf(outputs)};
  return OH_NNModel_SpecifyInputsAndOutputs(model, &lists[0], &lists[1]);
}

void Finish(OH_NNModel* model, Indices inputs, Indices outputs) {
  EXPECT_OK(Specify(model, std::move(inputs), std::move(outputs)));
  EXPECT_OK(OH_NNModel_Finish(model));
}

Model SumModel(const Ints& shape) {
  Model model = ModelWithTensors({shape, shape, shape});
  EXPECT_OK(AddOperation(model, OH_NN_OPS_ADD, {0, 1}, {2}));
  Finish(model, {0, 1}, {2});
  return model;
}

Model PlusModel(float addend, const Ints& shape) {
  Model model = ModelWithTensors({shape, {}, shape});
  EXPECT_OK(OH_NNModel_SetTensorData(model, 1, &addend, sizeof addend));
  EXPECT_OK(AddOperation(model, OH_NN_OPS_ADD, {0, 1}, {2}));
  Finish(model, {0}, {2});
  return model;
}

OH_NN_ReturnCode AddConfig(OH_NNCompilation* compilation, const char* name,
                           const std::string& value) {
  return OH_NNCompilation_AddExtensionConfig(compilation, name, value.data(),
                                             value.size());
}

Executor MakeExecutor(OH_NNCompilation* compilation) {
  EXPECT_OK(OH_NNCompilation_Build(compilation));
  return Executor(OH_NNExecutor_Construct(compilation));
}

Executor MakeExecutor(const OH_NNModel* model, size_t device_id) {
  const Compilation compilation(OH_NNCompilation_Construct(model));
  EXPECT_OK(OH_NNCompilation_SetDevice(compilation, device_id));
  return MakeExecutor(compilation);
}

OH_NN_ReturnCode RunSync(OH_NNExecutor* executor,
                         std::vector<NN_Tensor*> inputs,
                         std::vector<NN_Tensor*> outputs) {
  return OH_NNExecutor_RunSync(executor, inputs.data(), inputs.size(),
                               outputs.data(), outputs.size());
}

Floats Apply(OH_NNExecutor* executor, const Floats& values) {
  const Ints shape = {static_cast<int32_t>(values.size())};
  const Tensor result = MakeTensor(shape);
  EXPECT_OK(RunSync(executor, {MakeTensor(shape, values)}, {result}));
  return ValuesOf(result);
}

TempDirectory::TempDirectory() : path_(::testing::TempDir() + "nnrt-XXXXXX") {
  EXPECT_NE(mkdtemp(path_.data()), nullptr);
}

TempDirectory::~TempDirectory() { std::filesystem::remove_all(path_); }

std::vector<std::string> TempDirectory::Names() const { return NamesIn(path_); }

std::vector<std::string> NamesIn(const std::string& directory) {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(directory)) {
    names.push_back(entry.path().filename());
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::string ReadFile(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

void WriteFile(const std::string& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

}  // namespace nnrt::app
