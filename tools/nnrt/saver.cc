#include "tools/nnrt/saver.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <set>

#include "absl/strings/match.h"
#include "frameworks/runtime/atomic_file.h"
#include "tools/nnrt/io/content.h"
#include "tools/nnrt/io/npy.h"
#include "tools/nnrt/io/report_file.h"
#include "tools/nnrt/io/wav.h"

namespace nnrt::cli {

namespace {

// The index keeps the files apart, and the name is only a reminder.
std::string OutputFileName(size_t index, absl::string_view name) {
  constexpr size_t kMaxNameLength = 64;
  return absl::StrCat("output", index, name.empty() ? "" : "_",
                      SafeFileName(name.substr(0, kMaxNameLength)));
}

bool IsPipe(const std::string& path) {
  std::error_code ignored;
  return path == "-" || std::filesystem::is_fifo(path, ignored);
}

absl::Status Write(const std::string& path, const std::vector<Buffer>& pieces) {
  NNRT_RETURN_IF_ERROR(CheckSparesInputs(path));
  if (!IsPipe(path)) return WriteFileAtomically(path, pieces);
  std::string bytes;
  for (const Buffer& piece : pieces) absl::StrAppend(&bytes, AsText(piece));
  if (path != "-") return WriteReport(path, bytes);
  std::fwrite(bytes.data(), 1, bytes.size(),
              stdout);  // The command checks it at its end.
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<std::optional<std::string>>> Saver::Save(
    const NamedArrays& outputs) {
  const auto ends = [&](const char* extension) {
    return absl::EndsWithIgnoreCase(target_, extension);
  };
  const bool is_sound = ends(".wav");
  const bool is_archive = ends(".npz") || (IsPipe(target_) && !ends(".npy") &&
                                           !is_sound && outputs.size() > 1);
  if (!is_sound && !is_archive && !ends(".npy") && !IsPipe(target_)) {
    return SaveInFolder(outputs);
  }
  const size_t count = runs_ * (is_sound || is_archive ? 1 : outputs.size());
  if (count > 1) {
    return InvalidError(
        Quoted(target_),
        is_sound || is_archive ? " holds one run" : " holds one array",
        ", and there are ", count, "; give --output a folder");
  }
  NNRT_RETURN_IF_ERROR(is_sound ? SaveSound(outputs[0].second)
                       : is_archive
                           ? SaveArchive(outputs)
                           : Write(target_, EncodeNpy(outputs[0].second)));
  std::vector<std::optional<std::string>> files(is_sound ? 1 : outputs.size(),
                                                target_);
  files.resize(outputs.size());
  return files;
}

absl::Status Saver::SaveSound(const TensorView& samples) const {
  if (!IsFloat(samples.type) ||
      std::ranges::count(samples.shape.dims(), 1) < samples.shape.rank() - 1) {
    return InvalidError(
        "a WAV file takes floats along one axis, and the first output is ",
        samples.ToString());
  }
  if (!rate_) {
    return InvalidError("the model does not tell its sample rate; give --rate");
  }
  Sound sound = {std::vector<float>(samples.size()), *rate_};
  ConvertElements(samples.type, samples.data, DataType::kFloat32,
                  sound.samples.data(), samples.size());
  NNRT_ASSIGN_OR_RETURN(const std::string bytes, EncodeWav(sound));
  return Write(target_, {Buffer(nullptr, bytes.data(), bytes.size())});
}

absl::Status Saver::SaveArchive(NamedArrays outputs) const {
  // An unzip program would take a name for a path.
  constexpr size_t kMaxNameLength = 200;
  std::set<std::string> taken;
  for (size_t i = 0; i < outputs.size(); ++i) {
    std::string& name = outputs[i].first;
    if (name.empty() || name.size() > kMaxNameLength ||
        Printable(name) != name || name[0] == '/' ||
        absl::StrContains(name, "..") || absl::StrContains(name, "\\")) {
      name = OutputFileName(i, name);
    }
    while (!taken.insert(name).second) absl::StrAppend(&name, "_", i);
  }
  NNRT_ASSIGN_OR_RETURN(const std::string bytes, EncodeNpz(outputs));
  return Write(target_, {Buffer(nullptr, bytes.data(), bytes.size())});
}

absl::StatusOr<std::vector<std::optional<std::string>>> Saver::SaveInFolder(
    const NamedArrays& outputs) {
  std::error_code error;
  std::filesystem::create_directories(target_, error);
  if (error) {
    return InvalidError("cannot make the folder ", Quoted(target_), ": ",
                        error.message());
  }
  const std::string prefix = runs_ == 1 ? "" : absl::StrCat("run", run_++, "_");
  std::vector<std::optional<std::string>> paths;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::string path =
        std::filesystem::path(target_) /
        (prefix + OutputFileName(i, outputs[i].first) + ".npy");
    NNRT_RETURN_IF_ERROR(CheckSparesInputs(path));
    paths.emplace_back(path);
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    NNRT_RETURN_IF_ERROR(WriteNpy(outputs[i].second, paths[i].value_or("")));
  }
  return paths;
}

}  // namespace nnrt::cli
