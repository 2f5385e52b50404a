#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "graph/text.h"
#include "tools/nnrt/check/cases.h"
#include "tools/nnrt/console.h"
#include "tools/nnrt/io/content.h"

namespace nnrt::cli {

namespace {

constexpr const char* kModelExtensions[] = {".onnx", ".tflite", ".ms", ".nnrt"};

namespace fs = std::filesystem;

using Paths = std::vector<fs::path>;

bool HasExtension(const fs::path& path, absl::string_view extension) {
  return absl::EndsWithIgnoreCase(path.native(), extension);
}

bool IsJsonName(const fs::path& path) {
  return HasExtension(path, ".json") || HasExtension(path, ".jsonc");
}

bool IsFolder(const fs::path& path) {
  std::error_code error;
  return fs::is_directory(path, error);
}

// No model starts with a byte order mark, a bracket or a comment.
bool StartsLikeJson(absl::string_view bytes) {
  constexpr size_t kEnough = 1024;
  const absl::StatusOr<std::string> text = DecodeText(bytes.substr(0, kEnough));
  return !text.ok() ||
         absl::StripLeadingAsciiWhitespace(*text).find_first_of("[{/") == 0;
}

absl::StatusOr<Paths> ListFolder(const fs::path& folder) {
  Paths entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    if (!entry->path().filename().native().starts_with('.')) {
      entries.push_back(entry->path());
    }
  }
  if (error) return InvalidError("cannot list it: ", error.message());
  std::sort(entries.begin(), entries.end());
  return entries;
}

class Finder {
 public:
  explicit Finder(const std::vector<std::string>& filters)
      : filters_(filters) {}

  // `named` is for the command line's paths, which must hold cases.
  void Visit(const fs::path& path, bool named) {
    const bool is_folder = IsFolder(path);
    if (!named && !is_folder && !IsJsonName(path) &&
        std::ranges::none_of(kModelExtensions, [&](const char* extension) {
          return HasExtension(path, extension);
        })) {
      return;
    }
    // Links may lead in a circle, and paths may overlap.
    std::error_code error;
    const fs::path real = fs::canonical(path, error);
    if (!error && !seen_.insert(real).second) return;
    AddFault(path, is_folder ? VisitFolder(path) : VisitFile(path, named));
  }

  size_t filtered_out() const { return filtered_out_; }
  std::vector<Case> Take() { return std::move(cases_); }

 private:
  void Add(Case found) {
    if (PassesFilters(found.path, found.name, filters_)) {
      cases_.push_back(std::move(found));
    } else {
      ++filtered_out_;
    }
  }

  // No filter hides it, since it may be what hides a wanted case.
  void AddFault(const fs::path& path, const absl::Status& fault) {
    if (!fault.ok()) {
      cases_.push_back({path, "", [fault](Trial& /*trial*/) { return fault; }});
    }
  }

  absl::Status VisitFolder(const fs::path& folder) {
    NNRT_ASSIGN_OR_RETURN(const Paths entries, ListFolder(folder));
    Paths data_sets;
    Paths models;
    for (const fs::path& entry : entries) {
      if (entry.filename().native().starts_with("test_data_set_") &&
          IsFolder(entry)) {
        data_sets.push_back(entry);
      }
      if (HasExtension(entry, ".onnx")) models.push_back(entry);
    }
    if (data_sets.empty()) {
      for (const fs::path& entry : entries) Visit(entry, /*named=*/false);
      return absl::OkStatus();
    }
    if (models.size() > 1) {
      std::erase_if(models, [](const fs::path& model) {
        return model.stem() != "model";
      });
    }
    if (models.empty()) {
      return InvalidError("it has test data, but no model.onnx");
    }
    for (const fs::path& data_set : data_sets) {
      Add(DataSetCase(models[0], data_set));
    }
    return absl::OkStatus();
  }

  absl::Status VisitFile(const fs::path& path, bool named) {
    NNRT_ASSIGN_OR_RETURN(const std::string ends, ReadEnds(path));
    if (const char* kind = UnsupportedKind(ends)) {
      return InvalidError("it is ", kind, ", not a case file or a model");
    }
    if (!IsJsonName(path) && !StartsLikeJson(ends)) {
      Add(ModelCase(path));
      return absl::OkStatus();
    }
    NNRT_ASSIGN_OR_RETURN(const Buffer file, ReadFile(path));
    NNRT_ASSIGN_OR_RETURN(const JsonNode document,
                          JsonNode::Parse(AsText(file)));
    const std::vector<JsonNode> entries =
        document.Items().value_or(std::vector{document});
    const auto any_has = [&](absl::string_view key) {
      return std::any_of(
          entries.begin(), entries.end(),
          [&](const JsonNode& entry) { return !entry[key].is_null(); });
    };
    if (any_has("cases") || any_has("operator")) {
      for (const JsonNode& test : entries) AddWebTest(path, test);
    } else if (any_has("inputs") && any_has("name")) {
      for (size_t i = 0; i < entries.size(); ++i) {
        Add(AtkCase(path, entries[i], i));
      }
    } else if (named) {
      return InvalidError("it holds no ONNX Runtime Web or ATK case");
    } else {
      Note("skipped ", Quoted(path.native()), ", which holds no case");
    }
    return absl::OkStatus();
  }

  void AddWebTest(const fs::path& path, const JsonNode& test) {
    absl::StatusOr<std::vector<Case>> cases = WebCases(path, test);
    if (!cases.ok()) return AddFault(path, cases.status());
    for (Case& found : *cases) Add(std::move(found));
  }

  const std::vector<std::string>& filters_;
  std::set<fs::path> seen_;
  std::vector<Case> cases_;
  size_t filtered_out_ = 0;
};

}  // namespace

absl::StatusOr<std::vector<Case>> FindCases(
    const std::vector<std::string>& paths,
    const std::vector<std::string>& filters) {
  Finder finder(filters);
  for (const std::string& path : paths) {
    if (std::error_code error; !fs::exists(fs::status(path, error))) {
      return InvalidError("cannot open ", Quoted(path), ": ", error.message());
    }
    finder.Visit(path, /*named=*/true);
  }
  std::vector<Case> cases = finder.Take();
  if (!cases.empty()) return cases;
  if (finder.filtered_out() > 0) return NoneMatchError(finder.filtered_out());
  return InvalidError(
      "found no case; expected .jsonc, .json, .onnx, .tflite, .ms or .nnrt "
      "files, or ONNX "
      "test folders");
}

bool PassesFilters(absl::string_view path, absl::string_view name,
                   const std::vector<std::string>& filters) {
  const std::string title = absl::AsciiStrToLower(CaseTitle(path, name));
  return filters.empty() ||
         std::any_of(
             filters.begin(), filters.end(), [&](const std::string& filter) {
               return absl::StrContains(title, absl::AsciiStrToLower(filter));
             });
}

absl::Status NoneMatchError(size_t cases) {
  return InvalidError("--filter matches none of the ", cases, " case(s)");
}

std::string CaseTitle(absl::string_view path, absl::string_view name) {
  return Printable(absl::StrCat(path, name.empty() ? "" : ": ", name));
}

}  // namespace nnrt::cli
