// Sequences of C API calls. An input is a script with one call a line, named
// without "OH_NN". The steps below stand in where a function's arguments cannot
// be told from their types, or where an app would make several calls.
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <future>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "test/fuzz/api_arguments.h"

namespace nnrt::fuzz {

namespace {

using Tensors = std::vector<NN_Tensor*>;

// A script chooses among a few names, and never spells a path.
std::string PathOf(uint8_t choice) {
  constexpr const char* kNames[] = {"model", ".", "0.nncache", "absent/model"};
  return ScratchPath(kNames[choice % std::size(kNames)]);
}

OH_NNModel* ConstructModel(Client& client) {
  client.operands.clear();
  return OH_NNModel_Construct();
}

OH_NN_ReturnCode AddOperand(Client& client, OH_NNModel* model,
                            OH_NN_DataType type, OH_NN_Format format,
                            const int32_t* dims, size_t rank) {
  NN_TensorDesc* desc = OH_NNTensorDesc_Create();
  OH_NNTensorDesc_SetDataType(desc, type);
  OH_NNTensorDesc_SetFormat(desc, format);
  OH_NNTensorDesc_SetShape(desc, dims, rank);
  Client::Operand operand;
  OH_NNTensorDesc_GetDataType(desc, &operand.type);
  OH_NNTensorDesc_GetByteSize(desc, &operand.bytes);
  const OH_NN_ReturnCode code = OH_NNModel_AddTensorToModel(model, desc);
  OH_NNTensorDesc_Destroy(&desc);
  if (code == OH_NN_SUCCESS) client.operands.push_back(operand);
  return code;
}

// Repeats the values as often as they fit.
void Fill(void* data, size_t bytes, OH_NN_DataType code,
          const std::vector<double>& values) {
  const auto type = static_cast<DataType>(code);
  if (values.empty() || type == DataType::kUnknown) return;
  std::vector<std::byte> pattern(values.size() * SizeOf(type));
  ConvertElements(DataType::kFloat64, values.data(), type, pattern.data(),
                  std::ssize(values));
  for (size_t done = 0; done < bytes; done += pattern.size()) {
    std::memcpy(static_cast<std::byte*>(data) + done, pattern.data(),
                std::min(pattern.size(), bytes - done));
  }
}

void SetValues(Client& client, OH_NNModel* model, uint32_t index,
               Words& words) {
  if (index >= client.operands.size()) return;
  const Client::Operand& operand = client.operands[index];
  std::vector<char> data(std::min(operand.bytes, kMostSharedBytes));
  Fill(data.data(), data.size(), operand.type, words.NextReals());
  Keep(client,
       OH_NNModel_SetTensorData(model, index, data.data(), data.size()));
}

OH_NN_ReturnCode SaveModel(OH_NNModel* model, uint8_t path) {
  return NNRT_SaveModel(model, PathOf(path).c_str());
}

OH_NN_ReturnCode SaveCompilation(OH_NNCompilation* compilation, uint8_t path) {
  return NNRT_SaveCompilation(compilation, PathOf(path).c_str());
}

OH_NNCompilation* ConstructWithFile(uint8_t path) {
  return OH_NNCompilation_ConstructWithOfflineModelFile(PathOf(path).c_str());
}

OH_NN_ReturnCode SetCache(OH_NNCompilation* compilation, uint8_t path,
                          uint32_t version) {
  return OH_NNCompilation_SetCache(compilation, PathOf(path).c_str(), version);
}

OH_NN_ReturnCode AddConfig(OH_NNCompilation* compilation, const char* name,
                           const void* value, size_t size) {
  if (absl::NullSafeStringView(name) == kFaultConfig) name = "other";
  // Each thread count keeps a team of threads for the life of the process.
  if (absl::NullSafeStringView(name) == "threads") {
    size = std::min<size_t>(size, 1);
  }
  return OH_NNCompilation_AddExtensionConfig(compilation, name, value, size);
}

std::vector<char>& Lend(Client& client, size_t size) {
  return client.lent.emplace_back(std::min(size, kMostSharedBytes));
}

OH_NN_ReturnCode ExportCache(Client& client, OH_NNCompilation* compilation,
                             size_t room) {
  std::vector<char>& buffer = Lend(client, room);
  size_t size = 0;
  const OH_NN_ReturnCode code = OH_NNCompilation_ExportCacheToBuffer(
      compilation, buffer.data(), buffer.size(), &size);
  if (code == OH_NN_SUCCESS) buffer.resize(size);
  return code;
}

// These two take the latest export, or whatever else was lent last.
void ImportCache(Client& client, OH_NNCompilation* compilation) {
  if (client.lent.empty()) return;
  const std::vector<char>& buffer = client.lent.back();
  Keep(client, OH_NNCompilation_ImportCacheFromBuffer(
                   compilation, buffer.data(), buffer.size()));
}

OH_NNCompilation* ConstructWithBuffer(Client& client) {
  if (client.lent.empty()) return nullptr;
  const std::vector<char>& buffer = client.lent.back();
  return OH_NNCompilation_ConstructWithOfflineModelBuffer(buffer.data(),
                                                          buffer.size());
}

// The file is that of another tensor.
NN_Tensor* CreateWithFd(NN_TensorDesc* desc, NN_Tensor* other, size_t size,
                        size_t offset) {
  int fd = -1;
  OH_NNTensor_GetFd(other, &fd);
  return OH_NNTensor_CreateWithFd(0, desc, fd, size, offset);
}

OH_NN_ReturnCode Reshape(NN_Tensor* tensor, const int32_t* dims, size_t rank) {
  return OH_NNTensorDesc_SetShape(OH_NNTensor_GetTensorDesc(tensor), dims,
                                  rank);
}

OH_NN_ReturnCode Retype(NN_Tensor* tensor, OH_NN_DataType type) {
  return OH_NNTensorDesc_SetDataType(OH_NNTensor_GetTensorDesc(tensor), type);
}

void FillTensor(NN_Tensor* tensor, const std::vector<double>& values) {
  size_t size = 0;
  size_t offset = 0;
  OH_NN_DataType type = OH_NN_UNKNOWN;
  OH_NNTensor_GetSize(tensor, &size);
  OH_NNTensor_GetOffset(tensor, &offset);
  OH_NNTensorDesc_GetDataType(OH_NNTensor_GetTensorDesc(tensor), &type);
  Fill(OH_NNTensor_GetDataBuffer(tensor), size - offset, type, values);
}

// Makes a tensor for each input and then each output, with `extent` for the
// dynamic dimensions, and runs on them.
OH_NN_ReturnCode Infer(Client& client, OH_NNExecutor* executor, int32_t extent,
                       Words& words) {
  constexpr size_t kSpare = 4096;
  const std::vector<double> values = words.NextReals();
  const auto make = [&](auto describe, size_t spare) {
    Tensors tensors;
    while (NN_TensorDesc* desc = describe(executor, tensors.size())) {
      int32_t* dims = nullptr;
      size_t rank = 0;
      OH_NNTensorDesc_GetShape(desc, &dims, &rank);
      std::vector<int32_t> shape(dims, dims + rank);
      std::replace(shape.begin(), shape.end(), -1, extent);
      OH_NNTensorDesc_SetShape(desc, shape.data(), rank);
      size_t size = 0;
      OH_NNTensorDesc_GetByteSize(desc, &size);
      tensors.push_back(OH_NNTensor_CreateWithSize(
          0, desc, std::clamp<size_t>(size, spare, kMostSharedBytes)));
      OH_NNTensorDesc_Destroy(&desc);
      Keep(client, tensors.back());
      FillTensor(tensors.back(), values);
    }
    return tensors;
  };
  Tensors inputs = make(OH_NNExecutor_CreateInputTensorDesc, 1);
  Tensors outputs = make(OH_NNExecutor_CreateOutputTensorDesc, kSpare);
  return OH_NNExecutor_RunSync(executor, inputs.data(), inputs.size(),
                               outputs.data(), outputs.size());
}

Tensors NextTensors(Client& client, Words& words) {
  Tensors tensors;
  for (const uint32_t age : words.NextList<uint32_t>()) {
    tensors.push_back(client.All<NN_Tensor>().Get(age));
  }
  return tensors;
}

OH_NN_ReturnCode RunSync(Client& client, OH_NNExecutor* executor,
                         Words& words) {
  Tensors inputs = NextTensors(client, words);
  Tensors outputs = NextTensors(client, words);
  return OH_NNExecutor_RunSync(executor, inputs.data(), inputs.size(),
                               outputs.data(), outputs.size());
}

OH_NN_ReturnCode SetOnRunDone(OH_NNExecutor* executor) {
  return OH_NNExecutor_SetOnRunDone(
      executor, [](void* done, OH_NN_ReturnCode /*code*/, void** /*outputs*/,
                   int32_t /*count*/) {
        // The waiter may go as soon as it is told, so the promise moves here
        // first.
        std::promise(std::move(*static_cast<std::promise<void>*>(done)))
            .set_value();
      });
}

OH_NN_ReturnCode SetOnServiceDied(OH_NNExecutor* executor) {
  return OH_NNExecutor_SetOnServiceDied(executor, [](void* /*user_data*/) {});
}

// The tensors are the run's until its callback, so the script waits for that.
OH_NN_ReturnCode RunAsync(Client& client, OH_NNExecutor* executor,
                          int32_t timeout, bool then_destroy, Words& words) {
  Tensors inputs = NextTensors(client, words);
  Tensors outputs = NextTensors(client, words);
  std::promise<void> done;
  const std::future<void> called_back = done.get_future();
  const OH_NN_ReturnCode code =
      OH_NNExecutor_RunAsync(executor, inputs.data(), inputs.size(),
                             outputs.data(), outputs.size(), timeout, &done);
  if (code != OH_NN_SUCCESS) return code;
  if (then_destroy) client.DestroyExecutor(executor);
  called_back.wait();
  return code;
}

void DestroyExecutor(Client& client, OH_NNExecutor* executor) {
  client.DestroyExecutor(executor);
}

OH_NN_ReturnCode SetOutput(Client& client, OH_NNExecutor* executor,
                           uint32_t index, size_t size) {
  std::vector<char>& buffer = Lend(client, size);
  return OH_NNExecutor_SetOutput(executor, index, buffer.data(), buffer.size());
}

template <auto kAllocate, auto kDestroy>
OH_NN_Memory* Allocate(Client& client, OH_NNExecutor* executor, uint32_t index,
                       size_t size) {
  OH_NN_Memory* memory = kAllocate(executor, index, size);
  if (size > kMostSharedBytes) kDestroy(executor, index, &memory);
  client.allocations[memory] = {executor, index, kDestroy};
  return memory;
}

template <auto kFunction>
void Step(Client& client, Words& words) {
  CallWith(client, words, kFunction);
}

#define NNRT_AS_IT_IS(name) \
  { #name, Step < OH_NN##name> }

const std::map<absl::string_view, void (*)(Client&, Words&)> kSteps = {
    NNRT_AS_IT_IS(Device_GetAllDevicesID),
    NNRT_AS_IT_IS(Device_GetName),
    NNRT_AS_IT_IS(Device_GetType),

    NNRT_AS_IT_IS(QuantParam_Create),
    NNRT_AS_IT_IS(QuantParam_SetScales),
    NNRT_AS_IT_IS(QuantParam_SetZeroPoints),
    NNRT_AS_IT_IS(QuantParam_SetNumBits),
    NNRT_AS_IT_IS(QuantParam_Destroy),

    NNRT_AS_IT_IS(TensorDesc_Create),
    NNRT_AS_IT_IS(TensorDesc_SetName),
    NNRT_AS_IT_IS(TensorDesc_GetName),
    NNRT_AS_IT_IS(TensorDesc_SetDataType),
    NNRT_AS_IT_IS(TensorDesc_GetDataType),
    NNRT_AS_IT_IS(TensorDesc_SetShape),
    NNRT_AS_IT_IS(TensorDesc_GetShape),
    NNRT_AS_IT_IS(TensorDesc_SetFormat),
    NNRT_AS_IT_IS(TensorDesc_GetFormat),
    NNRT_AS_IT_IS(TensorDesc_GetElementCount),
    NNRT_AS_IT_IS(TensorDesc_GetByteSize),
    NNRT_AS_IT_IS(TensorDesc_Destroy),

    {"Model_Construct", Step<ConstructModel>},
    {"Operand", Step<AddOperand>},
    {"Values", Step<SetValues>},
    NNRT_AS_IT_IS(Model_AddTensor),
    NNRT_AS_IT_IS(Model_AddTensorToModel),
    NNRT_AS_IT_IS(Model_SetTensorData),
    NNRT_AS_IT_IS(Model_SetTensorQuantParams),
    NNRT_AS_IT_IS(Model_SetTensorType),
    NNRT_AS_IT_IS(Model_AddOperation),
    NNRT_AS_IT_IS(Model_SpecifyInputsAndOutputs),
    NNRT_AS_IT_IS(Model_Finish),
    NNRT_AS_IT_IS(Model_GetAvailableOperations),
    NNRT_AS_IT_IS(Model_Destroy),
    {"SaveModel", Step<SaveModel>},

    NNRT_AS_IT_IS(Compilation_Construct),
    NNRT_AS_IT_IS(Compilation_ConstructForCache),
    {"Compilation_ConstructWithOfflineModelFile", Step<ConstructWithFile>},
    {"Compilation_ConstructWithOfflineModelBuffer", Step<ConstructWithBuffer>},
    {"Compilation_ExportCacheToBuffer", Step<ExportCache>},
    {"Compilation_ImportCacheFromBuffer", Step<ImportCache>},
    {"Compilation_AddExtensionConfig", Step<AddConfig>},
    {"Compilation_SetCache", Step<SetCache>},
    NNRT_AS_IT_IS(Compilation_SetDevice),
    NNRT_AS_IT_IS(Compilation_SetPerformanceMode),
    NNRT_AS_IT_IS(Compilation_SetPriority),
    NNRT_AS_IT_IS(Compilation_EnableFloat16),
    NNRT_AS_IT_IS(Compilation_Build),
    NNRT_AS_IT_IS(Compilation_Destroy),
    {"SaveCompilation", Step<SaveCompilation>},

    NNRT_AS_IT_IS(Tensor_Create),
    NNRT_AS_IT_IS(Tensor_CreateWithSize),
    {"Tensor_CreateWithFd", Step<CreateWithFd>},
    {"Reshape", Step<Reshape>},
    {"Retype", Step<Retype>},
    NNRT_AS_IT_IS(Tensor_GetFd),
    NNRT_AS_IT_IS(Tensor_GetSize),
    NNRT_AS_IT_IS(Tensor_GetOffset),
    NNRT_AS_IT_IS(Tensor_Destroy),

    NNRT_AS_IT_IS(Executor_Construct),
    NNRT_AS_IT_IS(Executor_GetInputCount),
    NNRT_AS_IT_IS(Executor_GetOutputCount),
    NNRT_AS_IT_IS(Executor_CreateInputTensorDesc),
    NNRT_AS_IT_IS(Executor_CreateOutputTensorDesc),
    NNRT_AS_IT_IS(Executor_GetInputDimRange),
    NNRT_AS_IT_IS(Executor_GetOutputShape),
    {"Infer", Step<Infer>},
    {"Executor_RunSync", Step<RunSync>},
    {"Executor_SetOnRunDone", Step<SetOnRunDone>},
    {"Executor_SetOnServiceDied", Step<SetOnServiceDied>},
    {"Executor_RunAsync", Step<RunAsync>},
    {"Executor_Destroy", Step<DestroyExecutor>},

    NNRT_AS_IT_IS(Executor_SetInput),
    {"Executor_SetOutput", Step<SetOutput>},
    {"Executor_AllocateInputMemory",
     Step<Allocate<OH_NNExecutor_AllocateInputMemory,
                   OH_NNExecutor_DestroyInputMemory>>},
    {"Executor_AllocateOutputMemory",
     Step<Allocate<OH_NNExecutor_AllocateOutputMemory,
                   OH_NNExecutor_DestroyOutputMemory>>},
    NNRT_AS_IT_IS(Executor_SetInputWithMemory),
    NNRT_AS_IT_IS(Executor_SetOutputWithMemory),
    NNRT_AS_IT_IS(Executor_Run),
    NNRT_AS_IT_IS(Executor_DestroyInputMemory),
    NNRT_AS_IT_IS(Executor_DestroyOutputMemory),
};

}  // namespace

void FuzzApi(absl::string_view input) {
  Client client;
  for (const absl::string_view line : absl::StrSplit(input, '\n')) {
    Words words(line);
    const auto step = kSteps.find(words.Next());
    if (step != kSteps.end()) step->second(client, words);
  }
}

}  // namespace nnrt::fuzz
