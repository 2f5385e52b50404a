#include "test/fuzz/api_client.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "frameworks/runtime/devices.h"

namespace nnrt::fuzz {

namespace {

template <typename Handle, typename Result>
void DestroyAll(Pool<Handle>& pool, Result (*destroy)(Handle**)) {
  while (Handle* handle = pool.Get()) {
    pool.Remove(handle);
    destroy(&handle);
  }
}

}  // namespace

Words::Words(absl::string_view line)
    : words_(absl::StrSplit(line, ' ', absl::SkipEmpty())) {}

absl::string_view Words::Next() {
  if (words_.empty()) return "0";
  const absl::string_view word = words_.front();
  words_.pop_front();
  return word;
}

bool Words::NextIsNull() {
  const bool is_null = !words_.empty() && words_.front() == "null";
  if (is_null) words_.pop_front();
  return is_null;
}

size_t Words::NextAge() {
  if (NextIsNull()) return SIZE_MAX;
  return !words_.empty() && absl::ConsumePrefix(&words_.front(), "@")
             ? NextInt()
             : 0;
}

int64_t Words::NextInt() {
  const absl::string_view word = Next();
  if (int64_t value = 0; absl::SimpleAtoi(word, &value)) return value;
  for (const RegisteredDevice& device : Devices().listed()) {
    if (device.info.short_name == word) return static_cast<int64_t>(device.id);
  }
  return 0;
}

std::vector<double> Words::NextReals() {
  std::vector<double> reals;
  for (const absl::string_view item : absl::StrSplit(Next(), ',')) {
    if (double real = 0; absl::SimpleAtod(item, &real)) reals.push_back(real);
  }
  return reals;
}

Client::~Client() {
  DestroyAll(All<OH_NNModel>(), OH_NNModel_Destroy);
  DestroyAll(All<OH_NNCompilation>(), OH_NNCompilation_Destroy);
  DestroyAll(All<NN_TensorDesc>(), OH_NNTensorDesc_Destroy);
  DestroyAll(All<NN_Tensor>(), OH_NNTensor_Destroy);
  DestroyAll(All<NN_QuantParam>(), OH_NNQuantParam_Destroy);
  while (OH_NNExecutor* executor = All<OH_NNExecutor>().Get()) {
    DestroyExecutor(executor);
  }
}

void Client::DestroyExecutor(OH_NNExecutor* executor) {
  for (size_t age = 0; OH_NN_Memory* memory = All<OH_NN_Memory>().Get(age);) {
    const Allocation& allocation = allocations.at(memory);
    if (allocation.executor != executor) {
      ++age;
      continue;
    }
    All<OH_NN_Memory>().Remove(memory);
    allocation.destroy(executor, allocation.index, &memory);
  }
  All<OH_NNExecutor>().Remove(executor);
  OH_NNExecutor_Destroy(&executor);
}

}  // namespace nnrt::fuzz
