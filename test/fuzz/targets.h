// The fuzz targets. Each takes any bytes, and must return.
#ifndef NNRT_TEST_FUZZ_TARGETS_H_
#define NNRT_TEST_FUZZ_TARGETS_H_

#include <string>

#include "absl/strings/string_view.h"
#include "graph/buffer.h"
#include "graph/status.h"
#include "graph/tensor.h"

namespace nnrt::fuzz {

void FuzzImport(absl::string_view input);
void FuzzNnrt(absl::string_view input);
void FuzzCache(absl::string_view input);
void FuzzRequests(absl::string_view input);
void FuzzReplies(absl::string_view input);
void FuzzCase(absl::string_view input);
void FuzzArray(absl::string_view input);
void FuzzGguf(absl::string_view input);
void FuzzFolder(absl::string_view input);
void FuzzApi(absl::string_view input);

// Lists cpu, reference and the test driver's device, which runs in this
// process.
void ListDevices();
// The config that would make that driver fail on purpose.
inline constexpr char kFaultConfig[] = "fault";

// Ends the process, as a find, unless `holds`.
void Require(bool holds, absl::string_view promise);

// Whether `status` is OK. A refusal must give its cause.
bool Accepted(const absl::Status& status);

// So that ASan checks its memory.
void ReadAll(const TensorView& tensor);

// A copy with nothing readable after it.
Buffer ExactCopy(absl::string_view bytes);

// A name in a folder of this process, which is emptied after each input.
std::string ScratchPath(absl::string_view name);
// Gives the ScratchPath.
std::string WriteScratchFile(absl::string_view name, absl::string_view bytes);

}  // namespace nnrt::fuzz

#endif  // NNRT_TEST_FUZZ_TARGETS_H_
