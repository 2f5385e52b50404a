// The files that the nnrt command reads.
#include <string>

#include "frameworks/runtime/devices.h"
#include "test/fuzz/targets.h"
#include "tools/nnrt/check/cases.h"
#include "tools/nnrt/check/onnx_wire.h"
#include "tools/nnrt/check/results.h"
#include "tools/nnrt/io/array.h"
#include "tools/nnrt/io/content.h"
#include "tools/nnrt/io/npy.h"
#include "tools/nnrt/io/npz.h"
#include "tools/nnrt/json.h"

namespace nnrt::fuzz {

namespace {

void UseArray(const absl::StatusOr<Tensor>& decoded) {
  if (!Accepted(decoded.status())) return;
  const Tensor& array = *decoded;
  const TensorView view = array.View();
  Require(view.shape.IsStatic() && view.bytes() == array.data.size(),
          "an array has the bytes that its shape says");
  if (view.size() > 0) cli::ElementText(view, view.size() - 1);
  for (const DataType type : {DataType::kFloat16, DataType::kFloat32,
                              DataType::kInt64, DataType::kUint8}) {
    Accepted(cli::ConvertArray(array, type).status());
  }
}

}  // namespace

void FuzzCase(absl::string_view input) {
  const auto cases =
      cli::FindCases({WriteScratchFile("case.jsonc", input)}, {});
  if (!Accepted(cases.status())) return;
  const cli::Options options = {.model = {.threads = 1}};
  cli::Trial trial(Devices().listed().front(), options);
  cli::CheckReport report;
  for (const cli::Case& source : *cases) {
    const cli::Verdict verdict = source.run(trial);
    report.results.push_back(
        {source.path, source.name,
         Accepted(verdict.status()) ? cli::Outcome::kPassed
                                    : cli::Outcome::kFailed,
         verdict.value_or(std::string(verdict.status().message()))});
  }
  Require(cli::JsonNode::Parse(cli::ToJson(report)).ok(), "a report is JSON");
  cli::ToJunit(report);
}

void FuzzArray(absl::string_view input) {
  const Buffer copy = ExactCopy(input);
  const absl::string_view bytes = cli::AsText(copy);
  if (cli::IsNpy(bytes)) return UseArray(cli::DecodeNpy(bytes));
  if (!cli::IsNpz(bytes)) return UseArray(cli::DecodeOnnxTensor(copy));
  const auto names = cli::ListNpz(bytes);
  if (!Accepted(names.status())) return;
  for (const std::string& name : *names) {
    const absl::StatusOr<Buffer> file = cli::ExtractNpz(bytes, name);
    if (Accepted(file.status())) UseArray(cli::DecodeNpy(cli::AsText(*file)));
  }
}

}  // namespace nnrt::fuzz
