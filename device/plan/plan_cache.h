#ifndef NNRT_DEVICE_PLAN_PLAN_CACHE_H_
#define NNRT_DEVICE_PLAN_PLAN_CACHE_H_

#include <algorithm>
#include <cstddef>
#include <list>
#include <memory>
#include <unordered_map>
#include <utility>

#include "device/plan/stage_plan.h"

namespace nnrt {

// A plan for a stage, which may have been made for a twin of it.
template <typename Plan>
struct FoundPlan {
  size_t end() const { return plan->end + shift; }
  size_t next_stage() const { return end() + (plan->ends_at_barrier ? 1 : 0); }

  std::shared_ptr<const Plan> plan;
  // From the plan's tensors and nodes to the stage's.
  Renaming own;
  ptrdiff_t shift = 0;
};

// The plans that one executor has used last for one graph.
template <typename Plan>
class PlanCache {
 public:
  explicit PlanCache(const Twins& twins) : twins_(twins) {}

  // For the stage that starts at node `begin`. It calls `make` if it has none.
  template <typename Make>
  absl::StatusOr<FoundPlan<Plan>> Find(size_t begin,
                                       absl::Span<const LiveValue> live,
                                       const Make& make) {
    Plans& plans = stages_[twins_.FirstLike(begin)];
    const auto hit = std::ranges::find_if(plans, [&](const auto& plan) {
      return plan->Suits(live, twins_.Between(plan->begin, begin));
    });
    if (hit != plans.end()) {
      plans.splice(plans.begin(), plans, hit);
    } else {
      if (plans.size() == kMostPerStage) plans.pop_back();
      NNRT_ASSIGN_OR_RETURN(Plan plan, make());
      plans.push_front(std::make_shared<Plan>(std::move(plan)));
    }
    const size_t made_for = plans.front()->begin;
    return FoundPlan<Plan>{plans.front(), twins_.Between(made_for, begin),
                           static_cast<ptrdiff_t>(begin - made_for)};
  }

 private:
  // The one used last comes first.
  using Plans = std::list<std::shared_ptr<const Plan>>;

  // A plan holds no weights and no activations, so it is small.
  static constexpr size_t kMostPerStage = 16;

  const Twins& twins_;
  std::unordered_map<size_t, Plans> stages_;
};

}  // namespace nnrt

#endif  // NNRT_DEVICE_PLAN_PLAN_CACHE_H_
