#ifndef NNRT_OPS_COST_H_
#define NNRT_OPS_COST_H_

#include "ops/op_view.h"

namespace nnrt {

// The multiplications and additions in a node's matrix products or
// convolutions, done the plain way; 0 for other operators. Shapes are static.
double Flops(const OpView& op);

}  // namespace nnrt

#endif  // NNRT_OPS_COST_H_
