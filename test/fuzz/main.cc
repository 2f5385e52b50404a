// libFuzzer's entry points. `--target=NAME` chooses what they fuzz.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <new>
#include <string>

#include "test/fuzz/mutator.h"
#include "test/fuzz/small_memory.h"
#include "test/fuzz/targets.h"

namespace nnrt::fuzz {

namespace {

namespace fs = std::filesystem;

struct Target {
  const char* name;
  void (*run)(absl::string_view input);
  void (Mutator::*mutate)(std::string& input);
};

constexpr Target kTargets[] = {
    {"onnx", FuzzImport, &Mutator::ChangeMessage},
    {"tflite", FuzzImport, &Mutator::ChangeElement},
    {"mindspore", FuzzImport, &Mutator::ChangeElement},
    {"nnrt", FuzzNnrt, &Mutator::ChangeContainer},
    {"cache", FuzzCache, &Mutator::ChangeContainer},
    {"requests", FuzzRequests, &Mutator::ChangeMessage},
    {"replies", FuzzReplies, &Mutator::ChangeMessage},
    {"case", FuzzCase, &Mutator::ChangeText},
    {"array", FuzzArray, &Mutator::ChangeArray},
    {"gguf", FuzzGguf, &Mutator::ChangeElement},
    {"folder", FuzzFolder, &Mutator::ChangeText},
    {"api", FuzzApi, &Mutator::ChangeText},
};

const Target* chosen = nullptr;

const fs::path& ScratchFolder() {
  static const auto* const kFolder = [] {
    std::string pattern = fs::temp_directory_path() / "nnrt-fuzz-XXXXXX";
    Require(mkdtemp(pattern.data()) != nullptr, "a folder can be made");
    std::atexit([] { fs::remove_all(ScratchFolder()); });
    return new fs::path(pattern);
  }();
  return *kFolder;
}

ptrdiff_t OpenFiles() {
  return std::distance(fs::directory_iterator("/proc/self/fd"), {});
}

void RunInput(absl::string_view input) {
  const ptrdiff_t open_before = OpenFiles();
  try {
    const SmallMemory limit;
    chosen->run(input);
  } catch (const std::bad_alloc&) {
    // The C API and the command catch it likewise.
  }
  Require(OpenFiles() <= open_before, "no descriptor leaks");
  for (const auto& entry : fs::directory_iterator(ScratchFolder())) {
    fs::remove_all(entry);
  }
}

absl::string_view AsText(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

size_t Mutate(absl::string_view input, absl::string_view donor, uint8_t* result,
              size_t capacity, unsigned seed) {
  std::string changed(input);
  (Mutator(seed, donor).*chosen->mutate)(changed);
  return changed.copy(reinterpret_cast<char*>(result), capacity);
}

}  // namespace

void Require(bool holds, absl::string_view promise) {
  if (holds) return;
  std::fprintf(stderr, "Broken promise: %s\n", Printable(promise).c_str());
  std::abort();
}

bool Accepted(const absl::Status& status) {
  if (status.ok()) return true;
  Require(!status.message().empty(), "a refusal has a cause");
  Require(Printable(status.message()) == status.message(),
          absl::StrCat("a message is printable: ", status.message()));
  return false;
}

void ReadAll(const TensorView& tensor) {
  Buffer::CopyOf(tensor.data, tensor.bytes()).IgnoreError();
}

Buffer ExactCopy(absl::string_view bytes) {
  return Buffer::CopyOf(bytes.data(), bytes.size()).value();
}

std::string ScratchPath(absl::string_view name) {
  return ScratchFolder() / std::string(name);
}

std::string WriteScratchFile(absl::string_view name, absl::string_view bytes) {
  std::string path = ScratchPath(name);
  Require(static_cast<bool>(std::ofstream(path) << bytes << std::flush),
          "a file can be written");
  return path;
}

extern "C" {

// libFuzzer passes over flags that start with two dashes.
int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  const auto given = [&](absl::string_view flag) {
    return std::count(*argv, *argv + *argc, flag) != 0;
  };
  for (const Target& target : kTargets) {
    if (given("--list")) std::puts(target.name);
    if (given(absl::StrCat("--target=", target.name))) chosen = &target;
  }
  if (given("--list")) std::exit(0);
  if (chosen == nullptr) {
    std::fputs("Choose a target with --target=NAME; --list names them.\n",
               stderr);
    std::exit(2);
  }
  ListDevices();
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  RunInput(AsText(data, size));
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity,
                               unsigned seed) {
  return Mutate(AsText(data, size), AsText(data, size), data, capacity, seed);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t* data, size_t size,
                                 const uint8_t* donor, size_t donor_size,
                                 uint8_t* result, size_t capacity,
                                 unsigned seed) {
  return Mutate(AsText(data, size), AsText(donor, donor_size), result, capacity,
                seed);
}

}  // extern "C"

}  // namespace nnrt::fuzz
