#include "tools/nnrt/io/content.h"

#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <utility>

#include "absl/strings/match.h"
#include "frameworks/import/file_kinds.h"

namespace nnrt::cli {

namespace {

absl::StatusOr<Buffer> Drain(std::istream& pipe, const std::string& path) {
  // The most that an ONNX file can hold. An endless pipe must not take all
  // memory.
  constexpr size_t kMost = size_t{1} << 31;
  std::string bytes;
  std::string piece(File::kPiece, '\0');
  while (pipe.read(piece.data(), std::ssize(piece)).gcount() > 0) {
    if (bytes.size() >= kMost) {
      return InvalidError(Quoted(path),
                          " gives more than 2 GiB; save it as a file");
    }
    bytes.append(piece, 0, pipe.gcount());
  }
  if (!pipe.eof()) return InvalidError("cannot read ", Quoted(path));
  return Buffer::CopyOf(bytes.data(), bytes.size());
}

}  // namespace

absl::StatusOr<File> OpenInput(const std::string& path) {
  static auto& drained = *new std::map<std::string, absl::StatusOr<Buffer>>;
  std::error_code ignored;
  if (!drained.contains(path)) {
    if (path != "-" && !std::filesystem::is_fifo(path, ignored)) {
      return File::Open(path);
    }
    std::ifstream named;
    if (path != "-") named.open(path, std::ios::binary);
    drained.emplace(path, Drain(path == "-" ? std::cin : named, path));
  }
  NNRT_ASSIGN_OR_RETURN(Buffer bytes, drained.at(path));
  return File(std::move(bytes));
}

absl::StatusOr<Buffer> ReadInput(const std::string& path) {
  NNRT_ASSIGN_OR_RETURN(const File file, OpenInput(path));
  return file.Read(0, file.size());
}

absl::StatusOr<std::string> ReadEnds(const std::string& path) {
  NNRT_ASSIGN_OR_RETURN(const File file, OpenInput(path));
  return nnrt::ReadEnds(file);
}

bool IsNpy(absl::string_view bytes) {
  return absl::StartsWith(bytes, "\x93NUMPY");
}

bool IsWav(absl::string_view bytes) {
  return absl::ClippedSubstr(bytes, 8, 4) == "WAVE";
}

bool IsPng(absl::string_view bytes) {
  return absl::StartsWith(bytes, "\x89PNG");
}

bool IsJpeg(absl::string_view bytes) {
  return absl::StartsWith(bytes, "\xff\xd8\xff");
}

bool IsWebp(absl::string_view bytes) {
  return absl::StartsWith(bytes, "RIFF") &&
         absl::ClippedSubstr(bytes, 8, 4) == "WEBP";
}

const char* UnsupportedKind(absl::string_view bytes) {
  const FileKind* format = KindOfFile(bytes);
  return format == nullptr ? nullptr : format->name;
}

uint32_t ReadNumber(absl::string_view bytes, size_t offset, size_t size) {
  uint32_t number = 0;
  absl::ClippedSubstr(bytes, offset, size)
      .copy(reinterpret_cast<char*>(&number), sizeof number);
  return number;
}

}  // namespace nnrt::cli
