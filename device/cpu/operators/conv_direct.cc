// Convolution as a matrix product whose rows are read in place: a window is a
// few runs of the input. Only padding costs a copy.
#include <algorithm>
#include <vector>

#include "device/cpu/operators/conv.h"

#include "device/cpu/operators/padding.h"

namespace nnrt::cpu {

namespace {

// The padded extent that the windows reach, or the input's if that is more.
int64_t Reach(const WindowAxis& axis) {
  return axis.before +
         std::max(axis.Position(axis.output - 1, axis.kernel - 1) + 1,
                  axis.input);
}

// The product over an image with these strides, for `height` x `width` outputs.
Gemm ProductOver(Planner& planner, const Convolution& conv, const Dims& strides,
                 int64_t height, int64_t width, bool skips_padding = false) {
  const WindowAxis& y = conv.window.y;
  const WindowAxis& x = conv.window.x;
  const int64_t depth = conv.channels / conv.groups;
  const int64_t corner =
      skips_padding ? -y.before * strides[1] - x.before * strides[2] : 0;
  std::vector<Run> runs;
  for (int64_t ky = 0; ky < y.kernel; ++ky) {
    for (int64_t kx = 0; kx < x.kernel; ++kx) {
      runs.push_back(
          {corner + ky * y.dilation * strides[1] + kx * x.dilation * strides[2],
           depth});
    }
  }
  const RowWalk pixels = {x.stride * strides[2], width, y.stride * strides[1],
                          height, strides[0]};
  Gemm gemm(planner.target(), DirectMatrix(planner.kernels(), conv), pixels,
            runs);
  if (skips_padding) gemm.SkipPadding(conv.window, runs);
  return gemm;
}

// A product, per group, with a row for each pixel.
struct DirectProduct {
  Strided input;
  Gemm gemm;
};

DirectProduct ReadDirect(Planner& planner, const Convolution& conv,
                         bool skips_padding) {
  const WindowAxis& y = conv.window.y;
  const WindowAxis& x = conv.window.x;
  const Strided input =
      skips_padding
          ? ReadPadded(planner, conv.input, 0, 0,
                       {conv.batch, y.input, x.input, conv.channels})
          : ReadPadded(planner, conv.input, y.before, x.before,
                       {conv.batch, Reach(y), Reach(x), conv.channels});
  return {input, ProductOver(planner, conv, input.strides, y.output, x.output,
                             skips_padding)};
}

int64_t Span(const WindowAxis& axis, int64_t outputs) {
  return (outputs - 1) * axis.stride + axis.extent();
}

// A convolution that copies and pads its input patch by patch, in the cache.
class PatchedConv {
 public:
  // In outputs.
  struct Size {
    int64_t height;
    int64_t width;
  };

  // None where no copy is needed, or one of the whole input is as good.
  static std::optional<Size> ChooseSize(const Target& target,
                                        const Convolution& conv,
                                        const Strided& input) {
    const WindowAxis& y = conv.window.y;
    const WindowAxis& x = conv.window.x;
    const bool pads = Reach(y) != y.input || Reach(x) != x.input;
    const int64_t room =
        target.l2_bytes / 4 / int64_t{sizeof(float)} / conv.channels;
    if (conv.groups != 1 || SkipsPadding(target, conv) ||
        conv.batch * y.input * x.input <= 2 * room ||
        (input.HasDenseRows() ? !pads : input.strides[2] != 1)) {
      return std::nullopt;
    }
    const auto most = [](const WindowAxis& axis, int64_t inputs) {
      return std::clamp<int64_t>((inputs - axis.extent()) / axis.stride + 1, 0,
                                 axis.output);
    };
    Size size = {most(y, room / Span(x, x.output)), x.output};
    // Lower patches would copy much of their neighbours too.
    if (const int64_t least = std::min(2 * y.extent(), y.output);
        size.height < least) {
      size = {least, most(x, room / Span(y, least))};
    }
    // The few patches of a sequence must go round the threads evenly.
    if (const int64_t threads = target.threads.count;
        y.kernel == 1 && y.output == 1 && conv.batch < threads) {
      size.width = CeilDiv(
          x.output, RoundUp(CeilDiv(x.output, std::max<int64_t>(size.width, 1)),
                            threads));
    }
    // Each product must pay for reading the weights.
    const int64_t rows = size.width * (size.width < x.output ? 1 : size.height);
    if (rows < std::min<int64_t>(conv.filters, 96)) return std::nullopt;
    return size;
  }

  PatchedConv(Planner& planner, const Convolution& conv, Size size)
      : conv_(conv),
        input_(planner.Read(conv.input)),
        down_(CeilDiv(conv.window.y.output, size.height)),
        across_(CeilDiv(conv.window.x.output, size.width)),
        line_(Span(conv.window.x, size.width) * conv.channels),
        patch_(RoundUp(Span(conv.window.y, size.height) * line_, kMaxLanes)),
        gemm_(ProductOver(planner, conv, {patch_, line_, conv.channels},
                          size.height, size.width)),
        scratch_(planner.ScratchPerThread(patch_ + gemm_.scratch_floats())),
        output_(WriteRows(planner, conv.epilogue)) {}

  absl::Status operator()(const Frame& frame) const {
    frame.workers.ForEach(
        conv_.batch * down_ * across_, [&](int64_t item, int thread) {
          Convolve(frame, item / across_ / down_,
                   Part(conv_.window.y.output, down_, item / across_ % down_),
                   Part(conv_.window.x.output, across_, item % across_),
                   scratch_.Get(frame, thread));
        });
    return absl::OkStatus();
  }

 private:
  void Copy(const Frame& frame, int64_t image, Range lines, Range pixels,
            float* to) const {
    const WindowAxis& y = conv_.window.y;
    const WindowAxis& x = conv_.window.x;
    const int64_t channels = conv_.channels;
    const Dims& strides = input_.strides;
    const int64_t left = x.Position(pixels.begin, 0);
    const int64_t width = Span(x, pixels.size());
    const int64_t begin = std::clamp<int64_t>(-left, 0, width);
    const int64_t end = std::clamp(x.input - left, begin, width);
    for (int64_t i = 0; i < Span(y, lines.size()); ++i, to += line_) {
      const int64_t line = y.Position(lines.begin, 0) + i;
      const int64_t count = y.IsInside(line) ? end - begin : 0;
      std::fill_n(to, begin * channels, 0.0F);
      std::fill(to + (begin + count) * channels, to + width * channels, 0.0F);
      if (count == 0) continue;
      const float* from =
          frame.Get(input_.At(image * strides[0] + line * strides[1] +
                              (left + begin) * strides[2]));
      float* const inside = to + begin * channels;
      if (!input_.HasDenseRows()) {
        gemm_.b().kernels().transpose(from, strides[3], channels, count, inside,
                                      channels);
      } else if (strides[2] == channels) {
        std::copy_n(from, count * channels, inside);
      } else {
        for (int64_t n = 0; n < count; ++n) {
          std::copy_n(from + n * strides[2], channels, inside + n * channels);
        }
      }
    }
  }

  void Convolve(const Frame& frame, int64_t image, Range lines, Range pixels,
                float* patch) const {
    Copy(frame, image, lines, pixels, patch);
    const Window& window = conv_.window;
    const int64_t at_once = across_ == 1 ? lines.size() : 1;
    for (int64_t i = 0; i < lines.size(); i += at_once) {
      const int64_t pixel =
          (image * window.y.output + lines.begin + i) * window.x.output +
          pixels.begin;
      gemm_.Multiply(
          {patch + i * window.y.stride * line_, frame.Get(conv_.weights),
           frame.Get(output_.ref) + pixel * output_.stride, output_.stride,
           Shifted(conv_.epilogue.Bind(frame), pixel, 0),
           conv_.epilogue.activation},
          {0, at_once * pixels.size()}, patch + patch_);
    }
  }

  Convolution conv_;
  Strided input_;
  int64_t down_;
  int64_t across_;
  // In floats.
  int64_t line_;
  int64_t patch_;
  Gemm gemm_;
  ThreadScratch scratch_;
  OutputRows output_;
};

}  // namespace

bool SkipsPadding(const Target& target, const Convolution& conv) {
  return conv.channels / conv.groups >= 128 &&
         conv.filters / conv.groups >= target.kernels->lanes &&
         HasMuchPadding(conv.window);
}

Packing DirectPacking(const Target& target, const Shape& weights,
                      int64_t groups, bool half) {
  const PackedMatrix packed =
      PackedMatrix(*target.kernels, weights.Product(1, 4), weights[0] / groups,
                   Coding::HalfIf(half))
          .Paired(weights[3]);
  return {packed.bytes() * groups,
          static_cast<int32_t>(half ? ConvMethod::kDirectHalf
                                    : ConvMethod::kDirect),
          [packed, groups](const void* from, std::byte* to) {
            for (int64_t group = 0; group < groups; ++group) {
              packed.Pack(static_cast<const float*>(from) +
                              group * packed.columns() * packed.depth(),
                          1, packed.depth(), to + group * packed.bytes());
            }
            return absl::OkStatus();
          },
          {groups}};
}

PackedMatrix DirectMatrix(const Kernels& kernels, const Convolution& conv) {
  const int64_t run = conv.channels / conv.groups;
  return PackedMatrix(kernels,
                      conv.window.y.kernel * conv.window.x.kernel * run,
                      conv.filters / conv.groups, conv.coding)
      .Paired(run);
}

LineSource DirectSource(Planner& planner, const Convolution& conv) {
  const DirectProduct product =
      ReadDirect(planner, conv, /*skips_padding=*/false);
  const int64_t width = conv.window.x.output;
  const auto fill = [=](const Frame& frame, int64_t image, Range lines,
                        float* to, float* scratch) {
    const Dims& strides = product.input.strides;
    const Ref input = product.input.At(
        image * strides[0] + lines.begin * conv.window.y.stride * strides[1]);
    product.gemm.Multiply(
        {frame.Get(input), frame.Get(conv.weights), to, conv.filters,
         conv.epilogue.Bind(frame), conv.epilogue.activation},
        {0, lines.size() * width}, scratch);
  };
  return {"direct and depthwise conv", fill, width * product.gemm.b().size(),
          product.gemm.scratch_floats()};
}

void LowerDirect(Planner& planner, const Convolution& conv) {
  const Strided image = planner.Peek(conv.input);
  if (const auto size =
          PatchedConv::ChooseSize(planner.target(), conv, image)) {
    return planner.Emit("patched conv", PatchedConv(planner, conv, *size));
  }
  const DirectProduct product =
      ReadDirect(planner, conv, SkipsPadding(planner.target(), conv));
  const Gemm gemm = product.gemm;
  const PackedMatrix packed = gemm.b();
  const int64_t depth = conv.channels / conv.groups;
  const ThreadScratch scratch = planner.ScratchPerThread(gemm.scratch_floats());
  const OutputRows output = WriteRows(planner, conv.epilogue);
  planner.Emit(
      "direct conv", [=, input = product.input.ref](const Frame& frame) {
        const auto operands = [&](int64_t group) -> GemmOperands {
          const int64_t column = group * packed.columns();
          return {frame.Get(input) + group * depth,
                  frame.Get<std::byte>(conv.weights) + group * packed.bytes(),
                  frame.Get(output.ref) + column,
                  output.stride,
                  Shifted(conv.epilogue.Bind(frame), 0, column),
                  conv.epilogue.activation};
        };
        if (conv.groups == 1) {
          gemm.MultiplyOnThreads(operands(0), conv.pixels(), frame, scratch);
          return absl::OkStatus();
        }
        // All groups of a few pixels in turn, since they share cache lines.
        constexpr int64_t kPixelBlock = int64_t{16} * kMaxTileRows;
        const int64_t blocks = CeilDiv(conv.pixels(), kPixelBlock);
        frame.workers.ForRanges(
            blocks * conv.groups, conv.pixels() / blocks * packed.size(),
            [&](Range items, int thread) {
              for (int64_t item = items.begin; item < items.end; ++item) {
                gemm.Multiply(operands(item % conv.groups),
                              Part(conv.pixels(), blocks, item / conv.groups),
                              scratch.Get(frame, thread));
              }
            });
        return absl::OkStatus();
      });
}

}  // namespace nnrt::cpu
