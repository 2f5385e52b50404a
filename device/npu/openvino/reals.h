// Converts FLOAT16 and quantised operands to FLOAT32 and back, so that one rule
// serves all three. The pairs around an operation are the form in which
// OpenVINO's own front ends state that it is quantised.
#ifndef NNRT_DEVICE_NPU_OPENVINO_REALS_H_
#define NNRT_DEVICE_NPU_OPENVINO_REALS_H_

#include "device/npu/openvino/value.h"
#include "ops/op_view.h"

namespace nnrt::openvino {

// Other operands pass unchanged.
Value ToReals(const OpView& op, int input, const Value& x);
Value FromReals(const OpView& op, int output, const Value& y);

}  // namespace nnrt::openvino

#endif  // NNRT_DEVICE_NPU_OPENVINO_REALS_H_
