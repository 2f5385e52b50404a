#include "tools/nnrt/io/model_config.h"

#include <nlohmann/json.hpp>

#include <filesystem>

#include "absl/strings/numbers.h"
#include "graph/text.h"
#include "tools/nnrt/io/content.h"
#include "tools/nnrt/io/wav.h"

namespace nnrt::cli {

namespace {

using Json = nlohmann::json;

std::optional<int> RateIn(const std::filesystem::path& path, const char* key) {
  const absl::StatusOr<Buffer> bytes = ReadFile(path);
  const Json config =
      Json::parse(bytes.ok() ? DecodeText(AsText(*bytes)).value_or("") : "",
                  nullptr, false);
  const Json::json_pointer pointer(key);
  if (!config.is_object() || !config.contains(pointer)) return std::nullopt;
  const Json& rate = config[pointer];
  if (!rate.is_number() || rate < kLowestRate || rate > kHighestRate) {
    return std::nullopt;
  }
  return rate.get<int>();
}

}  // namespace

absl::StatusOr<std::vector<std::string>> LabelsOfConfig(
    const std::string& text) {
  const Json config = Json::parse(text, nullptr, /*allow_exceptions=*/false,
                                  /*ignore_comments=*/true);
  if (config.is_discarded()) {
    return InvalidError("it looks like a config, and is not valid JSON");
  }
  if (!config.contains("id2label") || !config["id2label"].is_object()) {
    return InvalidError("it has no object \"id2label\"");
  }
  std::vector<std::string> labels;
  for (const auto& [key, label] : config["id2label"].items()) {
    constexpr size_t kMostClasses = 1 << 20;
    size_t index = 0;
    if (!absl::SimpleAtoi(key, &index) || index >= kMostClasses ||
        !label.is_string()) {
      return InvalidError(
          "\"id2label\": expected a class's number and its name at ",
          Quoted(key));
    }
    // A class without a name goes by its number.
    while (labels.size() <= index) {
      labels.push_back(absl::StrCat(labels.size()));
    }
    labels[index] = Printable(label.get<std::string>());
  }
  if (labels.empty()) return InvalidError("it has no labels");
  return labels;
}

std::optional<int> FindSampleRate(const std::string& model_path) {
  if (const auto rate = RateIn(model_path + ".json", "/audio/sample_rate")) {
    return rate;
  }
  const std::filesystem::path folder =
      std::filesystem::path(model_path).parent_path();
  for (const std::filesystem::path& place :
       {folder, folder.filename() == "onnx" ? folder.parent_path() : folder}) {
    for (const char* name : {"preprocessor_config.json", "config.json"}) {
      if (const auto rate = RateIn(place / name, "/sampling_rate")) return rate;
    }
  }
  return std::nullopt;
}

}  // namespace nnrt::cli
