#ifndef NNRT_TOOLS_NNRT_CHECK_SUITE_STATE_PROBE_H_
#define NNRT_TOOLS_NNRT_CHECK_SUITE_STATE_PROBE_H_

#include <memory>

#include "frameworks/runtime/compiled_model.h"
#include "tools/nnrt/check/trial.h"

namespace nnrt::cli::suite {

// The steps of the probe KeepsState. The model has one output, which is as
// large as input 0 or has it at the start of axis 1.
Verdict TryState(const std::shared_ptr<const CompiledModel>& model,
                 const Arrays& first, const Trial& trial);

}  // namespace nnrt::cli::suite

#endif  // NNRT_TOOLS_NNRT_CHECK_SUITE_STATE_PROBE_H_
