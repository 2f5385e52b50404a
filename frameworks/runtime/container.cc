#include "frameworks/runtime/container.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory>

#include "frameworks/runtime/digest.h"

namespace nnrt {

namespace {

static_assert(std::endian::native == std::endian::little,
              "Headers and constants are stored as they lie in memory.");

constexpr uint64_t kFormatVersion = 1;
// Like PNG's, it shows a transfer that treated the file as text.
constexpr std::array<char, 8> kMagic = {'\x89', 'N',  'N',  'R',
                                        'T',    '\r', '\n', '\x1a'};
constexpr std::array<std::byte, kAlignment> kZeros = {};

struct Header {
  std::array<char, 8> magic = kMagic;
  uint64_t version = kFormatVersion;
  uint64_t file_size = 0;
  uint64_t metadata_size = 0;
};

Buffer Owning(std::string bytes) {
  const auto owner = std::make_shared<std::string>(std::move(bytes));
  return {owner, owner->data(), owner->size()};
}

Buffer PaddingAfter(uint64_t size) {
  return {nullptr, kZeros.data(), RoundUp(size, kAlignment) - size};
}

absl::StatusOr<Header> ReadHeader(const File& file) {
  if (!Container::Recognises(file)) {
    return InvalidError("it is not a .nnrt file");
  }
  if (file.size() < sizeof(Header) + kDigestSize) {
    return InvalidError("it is cut short, to ", file.size(), " bytes");
  }
  Header header;
  NNRT_RETURN_IF_ERROR(file.ReadInto(0, sizeof header, &header));
  if (header.version != kFormatVersion) {
    return UnsupportedError("it has format ", header.version,
                            ", and this release reads format ", kFormatVersion);
  }
  if (header.file_size != file.size()) {
    return InvalidError(
        file.size() < header.file_size ? "it is cut short" : "it is too long",
        ": expected ", header.file_size, " bytes, found ", file.size());
  }
  return header;
}

}  // namespace

size_t FileImage::size() const {
  size_t size = 0;
  for (const Buffer& piece : pieces) size += piece.size();
  return size;
}

void FileImage::CopyTo(void* destination) const {
  auto* next = static_cast<std::byte*>(destination);
  for (const Buffer& piece : pieces) {
    next = std::copy_n(piece.data(), piece.size(), next);
  }
}

uint64_t ContainerWriter::AddData(const Buffer& data) {
  const auto [entry, is_new] =
      offsets_.try_emplace({data.data(), data.size()}, size_);
  if (is_new) {
    pieces_.push_back(data);
    pieces_.push_back(PaddingAfter(data.size()));
    size_ += RoundUp(data.size(), kAlignment);
  }
  return entry->second;
}

FileImage ContainerWriter::Finish(std::string metadata) const {
  const uint64_t metadata_end = sizeof(Header) + metadata.size();
  const Header header = {
      .file_size = RoundUp(metadata_end, kAlignment) + size_ + kDigestSize,
      .metadata_size = metadata.size()};
  std::vector<Buffer> pieces = {
      Owning({reinterpret_cast<const char*>(&header), sizeof header}),
      Owning(std::move(metadata)), PaddingAfter(metadata_end)};
  pieces.insert(pieces.end(), pieces_.begin(), pieces_.end());
  pieces.push_back(Owning(Digest(pieces)));
  return {std::move(pieces)};
}

bool Container::Recognises(const File& file) {
  std::array<char, kMagic.size()> start = kMagic;
  return file.size() != 0 &&
         file.ReadInto(0, std::min(file.size(), start.size()), start.data())
             .ok() &&
         start == kMagic;
}

absl::StatusOr<Container> Container::Open(const File& file) {
  NNRT_ASSIGN_OR_RETURN(const Header header, ReadHeader(file));
  const size_t body = file.size() - kDigestSize;
  NNRT_ASSIGN_OR_RETURN(const Buffer checksum, file.Read(body, kDigestSize));
  NNRT_ASSIGN_OR_RETURN(
      const std::string digest,
      DigestOfScan([&](PieceVisitor visit) { return file.Scan(body, visit); }));
  if (std::memcmp(digest.data(), checksum.data(), kDigestSize) != 0) {
    return InvalidError("it is damaged: the checksum is wrong");
  }
  Container container;
  container.file_ = file;
  container.data_start_ =
      RoundUp(sizeof header + header.metadata_size, kAlignment);
  if (header.metadata_size > body || container.data_start_ > body) {
    return InvalidError("its metadata runs past its end");
  }
  container.data_size_ = body - container.data_start_;
  NNRT_ASSIGN_OR_RETURN(container.metadata_,
                        file.Read(sizeof header, header.metadata_size));
  return container;
}

absl::StatusOr<Buffer> Container::Data(uint64_t offset, uint64_t size) {
  if (offset % kAlignment != 0 || offset > data_size_ ||
      size > data_size_ - offset) {
    return InvalidError(size, " bytes at offset ", offset,
                        " are not an aligned part of the ", data_size_,
                        " bytes of data");
  }
  Buffer& part = parts_[{offset, size}];
  if (part.has_value()) return part;
  // Or a small file could ask for any amount of memory.
  if ((bytes_read_ += size) > data_size_) {
    return InvalidError("parts of its data overlap");
  }
  NNRT_ASSIGN_OR_RETURN(part, file_.Read(data_start_ + offset, size));
  if (reinterpret_cast<uintptr_t>(part.data()) % kAlignment != 0) {
    NNRT_ASSIGN_OR_RETURN(part, Buffer::CopyOf(part.data(), size));
  }
  return part;
}

}  // namespace nnrt
