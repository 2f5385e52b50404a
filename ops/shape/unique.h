#ifndef NNRT_OPS_SHAPE_UNIQUE_H_
#define NNRT_OPS_SHAPE_UNIQUE_H_

#include "ops/extension_types.h"
#include "ops/op_builder.h"

namespace nnrt {

struct UniqueAttrs {
  bool sorted = true;
};
class UniqueBuilder final : public Builder<UniqueBuilder, UniqueAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = kOpUnique,
      .name = "Unique",
      .summary =
          "Groups the equal slices along the first axis of x, in rising order "
          "if `sorted`, else as they first occur. Gives each group's first "
          "slice by index, each slice's group, and each group's size. NaN is "
          "the largest, and equals itself.",
      .inputs = {In("x")},
      .outputs = {Out("firsts").Type(DataType::kInt64),
                  Out("groups").Type(DataType::kInt64),
                  Out("counts").Type(DataType::kInt64)},
      .params = {Extension<&Attrs::sorted>("sorted")}};

  absl::Status Infer(const OpView& op) const override {
    NNRT_RETURN_IF_ERROR(op.CheckMinRank(0, 1));
    // The kernel decides how many groups there are.
    op.output(1).shape = {op.shape(0)[0]};
    op.output(2).shape = {kDynamic};
    return op.Yield({kDynamic});
  }
};

using UniqueOps = OpList<UniqueBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_SHAPE_UNIQUE_H_
