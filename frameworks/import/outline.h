#ifndef NNRT_FRAMEWORKS_IMPORT_OUTLINE_H_
#define NNRT_FRAMEWORKS_IMPORT_OUTLINE_H_

#include <map>
#include <string>
#include <vector>

#include "graph/status.h"
#include "graph/tensor.h"

namespace nnrt {

// What a file says of a model, whether or not nnrt can run it.
struct Outline {
  struct Operator {
    int nodes = 0;
    bool is_missing = false;
  };
  using Operators = std::map<std::string, Operator>;

  // A type that nnrt lacks is kUnknown.
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
  Operators operators;
};

// Fails with a list of all that are missing.
absl::Status CheckNoneMissing(const char* format,
                              const Outline::Operators& operators);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_IMPORT_OUTLINE_H_
