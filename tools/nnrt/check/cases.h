// The kinds of case, one to a file. A case reads its data when it runs, so a
// fault in it fails that case alone.
#ifndef NNRT_TOOLS_NNRT_CHECK_CASES_H_
#define NNRT_TOOLS_NNRT_CHECK_CASES_H_

#include <filesystem>
#include <string>
#include <vector>

#include "tools/nnrt/check/trial.h"
#include "tools/nnrt/io/jsonc.h"

namespace nnrt::cli {

// One test of an ONNX Runtime Web file.
absl::StatusOr<std::vector<Case>> WebCases(const std::string& path,
                                           const JsonNode& test);

// The entry at `position` of an ATK file.
Case AtkCase(const std::string& path, const JsonNode& entry, size_t position);

// One test_data_set_N folder of an ONNX test.
Case DataSetCase(const std::filesystem::path& model,
                 const std::filesystem::path& data_set);

// A model, against the reference device.
Case ModelCase(const std::string& path);

// The cases in files and folders, in a fixed order. A file that cannot be read
// is a case that fails; a path that does not exist is an error.
absl::StatusOr<std::vector<Case>> FindCases(
    const std::vector<std::string>& paths,
    const std::vector<std::string>& filters);

// Whether the case's title has one of the texts, or there are none.
bool PassesFilters(absl::string_view path, absl::string_view name,
                   const std::vector<std::string>& filters);
absl::Status NoneMatchError(size_t cases);

// "path: name", made printable.
std::string CaseTitle(absl::string_view path, absl::string_view name);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_CHECK_CASES_H_
