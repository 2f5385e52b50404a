#ifndef NNRT_TOOLS_NNRT_CHECK_SUITE_MATRIX_H_
#define NNRT_TOOLS_NNRT_CHECK_SUITE_MATRIX_H_

#include <string>
#include <vector>

#include "tools/nnrt/check/results.h"
#include "tools/nnrt/check/suite/suite.h"

namespace nnrt::cli::suite {

// Counts a case's outcome. Cases come in the suite's order.
void Enter(const SuiteCase& source, Outcome outcome, SupportMatrix& matrix);

// The lines of the support matrix, with a row for each operator that the
// device claims.
std::vector<std::string> MatrixLines(const CheckReport& report);

}  // namespace nnrt::cli::suite

#endif  // NNRT_TOOLS_NNRT_CHECK_SUITE_MATRIX_H_
