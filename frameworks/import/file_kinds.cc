#include "frameworks/import/file_kinds.h"

#include <algorithm>
#include <cstddef>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace nnrt {

namespace {

constexpr size_t kHeadSize = 4096;
constexpr size_t kTailSize = 4 << 20;
constexpr absl::string_view kZipMagic = "PK\3\4";

constexpr char kExport[] =
    "export the model to ONNX from the framework that made it";
constexpr char kNoModel[] = "check which file was named";

constexpr FileKind kHtml = {
    "an HTML page", "download the file itself, not the page that links to it"};
constexpr FileKind kPyTorch = {"a PyTorch file (.pt)",
                               "export the model with torch.onnx.export"};
constexpr FileKind kZip = {"a ZIP archive", "unpack it first"};
constexpr char kConvert[] = "convert it with MindSpore Lite 1.2 or later";
constexpr FileKind kOldLite = {"a MindSpore Lite model in the old schema",
                               kConvert};
constexpr FileKind kUnmarkedLite = {
    "a .ms file without the mark MSL2, so damaged, encrypted or in the old "
    "schema",
    "convert it again with MindSpore Lite 1.2 or later, without encryption"};
constexpr FileKind kMindIr = {"a MindSpore model (.mindir)", kConvert};
constexpr FileKind kEncrypted = {"an encrypted MindSpore model",
                                 "convert it without encryption"};

// The pickled number that opens what torch.save wrote before release 1.6.
constexpr char kPyTorchNumber[] =
    "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";

struct Sign {
  Magic magic;
  FileKind format;
};

constexpr Sign kSigns[] = {
    {{0, "version https://git-lfs"},
     {"a Git LFS pointer", "fetch the file itself with `git lfs pull`"}},
    {{4, "ORTM"},
     {"a model in ONNX Runtime's own format (.ort)",
      "use the .onnx file that it was converted from"}},
    {{4, "MSL1"}, kOldLite},
    {{1, "\x5e\x3a\x7f"}, kEncrypted},  // After a byte that names the cipher.
    {{0, "IMOD"},
     {"a Huawei offline model (.om)",
      "only its own chip's driver can load it"}},
    {{2, kPyTorchNumber}, kPyTorch},
    {{11, kPyTorchNumber}, kPyTorch},  // In a frame, from pickle protocol 4 on.
    {{0, "\x89HDF\r\n"}, {"an HDF5 file, such as a Keras model", kExport}},
    {{0, "GGUF"},
     {"a language model (GGUF)",
      "use `nnrt generate`, `nnrt chat` or nnrt.LanguageModel"}},
    {{0, "\x1f\x8b\x08"}, {"a gzip archive", "unpack it first"}},
    {{0, "GIF8"}, {"a GIF image", kNoModel}},
    {{0, "BM"}, {"a BMP image", kNoModel}},
    {{0, "II*"}, {"a TIFF image", kNoModel}},
    {{0, {"MM\0*", 4}}, {"a TIFF image", kNoModel}},
    {{4, "ftyp"}, {"a HEIC or AVIF image, or a video", kNoModel}},
};

bool IsHtml(absl::string_view bytes) {
  absl::string_view head = bytes.substr(0, kHeadSize);
  absl::ConsumePrefix(&head, "\xef\xbb\xbf");
  head = absl::StripLeadingAsciiWhitespace(head);
  if (!absl::StartsWith(head, "<")) return false;
  // A comment or an XML declaration may come first.
  for (; !head.empty(); head.remove_prefix(1)) {
    for (const char* tag : {"<!doctype html", "<html", "<head", "<body"}) {
      if (absl::StartsWithIgnoreCase(head, tag)) return true;
    }
  }
  return false;
}

// A ZIP archive ends with the names of its files.
bool HoldsPyTorchFiles(absl::string_view archive) {
  archive.remove_prefix(archive.size() - std::min(archive.size(), kTailSize));
  return absl::StrContains(archive, "/data.pkl") ||
         absl::StrContains(archive, "/archive_format");
}

}  // namespace

absl::StatusOr<std::string> ReadEnds(const File& file) {
  std::string ends(std::min(file.size(), kHeadSize), '\0');
  NNRT_RETURN_IF_ERROR(file.ReadInto(0, ends.size(), ends.data()));
  if (!absl::StartsWith(ends, kZipMagic)) return ends;
  const size_t head = ends.size();
  const size_t tail = std::min(file.size() - head, kTailSize);
  ends.resize(head + tail);
  NNRT_RETURN_IF_ERROR(
      file.ReadInto(file.size() - tail, tail, ends.data() + head));
  return ends;
}

const FileKind* KindOfFile(absl::string_view bytes, absl::string_view path) {
  for (const Sign& sign : kSigns) {
    if (sign.magic.IsIn(bytes)) return &sign.format;
  }
  if (absl::StartsWith(bytes, kZipMagic)) {
    return HoldsPyTorchFiles(bytes) ? &kPyTorch : &kZip;
  }
  if (IsHtml(bytes)) return &kHtml;
  if (absl::EndsWith(path, ".mindir")) return &kMindIr;
  return absl::EndsWith(path, ".ms") ? &kUnmarkedLite : nullptr;
}

}  // namespace nnrt
