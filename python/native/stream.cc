#include "python/native/stream.h"

#include <utility>

#include "absl/cleanup/cleanup.h"
#include "frameworks/runtime/errors.h"
#include "python/native/interrupt.h"

namespace nnrt::python {

Stream::Stream(const Session& session)
    : runner_(Check(Runner::Create(session.model()))),
      pools_(runner_.model().outputs().size()) {}

States& Stream::Idle() {
  if (running_) Check(ForbiddenError("the stream is in the middle of a run"));
  return states_;
}

void Stream::Keep(size_t input, size_t output, const DenseArray& first) {
  Check(Idle().Keep(input, output, ViewOf(first)));
}

void Stream::Set(size_t input, const DenseArray& value) {
  Check(Idle().Set(input, ViewOf(value)));
}

Array Stream::Get(size_t input) {
  OutputBuffer copy;
  Check(copy.Claim(Check(Idle().Describe(input))));
  Check(states_.Read(input, copy.view().data));
  return ResultPool().ToArray(copy, {});
}

std::vector<int64_t> Stream::ShapeOf(size_t input) {
  const Dims dims = Check(Idle().Describe(input)).shape.dims();
  return {dims.begin(), dims.end()};
}

std::optional<std::vector<Array>> Stream::Run(const nb::list& values,
                                              nb::handle check) {
  States& states = Idle();
  running_ = true;
  const absl::Cleanup end = [this] { running_ = false; };
  const std::vector<Tensor>& declared = runner_.model().inputs();
  std::vector<DenseArray> arrays(declared.size());
  std::vector<TensorView> inputs(declared.size());
  for (size_t i = 0, next = 0; i < inputs.size(); ++i) {
    if (states.KeepsInput(i)) continue;
    if (!ReadInput(values[next++], declared[i], arrays[i], inputs[i])) {
      return std::nullopt;
    }
  }
  std::vector<OutputBuffer> results(pools_.size());
  std::vector<Buffer> offered(pools_.size());
  for (size_t i = 0; i < results.size(); ++i) {
    offered[i] = pools_[i].OfferTo(results[i]);
  }
  Check(states.Bind(absl::MakeSpan(inputs), absl::MakeSpan(results)));
  Check(Interruptibly(check, [&](const StopToken& stop) {
    return runner_.Run(inputs, absl::MakeSpan(results), stop);
  }));
  std::vector<Array> outputs;
  for (size_t i = 0; i < results.size(); ++i) {
    if (states.KeepsOutput(i)) continue;
    outputs.push_back(pools_[i].ToArray(results[i], std::move(offered[i])));
  }
  Check(states.Advance(absl::MakeSpan(results)));
  return outputs;
}

}  // namespace nnrt::python
