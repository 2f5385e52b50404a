// The --json forms. docs/cli.md lists their keys, which may only be added to.
#ifndef NNRT_TOOLS_NNRT_JSON_H_
#define NNRT_TOOLS_NNRT_JSON_H_

#include <string>
#include <vector>

#include "frameworks/import/import.h"
#include "tools/nnrt/check/results.h"
#include "tools/nnrt/inspect/summary.h"
#include "tools/nnrt/reports.h"

namespace nnrt::cli {

std::string ToJson(const Session& session, const std::vector<RunReport>& runs);
std::string ToJson(const Session& session, const BenchReport& report);
std::string ToJson(const Session& session, const CompileReport& report);
std::string ToJson(absl::Span<const RegisteredDevice> devices);
std::string ToJson(const CheckReport& report);
std::string ToJson(const ModelSummary& summary);
std::string ToJson(const std::string& model, const Outline& outline,
                   const absl::Status& refusal);

// The Trace Event Format, which Perfetto and chrome://tracing open.
std::string ToChromeTrace(const std::vector<RecordedRun>& runs);

// "cpu", "gpu", "accelerator" or "other".
const char* DeviceTypeName(OH_NN_DeviceType type);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_JSON_H_
