#include "device/npu/openvino/error.h"

#include <new>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "device/hal/driver/graph_import.h"

namespace nnrt::openvino {

namespace {

// OpenVINO's messages open with lines that name places in its sources.
std::string WithoutPlaces(absl::string_view message) {
  std::string text = "OpenVINO:";
  for (const absl::string_view line :
       absl::StrSplit(message, '\n', absl::SkipWhitespace())) {
    if (!absl::StartsWith(line, "Exception from ") &&
        !absl::StartsWith(line, "Check '")) {
      absl::StrAppend(&text, " ", absl::StripAsciiWhitespace(line));
    }
  }
  return text;
}

}  // namespace

void Check(const absl::Status& status) {
  if (status.ok()) return;
  throw Error(driver::CodeOf(status), std::string(status.message()));
}

Error CurrentError() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {OH_NN_MEMORY_ERROR, "out of memory"};
  } catch (const std::exception& error) {
    return {OH_NN_FAILED, WithoutPlaces(error.what())};
  } catch (...) {
    return {OH_NN_FAILED, "OpenVINO failed, and gave no reason"};
  }
}

}  // namespace nnrt::openvino
