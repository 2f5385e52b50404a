#include "tools/nnrt/check/suite/state_probe.h"

#include <utility>
#include <vector>

#include "frameworks/runtime/states.h"
#include "tools/nnrt/inputs/feeds.h"

namespace nnrt::cli::suite {

namespace {

// An executor whose output 0 is its input 0, beside one that is fed by hand.
class Recurrence {
 public:
  Recurrence(Runner& keeper, Runner& plain, Arrays first, const Trial& trial)
      : keeper_(keeper),
        plain_(plain),
        trial_(trial),
        inputs_(std::move(first)),
        states_(keeper) {}

  absl::Status Try() {
    Tensor& expected = inputs_[0];
    const Tensor first = expected;
    NNRT_RETURN_IF_ERROR(states_.Keep(0, 0, first.View()));
    NNRT_RETURN_IF_ERROR(Follow("at first"));
    const Tensor saved = expected;
    if (CanRun()) {
      NNRT_RETURN_IF_ERROR(RunKeeper());
      NNRT_RETURN_IF_ERROR(Follow("after a run that was not delivered"));
    }
    if (expected.shape != first.shape) {
      NNRT_RETURN_IF_ERROR(states_.Cut(0, 1, first.shape[1]));
      expected = first;
      NNRT_RETURN_IF_ERROR(Follow("after a cut"));
    }
    NNRT_RETURN_IF_ERROR(states_.Reset());
    expected = first;
    NNRT_RETURN_IF_ERROR(Follow("after a reset"));
    expected = saved;
    if (!CanRun()) return absl::OkStatus();
    NNRT_RETURN_IF_ERROR(states_.Set(0, saved.View()));
    return Follow("after a value was set");
  }

 private:
  // A state may outgrow the device's range.
  bool CanRun() const {
    return plain_.model().CheckInput(0, inputs_[0].View()).ok();
  }

  absl::Status RunKeeper() {
    std::vector<TensorView> views = ViewsOf(inputs_);
    NNRT_RETURN_IF_ERROR(states_.Bind(absl::MakeSpan(views), {&result_, 1}));
    return keeper_.Run(views, {&result_, 1});
  }

  absl::Status Compare() {
    NNRT_ASSIGN_OR_RETURN(const TensorView like, states_.Describe(0));
    OutputBuffer copy;
    NNRT_RETURN_IF_ERROR(copy.Claim(like));
    NNRT_RETURN_IF_ERROR(states_.Read(0, copy.view().data));
    Tensor found = inputs_[0];
    found.shape = like.shape;
    found.data = copy.Release();
    return trial_
        .Judge({found}, {inputs_[0]}, ReferenceTolerances(1e-4, /*sums=*/true))
        .status();
  }

  absl::Status Step() {
    NNRT_RETURN_IF_ERROR(RunKeeper());
    NNRT_RETURN_IF_ERROR(states_.Advance({&result_, 1}));
    OutputBuffer next;
    NNRT_RETURN_IF_ERROR(plain_.Run(ViewsOf(inputs_), {&next, 1}));
    inputs_[0].shape = next.view().shape;
    inputs_[0].data = next.Release();
    return Compare();
  }

  // An odd number of steps, so that each change meets either slot.
  absl::Status Follow(const char* when) {
    absl::Status status = Compare();
    for (int step = 0; step < 3 && status.ok() && CanRun(); ++step) {
      status = Step();
    }
    return InContext(when, status);
  }

  Runner& keeper_;
  Runner& plain_;
  const Trial& trial_;
  Arrays inputs_;
  OutputBuffer result_;
  States states_;
};

}  // namespace

Verdict TryState(const std::shared_ptr<const CompiledModel>& model,
                 const Arrays& first, const Trial& trial) {
  NNRT_ASSIGN_OR_RETURN(Runner keeper, Runner::Create(model));
  NNRT_ASSIGN_OR_RETURN(Runner plain, Runner::Create(model));
  NNRT_RETURN_IF_ERROR(Recurrence(keeper, plain, first, trial).Try());
  return "it agreed with an executor that was fed by hand";
}

}  // namespace nnrt::cli::suite
