#ifndef NNRT_DEVICE_PLAN_PLAN_CACHE_H_
#define NNRT_DEVICE_PLAN_PLAN_CACHE_H_

#include <algorithm>
#include <list>
#include <utility>
#include <vector>

#include "device/plan/stage_plan.h"

namespace nnrt {

// The plans that one executor has used last for one graph.
template <typename Plan>
class PlanCache {
 public:
  struct Entry {
    // The serial of the plan before it, and the shapes that are new since.
    std::vector<int64_t> key;
    int64_t serial;
    size_t stage;
    Plan plan;
  };

  // The plan that follows `previous`, or the first if that is null. `fresh` are
  // the graph's inputs, or the outputs of the barrier between the two. It calls
  // `make` if it has none.
  template <typename Make>
  absl::StatusOr<const Entry*> Find(const Entry* previous,
                                    absl::Span<const TensorId> fresh,
                                    absl::Span<const LiveValue> live,
                                    const Make& make) {
    const size_t stage = previous != nullptr ? previous->stage + 1 : 0;
    key_.assign(1, previous != nullptr ? previous->serial : 0);
    for (const TensorId id : fresh) {
      const Shape& shape = live[id].view.shape;
      key_.push_back(shape.rank());
      key_.insert(key_.end(), shape.dims().begin(), shape.dims().end());
    }
    if (stage == stages_.size()) stages_.emplace_back();
    std::list<Entry>& plans = stages_[stage];
    const auto hit =
        std::find_if(plans.begin(), plans.end(),
                     [&](const Entry& e) { return e.key == key_; });
    if (hit != plans.end()) {
      plans.splice(plans.begin(), plans, hit);
    } else {
      NNRT_ASSIGN_OR_RETURN(Plan plan, make());
      if (plans.size() == kMostPerStage) plans.pop_back();
      plans.push_front({key_, ++plans_made_, stage, std::move(plan)});
    }
    return &plans.front();
  }

 private:
  // A plan holds no weights and no activations, so it is small.
  static constexpr size_t kMostPerStage = 16;

  // The one used last comes first.
  std::vector<std::list<Entry>> stages_;
  int64_t plans_made_ = 0;
  // A member only so that a repeated run allocates nothing.
  std::vector<int64_t> key_;
};

}  // namespace nnrt

#endif  // NNRT_DEVICE_PLAN_PLAN_CACHE_H_
