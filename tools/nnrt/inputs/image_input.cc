#include "tools/nnrt/inputs/image_input.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "ops/elementwise/quantize.h"
#include "tools/nnrt/io/array.h"

namespace nnrt::cli {

namespace {

struct Layout {
  Shape shape;  // Static.
  int channel_axis = 0;
  int row_axis = 0;  // The columns follow.

  int64_t channels() const { return shape[channel_axis]; }
  int64_t height() const { return shape[row_axis]; }
  int64_t width() const { return shape[row_axis + 1]; }
};

absl::StatusOr<Layout> ChooseLayout(const Image& image, const Tensor& input) {
  const auto unfit = [&](absl::string_view why) {
    return InvalidError("an image cannot fill ", input.View().ToString(), ": ",
                        why);
  };
  Layout layout = {input.shape};
  Shape& shape = layout.shape;
  if (shape.rank() != 3 && shape.rank() != 4) {
    return unfit("expected 3 or 4 axes");
  }
  const int first = shape.rank() - 3;
  if (first == 1) {
    if (!MayEqual(shape[0], 1)) {
      return unfit("expected a batch of 1; give a .npy file");
    }
    shape[0] = 1;
  }
  const auto is_channels = [](int64_t dim) {
    return dim == 1 || dim == 3 || dim == 4;
  };
  const bool may_lead = is_channels(shape[first]);
  const bool may_trail = is_channels(shape.back());
  if (!may_lead && !may_trail) {
    return unfit(
        "expected 1, 3 or 4 channels before or after the height and width"
        "; --shape can say which");
  }
  const bool trails =
      may_trail && (!may_lead || input.format == OH_NN_FORMAT_NHWC);
  layout.channel_axis = trails ? first + 2 : first;
  layout.row_axis = trails ? first : first + 1;
  if (layout.height() == kDynamic) shape[layout.row_axis] = image.height();
  if (layout.width() == kDynamic) shape[layout.row_axis + 1] = image.width();
  const int64_t pixels = shape.Product(layout.row_axis, layout.row_axis + 2);
  if (pixels == 0 || pixels > Raster::kMaxPixels) {
    return unfit(absl::StrCat("expected 1 to ", Raster::kMaxPixels, " pixels"));
  }
  return layout;
}

// Leaves one value per channel.
absl::Status Spread(const char* option, double absent, size_t channels,
                    std::vector<double>& values) {
  if (values.empty()) values = {absent};
  if (values.size() == 1) values.resize(channels, values[0]);
  if (values.size() == channels) return absl::OkStatus();
  return InvalidError(option, " has ", values.size(),
                      " values, and the input has ", channels, " channel(s)");
}

// Without a mean or a deviation, pixels span the range of a quantised input.
bool Normalises(const Tensor& input, const ImageOptions& options) {
  return IsFloat(input.type) ||
         (input.is_quantized() && (options.imagenet || !options.mean.empty() ||
                                   !options.deviation.empty()));
}

double Stored(double real, const Tensor& input) {
  if (!input.is_quantized()) return real;
  const double lowest = LowestByte(input.type);
  return std::clamp(std::round(real / input.quantization->scales[0]) +
                        input.quantization->zero_points[0],
                    lowest, lowest + 255);
}

absl::Status Resolve(const Tensor& input, int64_t channels,
                     ImageOptions& options) {
  const DataType type = input.type;
  if (options.imagenet) {
    if (channels != 3) {
      return InvalidError("--imagenet needs 3 channels, and the input has ",
                          channels);
    }
    if (!options.crop) options.crop = 224.0 / 256;
    if (options.mean.empty()) options.mean = {0.485, 0.456, 0.406};
    if (options.deviation.empty()) options.deviation = {0.229, 0.224, 0.225};
  }
  if (!IsFloat(type) && !input.is_quantized()) {
    if (type == DataType::kBool || type == DataType::kInt8) {
      return InvalidError("pixels from 0 to 255 do not fit ", Name(type),
                          "; give a .npy file");
    }
    if (!options.mean.empty() || !options.deviation.empty()) {
      return InvalidError(
          "--mean, --std and --imagenet need a float input, found ",
          Name(type));
    }
  }
  NNRT_RETURN_IF_ERROR(Spread("--mean", 0, channels, options.mean));
  return Spread("--std", 1, channels, options.deviation);
}

std::vector<Pixel> CropAndResize(const Image& image, const Layout& layout,
                                 std::optional<double> crop) {
  const auto width = static_cast<double>(image.width());
  const auto height = static_cast<double>(image.height());
  Extent columns = {0, width};
  Extent rows = {0, height};
  if (crop) {
    const double scale =
        *crop * std::min(width / layout.width(), height / layout.height());
    columns.size = scale * layout.width();
    rows.size = scale * layout.height();
    columns.begin = (width - columns.size) / 2;
    rows.begin = (height - rows.size) / 2;
  }
  return image.Resize(
      columns, rows, layout.width(), layout.height(),
      layout.channels() == 4 ? Image::Alpha::kKeep : Image::Alpha::kOverWhite);
}

}  // namespace

absl::StatusOr<Tensor> ImageInput(const Image& image, const Tensor& input,
                                  ImageOptions options) {
  NNRT_ASSIGN_OR_RETURN(const Layout layout, ChooseLayout(image, input));
  const int64_t channels = layout.channels();
  const bool normalises = Normalises(input, options);
  const double black = input.is_quantized() ? LowestByte(input.type) : 0;
  NNRT_RETURN_IF_ERROR(Resolve(input, channels, options));
  const std::vector<Pixel> pixels = CropAndResize(image, layout, options.crop);
  const Dims strides = DenseStrides(layout.shape);
  return MakeArray(input.type, layout.shape, [&](const TensorView& view) {
    int64_t offset = 0;
    for (Pixel pixel : pixels) {
      if (channels == 1) {
        pixel[0] = Luma(pixel);
      } else if (options.bgr) {
        std::swap(pixel[0], pixel[2]);
      }
      for (int64_t c = 0; c < channels; ++c) {
        const double value = pixel[c];
        SetElement(view, offset + c * strides[layout.channel_axis],
                   normalises ? Stored((value - options.mean[c]) /
                                           options.deviation[c],
                                       input)
                              : std::round(value * 255) + black);
      }
      offset += strides[layout.row_axis + 1];
    }
  });
}

}  // namespace nnrt::cli
