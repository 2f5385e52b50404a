#include "test/stress/client.h"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <future>
#include <utility>

#include "nnrt/extensions.h"
#include "test/stress/gauges.h"

namespace nnrt::stress {

namespace {

constexpr size_t kTensorBytes = 1 << 18;

template <typename Body>
void Insist(const Body& body) {
  for (;;) {
    const int64_t faults = FaultCount();
    OH_NN_ReturnCode code = OH_NN_FAILED;
    {
      const FaultWindow window;
      code = body();
    }
    if (code == OH_NN_SUCCESS) return;
    if (code == OH_NN_MEMORY_ERROR && FaultCount() > faults) continue;
    std::fprintf(stderr, "code %d: %s\n", code, NNRT_GetLastError());
    std::_Exit(EXIT_FAILURE);
  }
}

template <typename Function, typename... Args>
void Call(Function function, Args... args) {
  Insist([&] { return function(args...); });
}

template <typename Function, typename... Args>
auto* Make(Function function, Args... args) {
  decltype(function(args...)) made = nullptr;
  Insist([&] {
    made = function(args...);
    return made != nullptr ? OH_NN_SUCCESS : OH_NN_MEMORY_ERROR;
  });
  return made;
}

std::vector<int32_t> ShapeOf(const NN_TensorDesc* desc) {
  int32_t* dims = nullptr;
  size_t rank = 0;
  Call(OH_NNTensorDesc_GetShape, desc, &dims, &rank);
  return {dims, dims + rank};
}

std::vector<NN_Tensor*> MakeTensors(
    const OH_NNExecutor* executor,
    decltype(OH_NNExecutor_GetInputCount) get_count,
    decltype(OH_NNExecutor_CreateInputTensorDesc) describe) {
  size_t count = 0;
  Call(get_count, executor, &count);
  std::vector<NN_Tensor*> tensors;
  for (size_t i = 0; i < count; ++i) {
    NN_TensorDesc* desc = Make(describe, executor, i);
    tensors.push_back(Make(OH_NNTensor_CreateWithSize, 0, desc, kTensorBytes));
    Call(OH_NNTensorDesc_Destroy, &desc);
  }
  return tensors;
}

size_t ByteSize(const NN_Tensor* tensor) {
  size_t bytes = 0;
  Call(OH_NNTensorDesc_GetByteSize, OH_NNTensor_GetTensorDesc(tensor), &bytes);
  return bytes;
}

}  // namespace

Client::Client(const Request& request)
    : compilation_(Make(OH_NNCompilation_ConstructWithOfflineModelFile,
                        request.path.c_str())) {
  for (const auto& [name, value] : request.configs) {
    if (name == "cache") {
      Call(OH_NNCompilation_SetCache, compilation_, value.c_str(), 1);
    } else {
      Call(OH_NNCompilation_AddExtensionConfig, compilation_, name.c_str(),
           value.data(), value.size());
    }
  }
  Call(OH_NNCompilation_Build, compilation_);
  executor_ = Make(OH_NNExecutor_Construct, compilation_);
  inputs_ = MakeTensors(executor_, OH_NNExecutor_GetInputCount,
                        OH_NNExecutor_CreateInputTensorDesc);
  outputs_ = MakeTensors(executor_, OH_NNExecutor_GetOutputCount,
                         OH_NNExecutor_CreateOutputTensorDesc);
}

Client::~Client() {
  const FaultWindow window;
  OH_NNCompilation_Destroy(&compilation_);
  OH_NNExecutor_Destroy(&executor_);
  for (NN_Tensor*& tensor : inputs_) OH_NNTensor_Destroy(&tensor);
  for (NN_Tensor*& tensor : outputs_) OH_NNTensor_Destroy(&tensor);
}

void Client::Feed(int first, int rest) {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    NN_TensorDesc* declared =
        Make(OH_NNExecutor_CreateInputTensorDesc, executor_, i);
    std::vector<int32_t> dims = ShapeOf(declared);
    Call(OH_NNTensorDesc_Destroy, &declared);
    int extent = first;
    for (int32_t& dim : dims) dim = dim < 0 ? std::exchange(extent, rest) : dim;
    Call(OH_NNTensorDesc_SetShape, OH_NNTensor_GetTensorDesc(inputs_[i]),
         dims.data(), dims.size());
    std::generate_n(
        static_cast<float*>(OH_NNTensor_GetDataBuffer(inputs_[i])),
        std::min(ByteSize(inputs_[i]), kTensorBytes) / sizeof(float),
        [at = 0]() mutable { return static_cast<float>(at++ % 7 - 3) / 4; });
  }
}

void Client::Run() {
  Call(OH_NNExecutor_RunSync, executor_, inputs_.data(), inputs_.size(),
       outputs_.data(), outputs_.size());
}

void Client::RunAsync() {
  using Promise = std::promise<OH_NN_ReturnCode>;
  Call(OH_NNExecutor_SetOnRunDone, executor_,
       [](void* done, OH_NN_ReturnCode code, void** /*outputs*/,
          int32_t /*count*/) {
         Promise(std::move(*static_cast<Promise*>(done))).set_value(code);
       });
  // Made outside the window: one for an injected fault, and one to succeed.
  Promise promises[2];
  Promise* next = promises;
  Insist([&] {
    std::future<OH_NN_ReturnCode> done = next->get_future();
    const OH_NN_ReturnCode code =
        OH_NNExecutor_RunAsync(executor_, inputs_.data(), inputs_.size(),
                               outputs_.data(), outputs_.size(), 0, next++);
    return code == OH_NN_SUCCESS ? done.get() : code;
  });
}

size_t Client::Hash() const {
  std::string bytes;
  for (const NN_Tensor* tensor : outputs_) {
    for (const int32_t dim : ShapeOf(OH_NNTensor_GetTensorDesc(tensor))) {
      bytes += std::to_string(dim) + ",";
    }
    bytes.append(static_cast<const char*>(OH_NNTensor_GetDataBuffer(tensor)),
                 ByteSize(tensor));
  }
  return std::hash<std::string>()(bytes);
}

}  // namespace nnrt::stress
