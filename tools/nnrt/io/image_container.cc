#include "tools/nnrt/io/image_container.h"

#include <array>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "tools/nnrt/io/content.h"

namespace nnrt::cli {

namespace {

constexpr int kUpright = 1;

// `exif` is a TIFF file. Viewers ignore a damaged one, and so does this.
int Orientation(absl::string_view exif) {
  constexpr uint32_t kOrientationTag = 0x112;
  constexpr size_t kEntrySize = 12;
  const Endian endian =
      absl::StartsWith(exif, "II") ? Endian::kLittle : Endian::kBig;
  const size_t directory = ReadNumber(exif, 4, 4, endian);
  const size_t entries = ReadNumber(exif, directory, 2, endian);
  for (size_t i = 0; i < entries; ++i) {
    const size_t entry = directory + 2 + i * kEntrySize;
    if (ReadNumber(exif, entry, 2, endian) != kOrientationTag) continue;
    const uint32_t value = ReadNumber(exif, entry + 8, 2, endian);
    if (value >= 1 && value <= 8) return static_cast<int>(value);
  }
  return kUpright;
}

uint32_t Crc32(absl::string_view bytes) {
  static constexpr auto kTable = [] {
    std::array<uint32_t, 256> table{};
    for (uint32_t i = 0; i < table.size(); ++i) {
      table[i] = i;
      for (int bit = 0; bit < 8; ++bit) {
        table[i] = (table[i] >> 1) ^ ((table[i] & 1) * 0xedb88320);
      }
    }
    return table;
  }();
  uint32_t crc = ~0U;
  for (const char byte : bytes) {
    crc = kTable[static_cast<uint8_t>(crc ^ byte)] ^ (crc >> 8);
  }
  return ~crc;
}

absl::StatusOr<int> ScanPng(absl::string_view bytes) {
  constexpr size_t kSignatureSize = 8;
  // A chunk's length, type and checksum.
  constexpr size_t kFraming = 12;
  int orientation = kUpright;
  for (size_t at = kSignatureSize;;) {
    const size_t length = ReadNumber(bytes, at, 4, Endian::kBig);
    if (bytes.size() < at + kFraming + length) {
      return InvalidError("the PNG file is cut short");
    }
    const absl::string_view chunk = bytes.substr(at + 4, 4 + length);
    if (Crc32(chunk) != ReadNumber(bytes, at + 8 + length, 4, Endian::kBig)) {
      return InvalidError("the PNG file is damaged: chunk ",
                          Quoted(chunk.substr(0, 4)), " fails its checksum");
    }
    if (absl::StartsWith(chunk, "IEND")) return orientation;
    if (absl::StartsWith(chunk, "eXIf")) {
      orientation = Orientation(chunk.substr(4));
    }
    at += kFraming + length;
  }
}

absl::StatusOr<int> ScanJpeg(absl::string_view bytes) {
  constexpr uint32_t kFill = 0xffff;
  constexpr uint32_t kApp1 = 0xffe1;
  constexpr uint32_t kStartOfScan = 0xffda;
  int orientation = kUpright;
  for (size_t at = 2; at < bytes.size();) {
    const uint32_t marker = ReadNumber(bytes, at, 2, Endian::kBig);
    if (marker == kFill || marker >> 8 != 0xff) {
      ++at;
      continue;
    }
    if (marker == kStartOfScan) {
      if (absl::StrContains(bytes.substr(at), "\xff\xd9")) return orientation;
      break;
    }
    const size_t length = ReadNumber(bytes, at + 2, 2, Endian::kBig);
    absl::string_view body = absl::ClippedSubstr(bytes, at + 4, length - 2);
    if (marker == kApp1 && absl::ConsumePrefix(&body, {"Exif\0\0", 6})) {
      orientation = Orientation(body);
    }
    at += 2 + length;
  }
  return InvalidError("the JPEG file is cut short");
}

}  // namespace

absl::StatusOr<int> ScanImageFile(absl::string_view bytes) {
  if (IsPng(bytes)) return ScanPng(bytes);
  if (IsJpeg(bytes)) return ScanJpeg(bytes);
  return InvalidError("it is not a PNG or JPEG image");
}

}  // namespace nnrt::cli
