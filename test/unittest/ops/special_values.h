#ifndef NNRT_TEST_UNITTEST_OPS_SPECIAL_VALUES_H_
#define NNRT_TEST_UNITTEST_OPS_SPECIAL_VALUES_H_

#include <limits>
#include <vector>

namespace nnrt {

using Values = std::vector<double>;

inline constexpr double kInf = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

}  // namespace nnrt

#endif  // NNRT_TEST_UNITTEST_OPS_SPECIAL_VALUES_H_
