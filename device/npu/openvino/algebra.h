// The small steps that the translation rules are written in.
//
// OpenVINO's images are NCHW, and ours NHWC. ChannelsFirst undoes ChannelsLast,
// and Map and Concat work on the originals, so a network of convolutions keeps
// a transpose only at each end.
#ifndef NNRT_DEVICE_NPU_OPENVINO_ALGEBRA_H_
#define NNRT_DEVICE_NPU_OPENVINO_ALGEBRA_H_

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "device/npu/openvino/value.h"

namespace nnrt::openvino {

// Counts a negative axis from the end.
int Axis(int64_t axis, int rank);
// Sorted, and each once.
Dims Axes(const Dims& axes, int rank);
// begin, begin + 1, and so on, short of `end`.
Dims Sequence(int64_t begin, int64_t end);
Dims Part(const Dims& dims, int begin, int end);

Value Reshape(const Value& x, const Dims& dims);
// Pads x's shape with ones, so that its axes are those from `first` on.
Value AlongAxis(const Value& x, int first, int rank);
Value Transpose(const Value& x, const Dims& order);
Value ChannelsFirst(const Value& image);
Value ChannelsLast(const Value& image);
// `count` elements of one axis, all of which lie inside it.
Value Slice(const Value& x, int axis, int64_t start, int64_t count,
            int64_t step = 1);
// The indices lie inside the axis.
Value Take(const Value& x, int axis, const Dims& indices);
// Not all the parts are empty.
Value Concat(Values parts, int axis);
// Both shapes broadcast.
Value Broadcast(const Value& x, const Dims& dims);
Value Pad(const Value& x, const Dims& before, const Dims& after,
          const Value& filler);

Value MatMul(const Value& a, const Value& b, bool transpose_a = false,
             bool transpose_b = false);

// An elementwise operation.
Value Map(const char* operation, Values inputs,
          std::initializer_list<Setting> settings = {});
Value Map(const char* operation, const Value& x, double y);
Value Convert(const Value& x, DataType type);
Value Divide(const Value& x, const Value& y);
// scale * x + shift.
Value Affine(const Value& x, double scale, double shift = 0);
Value Maximum(const Value& x, const Value& y);
Value Relu(const Value& x);
// For integers, the bounds are whole numbers of their type.
Value Clamp(const Value& x, double low, double high);
Value IsNonZero(const Value& x);
Value ZeroIfNan(const Value& x);
Value Select(const Value& condition, const Value& x, const Value& y);
// A BOOL scalar.
Value Any(const Value& flags);

struct Limits {
  double low;
  double high;
};
// The range of BOOL or an integer type; for 64 bits, of what a double holds.
Limits LimitsOf(DataType type);
// Truncates and saturates, and makes 0 of NaN, unless the type is a float.
double Saturate(double value, DataType type);

}  // namespace nnrt::openvino

#endif  // NNRT_DEVICE_NPU_OPENVINO_ALGEBRA_H_
