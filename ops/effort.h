#ifndef NNRT_OPS_EFFORT_H_
#define NNRT_OPS_EFFORT_H_

#include "ops/op_view.h"

namespace nnrt {

// About the most steps that a plain kernel takes for an inferred node, whatever
// its values. A step is a few nanoseconds. Shapes are static.
double Effort(const OpView& op);

}  // namespace nnrt

#endif  // NNRT_OPS_EFFORT_H_
