#include "tools/nnrt/io/raster.h"

#include <libexif/exif-data.h>

#include <algorithm>
#include <memory>

#include "absl/strings/strip.h"

namespace nnrt::cli {

absl::Status Raster::Allocate(int64_t columns, int64_t rows) {
  if (columns * rows > kMaxPixels) {
    return UnsupportedError("the image is ", columns, " by ", rows,
                            ", and the limit is ", kMaxPixels, " pixels");
  }
  width = columns;
  height = rows;
  return samples.Reserve(width * height * kChannels * sizeof(uint16_t));
}

void Raster::SetRow(int64_t y, const uint8_t* bytes) const {
  std::transform(bytes, bytes + width * kChannels, Row(y),
                 [](uint8_t sample) { return sample * 0x101; });
}

int Raster::Orientation() const {
  constexpr int kUpright = 1;
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(
      exif_data_new(), exif_data_unref);
  if (exif.empty() || data == nullptr) return kUpright;
  const std::string block =
      absl::StrCat(kExifPrefix, absl::StripPrefix(exif, kExifPrefix));
  exif_data_unset_option(data.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
  exif_data_load_data(
      data.get(), reinterpret_cast<const uint8_t*>(block.data()), block.size());
  const ExifEntry* entry =
      exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->size < sizeof(ExifShort)) return kUpright;
  const ExifByteOrder order = exif_data_get_byte_order(data.get());
  const ExifLong value = entry->format == EXIF_FORMAT_LONG
                             ? exif_get_long(entry->data, order)
                             : exif_get_short(entry->data, order);
  return value >= 1 && value <= 8 ? static_cast<int>(value) : kUpright;
}

}  // namespace nnrt::cli
