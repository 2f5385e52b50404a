#ifndef NNRT_DEVICE_GPU_PLANNER_H_
#define NNRT_DEVICE_GPU_PLANNER_H_

#include <map>
#include <string>
#include <unordered_set>

#include "device/gpu/model.h"
#include "device/gpu/plan.h"
#include "device/plan/memory_planner.h"

namespace nnrt::gpu {

std::string TooLarge(size_t bytes, const Adapter& adapter);

// Turns the nodes of a stage into launches.
class Planner final : public MemoryPlanner {
 public:
  static absl::StatusOr<Plan> MakePlan(const Model& model,
                                       absl::Span<const LiveValue> live,
                                       size_t begin);

  const Model& model() const { return model_; }
  const Adapter& adapter() const { return model_.gpu().adapter(); }

  // Read, broadcast to `shape`.
  Strided ReadAs(TensorId id, const Shape& shape);
  // A dense float32 tensor for this node's own use.
  Strided Temporary(const Shape& shape);
  // Words for a shader to read.
  Ref Table(absl::Span<const int32_t> words);

  // Its pipeline is still to be found.
  void Emit(const Variant& variant, Step step);
  void EmitCopy(const Strided& from, const Strided& to) override;
  // The current node's launches do that one's work too.
  void Absorb(const Node& node) { absorbed_.insert(&node); }
  // The plan fails, in the current node's name.
  void Fail(const absl::Status& status);

 private:
  Planner(const Model& model, absl::Span<const LiveValue> live, Plan& plan)
      : MemoryPlanner(model.index(), live, plan), model_(model), plan_(plan) {}

  DataType StoredType(TensorId id) override { return model_.role(id).stored; }

  void Begin(const Node* node);
  void ExportAll();
  void CheckSizes();
  absl::Status FillTables();

  const Model& model_;
  Plan& plan_;
  const Node* node_ = nullptr;
  absl::Status status_;
  std::unordered_set<const Node*> absorbed_;
  // By storage, of those that Table made.
  std::map<int32_t, int64_t> table_sizes_;
};

}  // namespace nnrt::gpu

#endif  // NNRT_DEVICE_GPU_PLANNER_H_
