// Makes a call from the words of a line, by the types of its parameters.
#ifndef NNRT_TEST_FUZZ_API_ARGUMENTS_H_
#define NNRT_TEST_FUZZ_API_ARGUMENTS_H_

#include <algorithm>
#include <cstdint>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "nnrt/extensions.h"
#include "test/fuzz/api_client.h"
#include "test/fuzz/targets.h"

namespace nnrt::fuzz {

// Shared memory is beyond SmallMemory's reach, so the app limits itself.
inline constexpr size_t kMostSharedBytes = size_t{1} << 18;

template <typename T, typename... Others>
concept OneOf = (std::is_same_v<std::remove_const_t<T>, Others> || ...);

template <typename T>
concept Handle = OneOf<T, OH_NNModel, OH_NNCompilation, OH_NNExecutor,
                       NN_TensorDesc, NN_Tensor, NN_QuantParam, OH_NN_Memory>;

// One argument, and the memory behind it, for the length of a call. This one is
// a number or an enum.
template <typename T>
struct Argument {
  Argument(Client& /*client*/, Words& words)
      : value(words.length ? *std::exchange(words.length, {})
                           : words.NextInt()) {}
  T get() { return static_cast<T>(value); }

  size_t value;
};

// A place for a result.
template <typename T>
struct Argument<T*> {
  Argument(Client& /*client*/, Words& words) : is_null(words.NextIsNull()) {}
  T* get() { return is_null ? nullptr : &result; }

  bool is_null;
  T result{};
};

template <Handle T>
struct Argument<T*> {
  Argument(Client& client, Words& words)
      : handle(client.All<std::remove_const_t<T>>().Get(words.NextAge())) {}
  T* get() { return handle; }

  T* handle;
};

// A handle to destroy.
template <Handle T>
struct Argument<T**> {
  Argument(Client& client, Words& words)
      : pool(client.All<T>()), before(pool.Get(words.NextAge())) {}
  ~Argument() {
    if (after == nullptr) pool.Remove(before);
  }
  T** get() { return &after; }

  Pool<T>& pool;
  T* before;
  T* after = before;
};

template <OneOf<double, int32_t, uint32_t> T>
struct Argument<const T*> {
  Argument(Client& /*client*/, Words& words)
      : is_null(words.NextIsNull()), list(words.NextList<T>()) {
    words.length = list.size();
  }
  const T* get() { return is_null ? nullptr : list.data(); }

  bool is_null;
  std::vector<T> list;
};

// The word's own bytes, or as many as "#12" says.
template <>
struct Argument<const void*> {
  Argument(Client& /*client*/, Words& words) : is_null(words.NextIsNull()) {
    absl::string_view word = words.Next();
    bytes.assign(word.begin(), word.end());
    if (size_t size = 0;
        absl::ConsumePrefix(&word, "#") && absl::SimpleAtoi(word, &size)) {
      bytes = std::vector<char>(std::min(size, kMostSharedBytes), 1);
    }
    words.length = bytes.size();
  }
  const void* get() { return is_null ? nullptr : bytes.data(); }

  bool is_null;
  std::vector<char> bytes;
};

template <>
struct Argument<const char*> {
  Argument(Client& /*client*/, Words& words)
      : is_null(words.NextIsNull()), text(words.Next()) {}
  const char* get() const { return is_null ? nullptr : text.c_str(); }

  bool is_null;
  std::string text;
};

template <>
struct Argument<const OH_NN_UInt32Array*> {
  Argument(Client& /*client*/, Words& words)
      : is_null(words.NextIsNull()), list(words.NextList<uint32_t>()) {}
  const OH_NN_UInt32Array* get() {
    array = {list.data(), static_cast<uint32_t>(list.size())};
    return is_null ? nullptr : &array;
  }

  bool is_null;
  std::vector<uint32_t> list;
  OH_NN_UInt32Array array{};
};

// Type, dimensions, role and scales.
template <>
struct Argument<const OH_NN_Tensor*> {
  Argument(Client& /*client*/, Words& words)
      : is_null(words.NextIsNull()),
        type(words.NextInt()),
        dims(words.NextList<int32_t>()),
        role(words.NextInt()),
        scales(words.NextReals()) {}
  const OH_NN_Tensor* get() {
    entries = {static_cast<uint32_t>(scales.size()), bits.data(), scales.data(),
               zero_points.data()};
    tensor = {static_cast<OH_NN_DataType>(type),
              static_cast<uint32_t>(dims.size()), dims.data(),
              scales.empty() ? nullptr : &entries,
              static_cast<OH_NN_TensorType>(role)};
    return is_null ? nullptr : &tensor;
  }

  bool is_null;
  int64_t type;
  std::vector<int32_t> dims;
  int64_t role;
  std::vector<double> scales;
  std::vector<uint32_t> bits = std::vector<uint32_t>(scales.size(), 8);
  std::vector<int32_t> zero_points = std::vector<int32_t>(scales.size());
  OH_NN_QuantParam entries{};
  OH_NN_Tensor tensor{};
};

// For the steps that need the app itself.
template <>
struct Argument<Client&> {
  Argument(Client& client, Words& /*words*/) : client(client) {}
  Client& get() { return client; }

  Client& client;
};

template <>
struct Argument<Words&> {
  Argument(Client& /*client*/, Words& words) : words(words) {}
  Words& get() { return words; }

  Words& words;
};

inline void Keep(Client& /*client*/, OH_NN_ReturnCode code) {
  Require(code >= OH_NN_SUCCESS && code <= OH_NN_UNAVAILABLE_DEVICE,
          "a return code is one of the header's");
  if (code != OH_NN_SUCCESS) Accepted(absl::UnknownError(NNRT_GetLastError()));
}

template <Handle T>
void Keep(Client& client, T* handle) {
  client.All<T>().Add(handle);
}

inline void Keep(Client& client, NN_Tensor* tensor) {
  size_t size = 0;
  if (OH_NNTensor_GetSize(tensor, &size) == OH_NN_SUCCESS &&
      size > kMostSharedBytes) {
    OH_NNTensor_Destroy(&tensor);
  }
  client.All<NN_Tensor>().Add(tensor);
}

// Reads the arguments from left to right.
template <typename Call>
void WithArguments(Client& /*client*/, Words& /*words*/, const Call& call,
                   std::tuple<>* /*types*/) {
  call();
}

template <typename Call, typename First, typename... Rest>
void WithArguments(Client& client, Words& words, const Call& call,
                   std::tuple<First, Rest...>* /*types*/) {
  Argument<First> first(client, words);
  WithArguments(
      client, words, [&](Rest... rest) { call(first.get(), rest...); },
      static_cast<std::tuple<Rest...>*>(nullptr));
}

template <typename Result, typename... Parameters>
void CallWith(Client& client, Words& words, Result (*function)(Parameters...)) {
  const auto call = [&](Parameters... arguments) {
    if constexpr (std::is_void_v<Result>) {
      function(arguments...);
    } else {
      Keep(client, function(arguments...));
    }
  };
  WithArguments(client, words, call,
                static_cast<std::tuple<Parameters...>*>(nullptr));
}

}  // namespace nnrt::fuzz

#endif  // NNRT_TEST_FUZZ_API_ARGUMENTS_H_
