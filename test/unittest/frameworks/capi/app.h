// The few lines that every app writes around the C API.
#ifndef NNRT_TEST_UNITTEST_FRAMEWORKS_CAPI_APP_H_
#define NNRT_TEST_UNITTEST_FRAMEWORKS_CAPI_APP_H_

#include <gmock/gmock.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "neural_network_runtime/neural_network_runtime.h"
#include "nnrt/extensions.h"

#define EXPECT_OK(call) EXPECT_EQ(call, OH_NN_SUCCESS) << NNRT_GetLastError()
#define EXPECT_INVALID(call) EXPECT_EQ(call, OH_NN_INVALID_PARAMETER)
#define EXPECT_FORBIDDEN(call) EXPECT_EQ(call, OH_NN_OPERATION_FORBIDDEN)
#define EXPECT_ERROR_TEXT(text) \
  EXPECT_THAT(NNRT_GetLastError(), ::testing::HasSubstr(text))

namespace nnrt::app {

inline constexpr size_t kNoSuchDevice = 100000;

using Ints = std::vector<int32_t>;
using Floats = std::vector<float>;

// Owns a handle, and passes for it.
template <typename T, auto kDestroy>
class Owned {
 public:
  explicit Owned(T* handle = nullptr) : handle_(handle) {}
  Owned(Owned&& other) noexcept
      : handle_(std::exchange(other.handle_, nullptr)) {}
  ~Owned() { Destroy(); }

  void Destroy() {
    if (handle_ != nullptr) kDestroy(&handle_);
    EXPECT_EQ(handle_, nullptr);
  }
  T* get() const { return handle_; }
  // NOLINTNEXTLINE(google-explicit-constructor)
  operator T*() const { return handle_; }

 private:
  T* handle_;
};

using Model = Owned<OH_NNModel, OH_NNModel_Destroy>;
using Compilation = Owned<OH_NNCompilation, OH_NNCompilation_Destroy>;
using Executor = Owned<OH_NNExecutor, OH_NNExecutor_Destroy>;
using Desc = Owned<NN_TensorDesc, OH_NNTensorDesc_Destroy>;
using Tensor = Owned<NN_Tensor, OH_NNTensor_Destroy>;
using Quant = Owned<NN_QuantParam, OH_NNQuantParam_Destroy>;

// An enum with any value, as C callers may pass one.
template <typename Enum>
Enum AnyValue(int value) {
  return static_cast<Enum>(value);
}

// An empty `shape` leaves it unset.
Desc MakeDesc(const Ints& shape, OH_NN_DataType type = OH_NN_FLOAT32);
Tensor MakeTensor(const Ints& shape, const Floats& values = {});
Ints ShapeOf(const NN_TensorDesc* desc);
Ints OutputShape(OH_NNExecutor* executor, uint32_t index = 0);
// As many as the tensor's shape says.
Floats ValuesOf(const NN_Tensor* tensor);

using Indices = std::vector<uint32_t>;

// Adds FLOAT32 tensors, named "t0", "t1" and so on.
Model ModelWithTensors(const std::vector<Ints>& shapes);
OH_NN_ReturnCode AddOperation(OH_NNModel* model, OH_NN_OperationType op,
                              Indices inputs, Indices outputs,
                              Indices params = {});
OH_NN_ReturnCode Specify(OH_NNModel* model, Indices inputs, Indices outputs);
void Finish(OH_NNModel* model, Indices inputs, Indices outputs);

// t2 = t0 + t1, both of them inputs.
Model SumModel(const Ints& shape = {2});
// t2 = t0 + addend.
Model PlusModel(float addend, const Ints& shape = {2});

OH_NN_ReturnCode AddConfig(OH_NNCompilation* compilation, const char* name,
                           const std::string& value);
// Builds the compilation first.
Executor MakeExecutor(OH_NNCompilation* compilation);
Executor MakeExecutor(const OH_NNModel* model, size_t device_id = 0);

OH_NN_ReturnCode RunSync(OH_NNExecutor* executor,
                         std::vector<NN_Tensor*> inputs,
                         std::vector<NN_Tensor*> outputs);
// Runs a model with one input and one output, both of rank 1.
Floats Apply(OH_NNExecutor* executor, const Floats& values);

// A new, empty directory that goes away with the object.
class TempDirectory {
 public:
  TempDirectory();
  TempDirectory(const TempDirectory&) = delete;
  ~TempDirectory();

  std::string operator/(const std::string& name) const {
    return path_ + "/" + name;
  }
  const char* path() const { return path_.c_str(); }
  std::vector<std::string> Names() const;

 private:
  std::string path_;
};

std::vector<std::string> NamesIn(const std::string& directory);
std::string ReadFile(const std::string& path);
void WriteFile(const std::string& path, const std::string& bytes);

}  // namespace nnrt::app

#endif  // NNRT_TEST_UNITTEST_FRAMEWORKS_CAPI_APP_H_
