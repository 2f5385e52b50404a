#ifndef NNRT_TEST_STRESS_CLIENT_H_
#define NNRT_TEST_STRESS_CLIENT_H_

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "neural_network_runtime/neural_network_runtime.h"

namespace nnrt::stress {

struct Request {
  // A model file whose inputs are FLOAT32.
  std::string path;
  // Extension configs, but for "cache", which is a directory for SetCache.
  std::map<std::string, std::string> configs;
};

// An app with one model on the first device. Each of its calls runs in a
// FaultWindow. One that reports an injected fault as a lack of memory is made
// again; any other failure ends the process.
class Client {
 public:
  explicit Client(const Request& request);
  Client(const Client&) = delete;
  ~Client();

  // The first dynamic dimension of each input is `first`, and the others
  // `rest`.
  void Feed(int first, int rest);
  void Run();
  void RunAsync();
  // Of the outputs' shapes and bytes.
  size_t Hash() const;

 private:
  OH_NNCompilation* compilation_ = nullptr;
  OH_NNExecutor* executor_ = nullptr;
  std::vector<NN_Tensor*> inputs_;
  std::vector<NN_Tensor*> outputs_;
};

}  // namespace nnrt::stress

#endif  // NNRT_TEST_STRESS_CLIENT_H_
