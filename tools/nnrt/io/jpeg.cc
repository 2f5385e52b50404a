#include <csetjmp>
#include <cstdio>

// These two need <cstdio>, and the second needs the first.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "absl/strings/match.h"
#include "tools/nnrt/io/raster.h"

namespace nnrt::cli {

namespace {

// The library leaves by longjmp, so all that has a destructor lives here.
class Decoder : jpeg_error_mgr {
 public:
  Decoder() {
    jpeg_.err = jpeg_std_error(this);
    error_exit = Fail;
    emit_message = Warn;
    progress_.progress_monitor = CountScans;
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { jpeg_destroy_decompress(&jpeg_); }

  absl::Status Decode(absl::string_view bytes, Raster& raster) {
    if (setjmp(escape_) == 0) Read(bytes, raster);  // NOLINT(cert-err52-cpp)
    return status_;
  }

 private:
  [[noreturn]] static void Leave(j_common_ptr jpeg) {
    std::longjmp(static_cast<Decoder*>(jpeg->err)->escape_,
                 1);  // NOLINT(cert-err52-cpp)
  }

  static void Fail(j_common_ptr jpeg) {
    char text[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, text);
    static_cast<Decoder*>(jpeg->err)->status_ =
        jpeg->err->msg_code == JWRN_JPEG_EOF
            ? InvalidError("the JPEG file is cut short")
            : InvalidError("the JPEG file is damaged or of a rare kind: ",
                           text);
    Leave(jpeg);
  }

  // After a warning the library makes up what is missing. Cameras cause these
  // few with files that lack nothing.
  static void Warn(j_common_ptr jpeg, int level) {
    const int code = jpeg->err->msg_code;
    if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR &&
        code != JWRN_ADOBE_XFORM && code != JWRN_NOT_SEQUENTIAL) {
      Fail(jpeg);
    }
  }

  // Each scan of a few bytes may cost a pass over the whole image.
  static void CountScans(j_common_ptr jpeg) {
    constexpr int kMaxScans = 100;
    Decoder& self = *static_cast<Decoder*>(jpeg->err);
    if (self.jpeg_.input_scan_number <= kMaxScans) return;
    self.status_ =
        UnsupportedError("the JPEG file has more than ", kMaxScans, " scans");
    Leave(jpeg);
  }

  void Read(absl::string_view bytes, Raster& raster) {
    jpeg_create_decompress(&jpeg_);
    jpeg_.progress = &progress_;
    jpeg_mem_src(&jpeg_, reinterpret_cast<const uint8_t*>(bytes.data()),
                 bytes.size());
    jpeg_save_markers(&jpeg_, JPEG_APP0 + 1, UINT16_MAX);
    jpeg_read_header(&jpeg_, TRUE);
    for (auto* each = jpeg_.marker_list; each != nullptr; each = each->next) {
      const absl::string_view body(reinterpret_cast<const char*>(each->data),
                                   each->data_length);
      if (raster.exif.empty() && absl::StartsWith(body, kExifPrefix)) {
        raster.exif.assign(body.data(), body.size());
      }
    }
    status_ = raster.Allocate(jpeg_.image_width, jpeg_.image_height);
    if (status_.ok()) status_ = row_.Reserve(raster.width * Raster::kChannels);
    if (!status_.ok()) return;
    const bool has_inks = jpeg_.out_color_space == JCS_CMYK;
    if (!has_inks) jpeg_.out_color_space = JCS_EXT_RGBA;
    jpeg_start_decompress(&jpeg_);
    auto* row = reinterpret_cast<uint8_t*>(row_.data());
    for (int64_t y = 0; y < raster.height; ++y) {
      jpeg_read_scanlines(&jpeg_, &row, 1);
      if (has_inks) InksToColors(row, raster.width);
      raster.SetRow(y, row);
    }
    jpeg_finish_decompress(&jpeg_);
  }

  // Files store how much of each ink is left out.
  static void InksToColors(uint8_t* pixel, int64_t count) {
    for (; count > 0; --count, pixel += Raster::kChannels) {
      for (int c = 0; c < 3; ++c) pixel[c] = (pixel[c] * pixel[3] + 127) / 255;
      pixel[3] = UINT8_MAX;
    }
  }

  jpeg_decompress_struct jpeg_ = {};
  jpeg_progress_mgr progress_ = {};
  std::jmp_buf escape_ = {};
  absl::Status status_;
  Block row_;
};

}  // namespace

absl::Status DecodeJpeg(absl::string_view bytes, Raster& raster) {
  return Decoder().Decode(bytes, raster);
}

}  // namespace nnrt::cli
