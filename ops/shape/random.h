#ifndef NNRT_OPS_SHAPE_RANDOM_H_
#define NNRT_OPS_SHAPE_RANDOM_H_

#include <optional>

#include "ops/extension_types.h"
#include "ops/op_builder.h"

namespace nnrt {

struct RandomAttrs {
  bool normal = false;
  // The bounds, or the mean and the deviation.
  float a = 0;
  float b = 1;
  std::optional<int64_t> seed;
  // No two nodes of a model have the same.
  int64_t stream = 0;
};

class RandomBuilder final : public Builder<RandomBuilder, RandomAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = kOpRandom,
      .name = "Random",
      .summary =
          "Numbers that are uniform from `a` up to `b`, or `normal` with mean "
          "`a` and deviation `b`. An executor has one generator for each "
          "`stream`, which starts from `seed` and goes on from run to run.",
      .inputs = {In("shape", kIndices)},
      .outputs = {Out("y").Declared({DataType::kFloat32, DataType::kFloat64},
                                    DataType::kFloat32)},
      .params = {Extension<&Attrs::normal>("normal"), Extension<&Attrs::a>("a"),
                 Extension<&Attrs::b>("b"), Extension<&Attrs::seed>("seed"),
                 Extension<&Attrs::stream>("stream")},
      .traits = kDraws};

  absl::Status Infer(const OpView& op) const override;
};

using RandomOps = OpList<RandomBuilder>;

// Gives each Random node without a seed one of its own that follows from this.
void SeedRandomNodes(Graph& graph, int64_t seed);

}  // namespace nnrt

#endif  // NNRT_OPS_SHAPE_RANDOM_H_
