#ifndef NNRT_TOOLS_NNRT_TOP_CLASSES_H_
#define NNRT_TOOLS_NNRT_TOP_CLASSES_H_

#include <string>
#include <vector>

#include "tools/nnrt/reports.h"

namespace nnrt::cli {

// The size of the last axis that is longer than 1, so that [1, 1000, 1, 1] has
// 1000 classes.
int64_t ClassCount(const Shape& shape);

// The `count` best classes of each row. Ties go by index, and NaN comes last.
// `labels` is empty, or has one for each class.
std::vector<std::vector<ClassScore>> TopClasses(
    const TensorView& scores, int64_t count, bool softmax,
    const std::vector<std::string>& labels);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_TOP_CLASSES_H_
