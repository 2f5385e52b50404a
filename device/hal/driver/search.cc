#include "device/hal/driver/search.h"

#include <glob.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <set>
#include <string>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "device/hal/log.h"
#include "graph/status.h"

namespace nnrt::driver {

namespace {

namespace fs = std::filesystem;

// dladdr would give the path as the app spelt it, perhaps from a working
// directory that it has since left.
fs::path FileOfThisCode() {
  const auto address = reinterpret_cast<uintptr_t>(&FileOfThisCode);
  std::ifstream maps("/proc/self/maps");
  maps.exceptions(std::ios::badbit);  // Lets a lack of memory through.
  for (std::string line; std::getline(maps, line);) {
    char* rest = nullptr;
    const uintptr_t first = std::strtoull(line.c_str(), &rest, 16);
    const uintptr_t end = std::strtoull(rest + 1, nullptr, 16);
    const size_t path = line.find('/');
    if (first <= address && address < end && path != std::string::npos) {
      return line.substr(path);
    }
  }
  return {};
}

std::vector<fs::path> DriverFolders() {
  std::vector<fs::path> folders;
  for (const absl::string_view entry : absl::StrSplit(
           absl::NullSafeStringView(secure_getenv("NNRT_DRIVER_PATH")), ':',
           absl::SkipEmpty())) {
    const fs::path folder = std::string(entry);
    std::error_code ignored;
    if (folder.is_absolute() && fs::is_directory(folder, ignored)) {
      folders.push_back(folder);
    } else {
      Log(NNRT_LOG_WARNING, "NNRT_DRIVER_PATH: skipped ", Quoted(entry),
          ", which is not the absolute path of a folder");
    }
  }
  if (const fs::path own = PrivateFolder(); !own.empty()) {
    folders.push_back(own / "drivers");
  }
  return folders;
}

// Sorted. Unlike a directory_iterator, glob survives a lack of memory.
std::vector<fs::path> Matches(const std::string& pattern) {
  glob_t found = {};
  const absl::Cleanup release = [&found] { globfree(&found); };
  if (glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found) != 0) return {};
  std::vector<fs::path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  std::sort(paths.begin(), paths.end());
  return paths;
}

}  // namespace

fs::path PrivateFolder() {
  const fs::path code = FileOfThisCode().parent_path();
  if (code.empty()) return {};
  // From lib/, from a Python package that holds the tree, and from bin/.
  for (const fs::path& folder :
       {code / "nnrt", code / "lib/nnrt", code.parent_path() / "lib/nnrt"}) {
    std::error_code ignored;
    if (fs::exists(folder / "drivers", ignored) ||
        fs::exists(folder / kHostName, ignored)) {
      return folder;
    }
  }
  return {};
}

std::vector<fs::path> FindDriverFiles() {
  std::vector<fs::path> files;
  std::set<fs::path> seen;
  for (const fs::path& folder : DriverFolders()) {
    const std::string literal = absl::StrReplaceAll(
        folder.native(),
        {{"\\", "\\\\"}, {"*", "\\*"}, {"?", "\\?"}, {"[", "\\["}});
    for (const fs::path& file : Matches(literal + "/*.so")) {
      std::error_code error;
      if (!fs::is_regular_file(file, error)) {
        Log(NNRT_LOG_WARNING, "skipped the driver ", Quoted(file.native()),
            ": it is not a file");
      } else if (seen.insert(fs::canonical(file, error)).second) {
        files.push_back(file);
      }
    }
  }
  return files;
}

bool MayListDevices(const fs::path& driver) {
  const fs::path path = fs::path(driver).replace_extension(".hardware");
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return true;
  std::ifstream patterns(path);
  for (std::string line; std::getline(patterns, line);) {
    absl::StripAsciiWhitespace(&line);
    if (line.starts_with('/') && !Matches(line).empty()) return true;
  }
  return false;
}

}  // namespace nnrt::driver
