// An app that makes the calls of a script. It passes any values, but keeps to
// what no library can check: its pointers are NULL or good for their lengths.
#ifndef NNRT_TEST_FUZZ_API_CLIENT_H_
#define NNRT_TEST_FUZZ_API_CLIENT_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/string_view.h"
#include "graph/data_type.h"
#include "neural_network_runtime/neural_network_runtime.h"

namespace nnrt::fuzz {

// The words after the name in one line. Those that are missing read as 0.
class Words {
 public:
  explicit Words(absl::string_view line);

  absl::string_view Next();
  // Consumes the next word only if it is "null".
  bool NextIsNull();
  // "@2" is the third newest handle of a kind. Without it, the newest is meant.
  size_t NextAge();
  // A device's short name stands for its id.
  int64_t NextInt();
  // "1,2.5,-3", or "-" for none.
  std::vector<double> NextReals();

  template <typename T>
  std::vector<T> NextList() {
    const std::vector<double> reals = NextReals();
    std::vector<T> list(reals.size());
    for (size_t i = 0; i < list.size(); ++i) {
      ConvertElements(DataType::kFloat64, &reals[i], DataTypeOf<T>(), &list[i],
                      1);
    }
    return list;
  }

  // Set by an array, for the parameter after it.
  std::optional<size_t> length;

 private:
  std::deque<absl::string_view> words_;
};

// The app's live handles of one kind.
template <typename Handle>
class Pool {
 public:
  void Add(Handle* handle) {
    if (handle != nullptr) handles_.push_back(handle);
  }
  void Remove(Handle* handle) { std::erase(handles_, handle); }
  // NULL if there is none so old.
  Handle* Get(size_t age = 0) const {
    return age < handles_.size() ? handles_.rbegin()[age] : nullptr;
  }

 private:
  std::vector<Handle*> handles_;
};

struct Client {
  struct Allocation {
    OH_NNExecutor* executor;
    uint32_t index;
    decltype(&OH_NNExecutor_DestroyInputMemory) destroy;
  };
  struct Operand {
    OH_NN_DataType type = OH_NN_UNKNOWN;
    size_t bytes = 0;
  };

  Client() = default;
  Client(const Client&) = delete;
  ~Client();

  template <typename Handle>
  Pool<Handle>& All() {
    return std::get<Pool<Handle>>(pools);
  }
  // With the OH_NN_Memory that it allocated, which nothing else can free.
  void DestroyExecutor(OH_NNExecutor* executor);

  std::tuple<Pool<OH_NNModel>, Pool<OH_NNCompilation>, Pool<OH_NNExecutor>,
             Pool<NN_TensorDesc>, Pool<NN_Tensor>, Pool<NN_QuantParam>,
             Pool<OH_NN_Memory>>
      pools;
  std::map<OH_NN_Memory*, Allocation> allocations;
  // The tensors that "Operand" added since the last model was made.
  std::vector<Operand> operands;
  // Memory that the library may refer to after the call.
  std::deque<std::vector<char>> lent;
};

}  // namespace nnrt::fuzz

#endif  // NNRT_TEST_FUZZ_API_CLIENT_H_
