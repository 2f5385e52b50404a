#ifndef NNRT_PYTHON_NATIVE_STREAM_H_
#define NNRT_PYTHON_NATIVE_STREAM_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "frameworks/runtime/states.h"
#include "python/native/session.h"

namespace nnrt::python {

// A session's model with states of its own, for one thread at a time.
class Stream {
 public:
  explicit Stream(const Session& session);

  // These arrays are dense, and of their inputs' types.
  void Keep(size_t input, size_t output, const DenseArray& first);
  void Set(size_t input, const DenseArray& value);

  Array Get(size_t input);
  std::vector<int64_t> ShapeOf(size_t input);
  void Reset() { Check(Idle().Reset()); }
  void Cut(size_t input, int64_t axis, int64_t length) {
    Check(Idle().Cut(input, axis, length));
  }

  // As Session::Run, without the states among the values and the results.
  std::optional<std::vector<Array>> Run(const nb::list& values,
                                        nb::handle check);

 private:
  States& Idle();

  Runner runner_;
  States states_{runner_};
  std::vector<ResultPool> pools_;
  // The GIL guards it.
  bool running_ = false;
};

}  // namespace nnrt::python

#endif  // NNRT_PYTHON_NATIVE_STREAM_H_
