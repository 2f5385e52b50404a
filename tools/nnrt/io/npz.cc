#include "tools/nnrt/io/npz.h"

#include <minizip/unzip.h>
#include <minizip/zip.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <utility>

#include "absl/strings/match.h"
#include "tools/nnrt/io/content.h"
#include "tools/nnrt/io/memory_file.h"
#include "tools/nnrt/io/npy.h"

namespace nnrt::cli {

namespace {

constexpr absl::string_view kExtension = ".npy";

absl::Status DamagedError() {
  return InvalidError("the .npz file is cut short or damaged");
}

zlib_filefunc64_def FunctionsOf(MemoryFile& file) {
  return {.zopen64_file = [](void* self, const void* /*path*/,
                             int /*mode*/) { return self; },
          .zread_file = [](void* self, void* /*stream*/, void* to, uLong size)
              -> uLong { return MemoryFile::Of(self).Read(to, size); },
          .zwrite_file = [](void* self, void* /*stream*/, const void* from,
                            uLong size) -> uLong {
            return MemoryFile::Of(self).Write(from, size);
          },
          .ztell64_file = [](void* self, void* /*stream*/) -> ZPOS64_T {
            return MemoryFile::Of(self).position();
          },
          .zseek64_file = [](void* self, void* /*stream*/, ZPOS64_T offset,
                             int origin) -> int64_t {
            static_assert(ZLIB_FILEFUNC_SEEK_CUR == SEEK_CUR &&
                          ZLIB_FILEFUNC_SEEK_END == SEEK_END);
            MemoryFile& opened = MemoryFile::Of(self);
            return opened.Seek(static_cast<int64_t>(offset), origin) <=
                           opened.size()
                       ? 0
                       : -1;
          },
          .zclose_file = [](void* /*self*/, void* /*stream*/) { return 0; },
          .zerror_file = [](void* /*self*/, void* /*stream*/) { return 0; },
          .opaque = &file};
}

// Calls visit(archive, name, info) with each file of this extension current,
// until it is true.
template <typename Visit>
absl::Status FindFile(absl::string_view bytes, absl::string_view extension,
                      const Visit& visit) {
  MemoryFile file(bytes);
  zlib_filefunc64_def functions = FunctionsOf(file);
  const std::unique_ptr<void, int (*)(unzFile)> archive(
      unzOpen2_64("", &functions), unzClose);
  if (archive == nullptr) return DamagedError();
  std::string path(std::numeric_limits<uint16_t>::max(), '\0');
  int code = unzGoToFirstFile(archive.get());
  for (; code == UNZ_OK; code = unzGoToNextFile(archive.get())) {
    unz_file_info64 info;
    if (unzGetCurrentFileInfo64(archive.get(), &info, path.data(), path.size(),
                                nullptr, 0, nullptr, 0) != UNZ_OK) {
      return DamagedError();
    }
    absl::string_view name(path.data(), info.size_filename);
    // macOS adds a shadow of each file to the archives that it makes.
    if (!absl::EndsWithIgnoreCase(name, extension) ||
        absl::StartsWith(name, "__MACOSX/")) {
      continue;
    }
    name.remove_suffix(extension.size());
    if (visit(archive.get(), name, info)) return absl::OkStatus();
  }
  return code == UNZ_END_OF_LIST_OF_FILE ? absl::OkStatus() : DamagedError();
}

absl::StatusOr<Buffer> ExtractCurrent(unzFile archive,
                                      const unz_file_info64& info,
                                      size_t archive_size) {
  constexpr uint64_t kMostDeflation = 1032;
  constexpr uint64_t kChunkSize = 1 << 30;
  const bool encrypted = (info.flag & 1U) != 0;
  if (encrypted ||
      (info.compression_method != 0 && info.compression_method != Z_DEFLATED)) {
    return UnsupportedError(
        "the array is encrypted, or compressed as NumPy never does");
  }
  const uint64_t size = info.uncompressed_size;
  if (size / kMostDeflation > archive_size ||
      unzOpenCurrentFile(archive) != UNZ_OK) {
    return DamagedError();
  }
  Block block;
  NNRT_RETURN_IF_ERROR(block.Reserve(size));
  for (uint64_t done = 0; done < size;) {
    const int count = unzReadCurrentFile(
        archive, block.data() + done,
        static_cast<unsigned>(std::min(size - done, kChunkSize)));
    if (count <= 0) return DamagedError();
    done += count;
  }
  // This compares the checksum.
  if (unzCloseCurrentFile(archive) != UNZ_OK) return DamagedError();
  return Buffer(std::move(block), size);
}

}  // namespace

bool IsNpz(absl::string_view bytes) {
  constexpr size_t kNameLengthOffset = 26;
  constexpr size_t kNameOffset = 30;
  const size_t length = ReadNumber(bytes, kNameLengthOffset, 2);
  return absl::StartsWith(bytes, "PK\3\4") &&
         absl::EndsWithIgnoreCase(
             absl::ClippedSubstr(bytes, kNameOffset, length), kExtension);
}

absl::StatusOr<std::vector<std::string>> ListNpz(absl::string_view bytes) {
  std::vector<std::string> names;
  NNRT_RETURN_IF_ERROR(FindFile(bytes, kExtension,
                                [&](unzFile /*archive*/, absl::string_view name,
                                    const unz_file_info64& /*info*/) {
                                  names.emplace_back(name);
                                  return false;
                                }));
  return names;
}

absl::StatusOr<Buffer> ExtractZipped(absl::string_view bytes,
                                     absl::string_view name,
                                     absl::string_view extension) {
  absl::StatusOr<Buffer> file = InvalidError(
      "there is no ", extension.empty() ? "file " : "array ", Quoted(name));
  NNRT_RETURN_IF_ERROR(FindFile(bytes, extension,
                                [&](unzFile archive, absl::string_view found,
                                    const unz_file_info64& info) {
                                  if (found == name)
                                    file = ExtractCurrent(archive, info,
                                                          bytes.size());
                                  return found == name;
                                }));
  return file;
}

absl::StatusOr<Buffer> ExtractNpz(absl::string_view bytes,
                                  absl::string_view name) {
  return ExtractZipped(bytes, name, kExtension);
}

absl::StatusOr<std::string> EncodeNpz(const NamedArrays& arrays) {
  MemoryFile file;
  zlib_filefunc64_def functions = FunctionsOf(file);
  zipFile archive = zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &functions);
  constexpr uLong kUtf8Names = 1 << 11;
  bool ok = archive != nullptr;
  for (const auto& [name, array] : arrays) {
    const std::string path = absl::StrCat(name, kExtension);
    const int is_large = array.bytes() >= uint64_t{1} << 31 ? 1 : 0;
    ok = ok &&
         zipOpenNewFileInZip4_64(archive, path.c_str(), nullptr, nullptr, 0,
                                 nullptr, 0, nullptr,
                                 /*method=*/0, /*level=*/0, /*raw=*/0, 0, 0, 0,
                                 nullptr, 0, 0, kUtf8Names, is_large) == ZIP_OK;
    for (const Buffer& piece : EncodeNpy(array)) {
      for (size_t at = 0; ok && at < piece.size(); at += File::kPiece) {
        ok = zipWriteInFileInZip(archive, piece.data() + at,
                                 std::min(File::kPiece, piece.size() - at)) ==
             ZIP_OK;
      }
    }
  }
  if (zipClose(archive, nullptr) != ZIP_OK || !ok) {
    return InvalidError("cannot make the .npz file");
  }
  return file.TakeWritten();
}

}  // namespace nnrt::cli
