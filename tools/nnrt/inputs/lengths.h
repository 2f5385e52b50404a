#ifndef NNRT_TOOLS_NNRT_INPUTS_LENGTHS_H_
#define NNRT_TOOLS_NNRT_INPUTS_LENGTHS_H_

#include <cstdint>
#include <vector>

#include "frameworks/runtime/compiled_model.h"

namespace nnrt::cli {

// The inputs of runs that take turns through several lengths. In each, every
// dynamic axis but a leading one is one longer than in the last.
class Lengths {
 public:
  // The longer inputs repeat the elements of `first`.
  static absl::StatusOr<Lengths> Make(const CompiledModel& model,
                                      std::vector<Tensor> first, int64_t count);

  // They last until the next call.
  const std::vector<TensorView>& Next();

 private:
  Shape ShapeAt(size_t input, int64_t step) const;

  std::vector<Shape> declared_;
  // With enough data for the longest.
  std::vector<Tensor> first_;
  int64_t count_ = 1;
  int64_t runs_ = 0;
  std::vector<TensorView> views_;
};

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_INPUTS_LENGTHS_H_
