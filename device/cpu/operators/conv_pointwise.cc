#include "device/cpu/operators/conv_pointwise.h"

#include <algorithm>
#include <utility>

namespace nnrt::cpu {

namespace {

// With a run, as LowerDirect's has, it sums in the same order. The thread count
// decides which of the two a convolution gets.
Gemm ProductOf(const Planner& planner, const Convolution& conv) {
  return {planner.target(),
          DirectMatrix(planner.kernels(), conv),
          {conv.channels},
          {Run{0, conv.channels}}};
}

}  // namespace

PointwiseChain::PointwiseChain(Planner& planner, std::vector<Convolution> convs)
    : convs_(std::move(convs)),
      output_(WriteRows(planner, convs_.back().epilogue)) {
  for (const Convolution& conv : convs_) {
    gemms_.push_back(ProductOf(planner, conv));
    if (&conv != &convs_.front()) widest_ = std::max(widest_, conv.channels);
  }
  const int64_t fitting = planner.target().l2_bytes / 16 /
                          int64_t{sizeof(float)} /
                          std::max(widest_, convs_.front().channels);
  best_pixels_ = std::max<int64_t>(fitting / kMaxTileRows, 8) * kMaxTileRows;
}

int64_t PointwiseChain::ScratchFloats(int64_t pixels) const {
  const Gemm& hungriest =
      *std::ranges::max_element(gemms_, {}, &Gemm::scratch_floats);
  return 2 * RoundUp(pixels * widest_, kMaxLanes) + hungriest.scratch_floats();
}

int64_t PointwiseChain::pixel_cost() const {
  int64_t cost = 0;
  for (const Gemm& gemm : gemms_) cost += gemm.b().size();
  return cost;
}

void PointwiseChain::Run(const Frame& frame, const float* x, Range pixels,
                         float* scratch) const {
  const int64_t half = RoundUp(pixels.size() * widest_, kMaxLanes);
  for (size_t i = 0; i < convs_.size(); ++i) {
    const Convolution& conv = convs_[i];
    const bool is_last = i + 1 == convs_.size();
    float* const y =
        is_last ? frame.Get(output_.ref) + pixels.begin * output_.stride
                : scratch + i % 2 * half;
    gemms_[i].Multiply(
        {x, frame.Get(conv.weights), y, is_last ? output_.stride : conv.filters,
         Shifted(conv.epilogue.Bind(frame), pixels.begin, 0),
         conv.epilogue.activation},
        {0, pixels.size()}, scratch + 2 * half);
    x = y;
  }
}

void LowerPointwise(Planner& planner, std::vector<Convolution> convs) {
  const Ref x = planner.ReadDense(convs.front().input);
  const int64_t channels = convs.front().channels;
  const int64_t pixels = convs.front().pixels();
  const PointwiseChain chain(planner, std::move(convs));
  const int64_t blocks = CeilDiv(pixels, chain.best_pixels());
  const ThreadScratch scratch =
      planner.ScratchPerThread(chain.ScratchFloats(chain.best_pixels()));
  planner.Emit("pointwise convs", [=](const Frame& frame) {
    frame.workers.ForRanges(
        blocks, chain.best_pixels() * chain.pixel_cost(),
        [&](Range range, int thread) {
          for (int64_t block = range.begin; block < range.end; ++block) {
            const Range own = Part(pixels, blocks, block);
            chain.Run(frame, frame.Get(x) + own.begin * channels, own,
                      scratch.Get(frame, thread));
          }
        });
    return absl::OkStatus();
  });
}

void LowerGated(Planner& planner, const Convolution& conv, Ref gates) {
  const Gemm gemm = ProductOf(planner, conv);
  const Ref x = planner.ReadDense(conv.input);
  const Ref weights = planner.Scratch(gemm.b().bytes());
  const OutputRows y = WriteRows(planner, conv.epilogue);
  planner.Emit("gated conv", [=](const Frame& frame) {
    const int64_t pixels = conv.pixels() / conv.batch;
    for (int64_t image = 0; image < conv.batch; ++image) {
      gemm.b().Scale(frame.Get(conv.weights),
                     frame.Get(gates) + image * conv.channels,
                     frame.Get(weights));
      const int64_t first = image * pixels;
      gemm.MultiplyOnThreads(
          {frame.Get(x) + first * conv.channels, frame.Get(weights),
           frame.Get(y.ref) + first * y.stride, y.stride,
           Shifted(conv.epilogue.Bind(frame), first, 0),
           conv.epilogue.activation},
          pixels, frame, ThreadScratch());
    }
    return absl::OkStatus();
  });
}

}  // namespace nnrt::cpu
