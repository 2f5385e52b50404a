#include "frameworks/import/outline.h"

#include "absl/strings/match.h"

namespace nnrt {

namespace {

struct Advice {
  const char* prefix;
  const char* text;
};

constexpr char kText[] =
    "This model works on strings; tokenise outside the graph, and export it "
    "with numbers as inputs";
constexpr Advice kAdvice[] = {
    {"ai.onnx.ml.",
     "This is a classical machine-learning model, as from scikit-learn or "
     "XGBoost; run it with its own library or ONNX Runtime"},
    {"String", kText},
    {"RegexFullMatch", kText},
    {"TfIdfVectorizer", kText},
    {"ai.onnx.contrib.", kText},
    {"HASHTABLE", kText},
    {"Flex",
     "Those named Flex are TensorFlow's own; convert the model without "
     "SELECT_TF_OPS"},
    {"edgetpu-",
     "This file is compiled for an Edge TPU; use the one that it was compiled "
     "from"}};

}  // namespace

absl::Status CheckNoneMissing(const char* format,
                              const Outline::Operators& operators) {
  std::string list;
  std::string advice;
  for (const auto& [name, found] : operators) {
    if (!found.is_missing) continue;
    absl::StrAppend(&list, list.empty() ? "" : ", ", Quoted(name), " (",
                    found.nodes, found.nodes == 1 ? " node)" : " nodes)");
    for (const Advice& entry : kAdvice) {
      if (advice.empty() && absl::StartsWith(name, entry.prefix)) {
        advice = absl::StrCat(". ", entry.text);
      }
    }
  }
  if (list.empty()) return absl::OkStatus();
  return UnsupportedError("unsupported ", format, " operators: ", list, advice);
}

}  // namespace nnrt
