#ifndef NNRT_DEVICE_PLAN_PLAN_CACHE_H_
#define NNRT_DEVICE_PLAN_PLAN_CACHE_H_

#include <algorithm>
#include <list>
#include <unordered_map>
#include <utility>

#include "device/plan/stage_plan.h"

namespace nnrt {

// The plans that one executor has used last for one graph.
template <typename Plan>
class PlanCache {
 public:
  // The plan for the stage that starts at node `begin`. It calls `make` if it
  // has none. The plan lasts until the next call for that stage.
  template <typename Make>
  absl::StatusOr<const Plan*> Find(size_t begin,
                                   absl::Span<const LiveValue> live,
                                   const Make& make) {
    std::list<Plan>& plans = stages_[begin];
    const auto hit =
        std::find_if(plans.begin(), plans.end(),
                     [&](const Plan& plan) { return plan.Suits(live); });
    if (hit != plans.end()) {
      plans.splice(plans.begin(), plans, hit);
    } else {
      if (plans.size() == kMostPerStage) plans.pop_back();
      NNRT_ASSIGN_OR_RETURN(Plan plan, make());
      plans.push_front(std::move(plan));
    }
    return &plans.front();
  }

 private:
  // A plan holds no weights and no activations, so it is small.
  static constexpr size_t kMostPerStage = 16;

  // The one used last comes first.
  std::unordered_map<size_t, std::list<Plan>> stages_;
};

}  // namespace nnrt

#endif  // NNRT_DEVICE_PLAN_PLAN_CACHE_H_
