// NumPy arrays as tensors, and results as NumPy arrays. Neither is a copy.
#ifndef NNRT_PYTHON_NATIVE_ARRAYS_H_
#define NNRT_PYTHON_NATIVE_ARRAYS_H_

#include <nanobind/ndarray.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "graph/high_water.h"
#include "graph/tensor.h"
#include "python/native/interpreter.h"

namespace nnrt::python {

using DenseArray = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;
using Array = nb::ndarray<nb::numpy>;

// The type is kUnknown if nnrt lacks it or the elements are misaligned.
TensorView ViewOf(const DenseArray& array);

// False unless `value` is a dense array of the declared type. `array` keeps
// `view` alive.
bool ReadInput(nb::handle value, const Tensor& declared, DenseArray& array,
               TensorView& view);

// The name, the OH_NN_DataType and, if the rank is known, the dimensions.
using Description =
    std::tuple<nb::bytes, int, std::optional<std::vector<int64_t>>>;
Description Describe(const Tensor& tensor);

// The memory of one output of a model. An array owns its block; when the array
// goes, the block serves a later run, which then meets no page faults. The GIL
// guards it.
class ResultPool {
 public:
  // Offers the spare block, if there is one, and returns it.
  Buffer OfferTo(OutputBuffer& result);
  // After the run; `offered` is what OfferTo returned.
  Array ToArray(OutputBuffer& result, Buffer offered);

 private:
  std::shared_ptr<Buffer> spare_ = std::make_shared<Buffer>();
  HighWater high_water_;
  // The size of the latest result, and by how much it grew if that was little.
  size_t bytes_ = 0;
  size_t creep_ = 0;
};

}  // namespace nnrt::python

#endif  // NNRT_PYTHON_NATIVE_ARRAYS_H_
