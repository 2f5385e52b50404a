#include <webp/demux.h>

#include <memory>

#include "tools/nnrt/io/raster.h"

namespace nnrt::cli {

absl::Status DecodeWebp(absl::string_view bytes, Raster& raster) {
  const auto damaged = [] {
    return InvalidError("the WebP file is damaged or cut short");
  };
  const WebPData file = {reinterpret_cast<const uint8_t*>(bytes.data()),
                         bytes.size()};
  int width = 0;
  int height = 0;
  if (WebPGetInfo(file.bytes, file.size, &width, &height) == 0) {
    return damaged();
  }
  NNRT_RETURN_IF_ERROR(raster.Allocate(width, height));
  // It takes a still image too, and gives red, green, blue and alpha.
  const std::unique_ptr<WebPAnimDecoder, decltype(&WebPAnimDecoderDelete)>
      decoder(WebPAnimDecoderNew(&file, nullptr), WebPAnimDecoderDelete);
  WebPAnimInfo canvas = {};
  uint8_t* pixels = nullptr;
  int time = 0;
  if (WebPAnimDecoderGetInfo(decoder.get(), &canvas) == 0 ||
      canvas.canvas_width != raster.width ||
      canvas.canvas_height != raster.height ||
      WebPAnimDecoderGetNext(decoder.get(), &pixels, &time) == 0) {
    return damaged();
  }
  for (int64_t y = 0; y < height; ++y) {
    raster.SetRow(y, pixels + y * width * Raster::kChannels);
  }
  WebPChunkIterator exif;
  if (WebPDemuxGetChunk(WebPAnimDecoderGetDemuxer(decoder.get()), "EXIF", 1,
                        &exif) != 0) {
    raster.exif.assign(exif.chunk.bytes, exif.chunk.bytes + exif.chunk.size);
    WebPDemuxReleaseChunkIterator(&exif);
  }
  return absl::OkStatus();
}

}  // namespace nnrt::cli
