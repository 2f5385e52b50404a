#include <png.h>

#include <csetjmp>
#include <cstring>

#include "tools/nnrt/io/raster.h"

namespace nnrt::cli {

namespace {

// The library leaves by longjmp, so all that has a destructor lives here.
class Decoder {
 public:
  explicit Decoder(absl::string_view bytes)
      : rest_(bytes),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, Fail,
                                    [](png_structp, const char*) {})),
        info_(png_create_info_struct(png_)) {}
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { png_destroy_read_struct(&png_, &info_, nullptr); }

  absl::Status Decode(Raster& raster) {
    if (info_ == nullptr) return absl::ResourceExhaustedError("out of memory");
    if (setjmp(png_jmpbuf(png_)) == 0) Read(raster);  // NOLINT(cert-err52-cpp)
    return status_;
  }

 private:
  static void Fail(png_structp png, const char* text) {
    static_cast<Decoder*>(png_get_error_ptr(png))
        ->status_.Update(
            InvalidError("the PNG file is damaged: ", Printable(text)));
    png_longjmp(png, 1);
  }

  static void Take(png_structp png, uint8_t* to, size_t size) {
    Decoder& self = *static_cast<Decoder*>(png_get_io_ptr(png));
    if (size > self.rest_.size()) {
      self.status_ = InvalidError("the PNG file is cut short");
      png_longjmp(png, 1);
    }
    std::memcpy(to, self.rest_.data(), size);
    self.rest_.remove_prefix(size);
  }

  void Read(Raster& raster) {
    png_set_read_fn(png_, this, Take);
    png_set_crc_action(png_, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    // Text and colour profiles are not even unpacked.
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_AS_DEFAULT,
                                reinterpret_cast<const uint8_t*>("eXIf"), 1);
    png_read_info(png_, info_);
    status_ = raster.Allocate(png_get_image_width(png_, info_),
                              png_get_image_height(png_, info_));
    if (!status_.ok()) return;
    png_set_expand_16(png_);
    png_set_gray_to_rgb(png_);
    png_set_add_alpha(png_, UINT16_MAX, PNG_FILLER_AFTER);
    png_set_swap(png_);
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    for (int64_t i = 0; i < passes * raster.height; ++i) {
      png_read_row(png_,
                   reinterpret_cast<uint8_t*>(raster.Row(i % raster.height)),
                   nullptr);
    }
    png_read_end(png_, info_);
    uint32_t size = 0;
    if (uint8_t* exif = nullptr;
        png_get_eXIf_1(png_, info_, &size, &exif) != 0) {
      raster.exif.assign(exif, exif + size);
    }
  }

  absl::string_view rest_;
  absl::Status status_;
  png_structp png_;
  png_infop info_;
};

}  // namespace

absl::Status DecodePng(absl::string_view bytes, Raster& raster) {
  return Decoder(bytes).Decode(raster);
}

}  // namespace nnrt::cli
