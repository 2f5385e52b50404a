// Convolutions in one to three dimensions, all on the standard operators.
#include "ops/nn/conv.h"

#include <algorithm>

#include "absl/functional/function_ref.h"
#include "frameworks/import/onnx/windows.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/quantize.h"
#include "ops/elementwise/unary.h"
#include "ops/nn/resample.h"
#include "ops/shape/axes.h"
#include "ops/shape/reshape.h"

namespace nnrt::onnx {

namespace {

// Each tap along the depth of a 3-D kernel takes a node.
constexpr int64_t kMostDepthTaps = 256;

// With the extents of `kernel_shape`, where they have none of their own.
Term ReadWeights(NodeReader& node, int axes) {
  Term weight = node.Operand(1, axes + 2);
  const std::vector<int64_t> kernel = node.Ints("kernel_shape");
  if (std::ssize(kernel) != axes || !node.graph().status().ok() ||
      weight.shape().Slice(2, axes + 2).NumElements() != kDynamic) {
    return weight;
  }
  Dims target = {0, 0};
  for (int i = 0; i < axes; ++i) {
    RequireEqual(weight.Extent(2 + i), weight.Int(kernel[i]),
                 "'kernel_shape' does not fit the weights");
    target.push_back(kernel[i]);
  }
  return weight.Apply<ReshapeBuilder>({node.graph().Ints(target)}, {});
}

Term ReadBias(NodeReader& node, int input, const Term& weight) {
  return node.Has(input) ? node.Operand(input)
                         : weight.Filled({weight.Extent(0)}, 0);
}

Term Convolve(const Term& x, const Term& weight, const Term& bias,
              const ConvAttrs& attrs) {
  return attrs.groups > 1 && attrs.groups == x.dim(3)
             ? x.Apply<DepthwiseConv2DNativeBuilder>({weight, bias}, attrs)
             : x.Apply<Conv2DBuilder>({weight, bias}, attrs);
}

Term Spread(const Term& x, const Term& weight, const Term& bias,
            const ConvAttrs& attrs) {
  return x.Apply<Conv2DTransposeBuilder>({weight, bias}, attrs);
}

// Of a volume [N, D, H, W, C] that is padded along D, the slices that each tap
// along the kernel's depth meets. None after an error.
Terms SlicesOfTaps(NodeReader& node, const Term& x, const WindowAxis& depth) {
  if (depth.kernel < 1 || depth.kernel > kMostDepthTaps) {
    node.Unsupported("a kernel whose depth is not a fixed 1 to ",
                     kMostDepthTaps);
    return {};
  }
  if (x.dim(1) != kDynamic && x.dim(1) < depth.extent()) {
    node.Invalid("the window is deeper than the padded input");
    return {};
  }
  Terms slices;
  for (int64_t tap = 0; tap < depth.kernel; ++tap) {
    const int64_t later = depth.kernel - 1 - tap;
    slices.push_back(x.Slice(1, tap * depth.dilation,
                             later == 0 ? Term::kEnd : -later * depth.dilation,
                             depth.stride));
  }
  return slices;
}

// A sum of 2-D operations on those slices as images: part(images, index).
Term SumOverDepth(const Term& x, const Terms& slices,
                  absl::FunctionRef<Term(const Term&, int64_t)> part) {
  if (slices.empty()) return x;
  Term sum = part(slices[0].Merge(0, 2), 0);
  for (int64_t i = 1; i < std::ssize(slices); ++i) {
    sum = sum + part(slices[i].Merge(0, 2), i);
  }
  return sum.Reshape({x.Extent(0), slices[0].Extent(1), sum.Extent(1),
                      sum.Extent(2), sum.Extent(3)});
}

// convolve(images, filters, index) is in two dimensions. A few taps become more
// channels of one, which has no sums to round and so can stay quantised.
Term ConvolveVolume(
    NodeReader& node, const Term& x, const Term& weight,
    const WindowAxis& depth, int64_t groups,
    absl::FunctionRef<Term(const Term&, const Term&, int64_t)> convolve) {
  // The input is copied for each.
  constexpr int64_t kMostJoined = 5;
  const Terms slices = SlicesOfTaps(node, x, depth);
  const bool joins =
      groups == 1 && slices.size() > 1 && depth.kernel <= kMostJoined;
  return SumOverDepth(
      x, joins ? Terms{Concat(slices, 4)} : slices,
      [&](const Term& images, int64_t tap) {
        return convolve(images,
                        joins ? weight.Transpose({0, 2, 3, 1, 4}).Merge(3, 5)
                              : weight.At(1, tap),
                        tap);
      });
}

// The padding of SAME, as two extents.
std::pair<Term, Term> SamePads(const Term& extent, const WindowAxis& axis,
                               bool lower) {
  const Term stride = extent.Int(axis.stride);
  const Term last_start = (extent - 1.0) / stride * stride;
  const Term excess = last_start + extent.Int(axis.extent()) - extent;
  const Term total =
      Where(IsLess(excess, extent.Int(0)), extent.Int(0), excess);
  const Term before = (total + (lower ? 1.0 : 0.0)) / 2.0;
  return {before, total - before};
}

WindowAxis FirstAxis(const PatchAttrs& patch, const Term& weight) {
  return {.kernel = std::min(weight.dim(1), kMostDepthTaps + 1),
          .stride = patch.strides[0],
          .dilation = patch.dilations[0],
          .before = patch.pads[0],
          .after = patch.pads[patch.strides.size()]};
}

// The padding along the depth of x [N, D, H, W, C].
std::pair<Term, Term> DepthPads(const PatchAttrs& patch, const Term& x,
                                const WindowAxis& depth) {
  return patch.pad_mode ? SamePads(x.Extent(1), depth, patch.same_lower)
                        : std::pair(x.Int(depth.before), x.Int(depth.after));
}

Term BiasOfTap(const Term& bias, int64_t tap) {
  return tap == 0 ? bias.Widened() : bias.Widened().Filled(bias.Extents(), 0);
}

TensorId ConvInteger(NodeReader& node) {
  const int axes = ReadKernelAxes(node);
  const PatchAttrs patch = ReadPatch(node, axes);
  ConvAttrs attrs = {.groups = node.Int("group", 1)};
  SetPlane(patch, attrs);
  const Term x = ToChannelsLast(node.Operand(0, axes + 2), axes);
  const Term weight = ToChannelsLast(ReadWeights(node, axes), axes);
  const Term zero = node.Has(2) ? node.Operand(2) : x.Like(0);
  const Term weight_zero = node.Has(3) ? node.Operand(3) : weight.Like(0);
  const auto convolve = [&](const Term& image, const Term& filters,
                            int64_t /*tap*/) {
    return image.Apply<ConvIntegerBuilder>({filters, zero, weight_zero}, attrs);
  };
  if (axes < 3) return ToChannelsFirst(convolve(x, weight, 0), axes);
  const WindowAxis depth = FirstAxis(patch, weight);
  const auto [before, after] = DepthPads(patch, x, depth);
  const auto padding = [&](const Term& slices) {
    Terms extents = x.Extents(0, 5);
    extents[1] = slices;
    return zero.Expand(extents);
  };
  const Term padded = Concat({padding(before), x, padding(after)}, 1);
  return ToChannelsFirst(
      ConvolveVolume(node, padded, weight, depth, attrs.groups, convolve),
      axes);
}

TensorId Conv(NodeReader& node) {
  const int axes = ReadKernelAxes(node);
  const PatchAttrs patch = ReadPatch(node, axes);
  ConvAttrs attrs = {.groups = ReadCount(node, "group", 1)};
  SetPlane(patch, attrs);
  const Term x = ToChannelsLast(node.Operand(0, axes + 2), axes);
  const Term weight = ToChannelsLast(ReadWeights(node, axes), axes);
  const Term bias = ReadBias(node, 2, weight);
  if (axes < 3) return ToChannelsFirst(Convolve(x, weight, bias, attrs), axes);
  const WindowAxis depth = FirstAxis(patch, weight);
  const auto [before, after] = DepthPads(patch, x, depth);
  const Term y = ConvolveVolume(
      node, x.Widened().Pad(1, before, after), weight.Widened(), depth,
      attrs.groups, [&](const Term& images, const Term& filters, int64_t tap) {
        return Convolve(images, filters, BiasOfTap(bias, tap), attrs);
      });
  return ToChannelsFirst(y.Cast(x.type()), axes);
}

// The result's spatial extents, if `output_shape` or SAME gives them.
Terms WantedExtents(NodeReader& node, const Term& x, const PatchAttrs& patch) {
  const int axes = static_cast<int>(patch.strides.size());
  std::vector<int64_t> listed = node.Ints("output_shape");
  if (std::ssize(listed) == axes + 2) {
    listed.erase(listed.begin(), listed.begin() + 2);
  }
  const absl::Status status = CheckWindowList("output_shape", listed, axes, 1);
  if (!status.ok()) node.graph().Fail(status);
  Terms wanted;
  if (!status.ok() || (listed.empty() && !patch.pad_mode)) return wanted;
  for (int i = 0; i < axes; ++i) {
    wanted.push_back(listed.empty() ? x.Extent(2 + i) * x.Int(patch.strides[i])
                                    : x.Int(listed[i]));
  }
  return wanted;
}

// Sets the pads that give the wanted extents, and adds to `extra`, the output's
// padding. False if only a run can tell them.
bool SettlePads(const Terms& wanted, const Term& x, const Term& weight,
                bool upper, PatchAttrs& patch, std::vector<int64_t>& extra) {
  const int axes = static_cast<int>(wanted.size());
  Dims totals;
  for (int i = 0; i < axes; ++i) {
    const std::optional<Dims> known = x.graph().KnownInts(wanted[i]);
    // Only SAME leaves it open, and there the input's extent cancels out.
    const int64_t input = known ? x.dim(2 + i) : 1;
    const int64_t kernel = weight.dim(2 + i);
    if (input == kDynamic || kernel == kDynamic) return false;
    totals.push_back((input - 1) * patch.strides[i] +
                     (kernel - 1) * patch.dilations[i] + 1 + extra[i] -
                     (known ? known->front() : patch.strides[i]));
  }
  for (int i = 0; i < axes; ++i) {
    const int64_t trimmed = std::max<int64_t>(totals[i], 0);
    patch.pads[i] = (trimmed + (upper ? 0 : 1)) / 2;
    patch.pads[axes + i] = trimmed - patch.pads[i];
    extra[i] += trimmed - totals[i];
  }
  return true;
}

// The same for a result that was made without pads, and so far has no bias.
Term TrimTo(const Terms& wanted, bool upper, const Term& y) {
  Terms befores;
  Terms afters;
  for (int i = 0; i < std::ssize(wanted); ++i) {
    const Term growth = wanted[i] - y.Extent(2 + i);
    const Term loss = growth.With<MinimumBuilder>(y.Int(0));
    befores.push_back((loss - (upper ? 0.0 : 1.0)) / 2.0);
    afters.push_back(growth - befores.back());
  }
  befores.insert(befores.end(), afters.begin(), afters.end());
  return y.Apply<PadAxesBuilder>(
      {Stack(befores, 0), kNoTensor, y.graph().Ints(AxisRange(2, y.rank()))},
      {});
}

Term SpreadInput(NodeReader& node, const Term& input, const Term& kernel,
                 const PatchAttrs& patch, const std::vector<int64_t>& extra,
                 bool biased) {
  const int axes = static_cast<int>(patch.strides.size());
  ConvAttrs attrs = {.groups = ReadCount(node, "group", 1),
                     .output_pads = InPlane(extra, 0)};
  SetPlane(patch, attrs);
  if (!node.graph().status().ok()) return input;
  // From [groups * in, out, ..] to [groups * out, in, ..].
  Dims swapped = AxisRange(0, axes + 3);
  std::swap(swapped[1], swapped[2]);
  const Term weight = ToChannelsLast(
      kernel.Split(0, kernel.Int(attrs.groups)).Transpose(swapped).Merge(0, 2),
      axes);
  const Term x = ToChannelsLast(input, axes);
  const Term bias =
      biased ? ReadBias(node, 2, weight) : weight.Filled({weight.Extent(0)}, 0);
  if (axes < 3) return ToChannelsFirst(Spread(x, weight, bias, attrs), axes);
  // Along the depth it is a convolution, with a flipped kernel, over the slices
  // with zeros between them.
  WindowAxis depth = FirstAxis(patch, weight);
  const int64_t gap = std::exchange(depth.stride, 1) - 1;
  const int64_t reach = std::max<int64_t>(depth.extent() - 1, 0);
  const Term spaced =
      x.Widened()
          .Unsqueeze(2)
          .Pad(2, x.Int(0), x.Int(gap))
          .Merge(1, 3)
          .Pad(1, x.Int(reach), x.Int(reach + extra[0]))
          .Slice(1, depth.before,
                 depth.after + gap == 0 ? Term::kEnd : -depth.after - gap);
  const Term wide = weight.Widened();
  const Term y =
      SumOverDepth(spaced, SlicesOfTaps(node, spaced, depth),
                   [&](const Term& slices, int64_t tap) {
                     return Spread(slices, wide.At(1, depth.kernel - 1 - tap),
                                   BiasOfTap(bias, tap), attrs);
                   });
  return ToChannelsFirst(y.Cast(x.type()), axes);
}

TensorId ConvTranspose(NodeReader& node) {
  const int axes = ReadKernelAxes(node);
  PatchAttrs patch = ReadPatch(node, axes);
  const Term x = node.Operand(0, axes + 2);
  const Term kernel = ReadWeights(node, axes);
  std::vector<int64_t> extra = node.Ints("output_padding");
  const absl::Status status = CheckWindowList("output_padding", extra, axes, 0);
  if (!status.ok()) return node.graph().Fail(status);
  extra.resize(axes);
  const Terms wanted = WantedExtents(node, x, patch);
  const bool upper = patch.pad_mode && !patch.same_lower;
  patch.pad_mode.reset();
  patch.same_lower = false;
  // One pixel has the same result with any stride, and with the kernel's no tap
  // meets padding.
  for (int i = 0; i < axes && node.graph().status().ok(); ++i) {
    if (x.dim(2 + i) == 1 && wanted.empty() && patch.dilations[i] == 1) {
      patch.strides[i] = std::max(patch.strides[i], kernel.dim(2 + i));
    }
  }
  if (SettlePads(wanted, x, kernel, upper, patch, extra)) {
    return SpreadInput(node, x, kernel, patch, extra, true);
  }
  patch.pads.assign(patch.pads.size(), 0);
  const Term y = TrimTo(
      wanted, upper,
      SpreadInput(node, x.Widened(), kernel.Widened(), patch, extra, false));
  if (!node.Has(2)) return y.Cast(x.type());
  Terms column(axes + 1, y.Int(1));
  column[0] = y.Extent(1);
  return (y + node.Operand(2, 1).Widened().Reshape(column)).Cast(x.type());
}

TensorIds CausalConvWithState(NodeReader& node) {
  const Term x = node.Operand(0, 3);
  const Term weight = node.Operand(1, 3).Widened();
  RequireEqual(weight.Extent(1), x.Int(1),
               "expected weights [channels, 1, taps], found " +
                   weight.shape().ToString());
  const int64_t dilation = ReadCount(node, "dilation", 1);
  const Term kept = (weight.Extent(2) - 1.0) * x.Int(dilation);
  const Term whole =
      node.Has(3)
          ? Concat(
                {node.Operand(3, 3).Reshape({x.Extent(0), x.Extent(1), kept}),
                 x},
                2)
          : x.Pad(2, kept, x.Int(0));
  // No window fits before an input without positions.
  const bool may_be_empty = x.dim(2) < 1;
  const Term missing =
      may_be_empty ? IsEqual(x.Extent(2), x.Int(0)).Cast(DataType::kInt64)
                   : x.Int(0);
  ConvAttrs attrs = {.pad_mode = PadMode::kValid};
  attrs.dilations = {dilation, dilation};
  Term y =
      ToChannelsLast(whole.Widened().Pad(2, x.Int(0), missing), 1)
          .Apply<DepthwiseConv2DNativeBuilder>(
              {ToChannelsLast(weight, 1), ReadBias(node, 2, weight).Widened()},
              attrs);
  if (node.Choice<int>("activation", {"none", "silu", "swish"}) > 0) {
    y = y.Apply<SwishBuilder>();
  }
  y = ToChannelsFirst(y.Cast(x.type()), 1);
  return {may_be_empty ? y.Slice(2, x.Int(0), x.Extent(2), x.Int(1)) : y,
          whole.Slice(2, x.Extent(2), x.Int(Term::kEnd), x.Int(1))};
}

// Samples each tap into channels of its own, and then convolves 1x1.
TensorId DeformConv(NodeReader& node) {
  if (ReadKernelAxes(node) != 2) {
    return node.Unsupported("a window that is not 2-D");
  }
  const PatchAttrs patch = ReadPatch(node, 2);
  const Term input = node.Operand(0, 4);
  const Term x = input.Widened();
  const Term weight = node.Operand(1, 4).Widened();
  const Term offset = node.Operand(2, 4).Widened();
  const Term sets = x.Int(ReadCount(node, "offset_group", 1));
  const Term taps = weight.Extent(2) * weight.Extent(3);
  const Term height = offset.Extent(2);
  const Term width = offset.Extent(3);
  const Term shifts =
      offset.Reshape({x.Extent(0) * sets, taps, x.Int(2), height, width});
  const Term row = taps.Iota() / weight.Extent(3);
  const auto positions = [&](int axis, const Term& tap) {
    const Term start =
        offset.Extent(2 + axis).Iota() * x.Int(patch.strides[axis]) -
        x.Int(patch.pads[axis]);
    const Term regular =
        (tap * x.Int(patch.dilations[axis])).Unsqueeze(1) + start;
    return shifts.At(2, axis) + regular.Unsqueeze(2 - axis).Cast(x.type());
  };
  const Term grid = Stack(
      {positions(1, taps.Iota() - row * weight.Extent(3)), positions(0, row)},
      4);
  const Term images = ToChannelsLast(x.Split(1, sets).Merge(0, 2), 2);
  Terms extents = {x.Extent(0), sets, taps, height, width, images.Extent(3)};
  Term samples = images
                     .Apply<GridSampleBuilder>({grid.Merge(1, 3)},
                                               {.units = GridUnits::kPixels})
                     .Reshape(extents);
  extents.back() = x.Int(1);
  if (node.Has(4)) {
    samples = samples * node.Operand(4, 4).Widened().Reshape(extents);
  }
  const Term y = Convolve(
      samples.Transpose({0, 3, 4, 1, 5, 2}).Merge(3, 6),
      weight.Merge(1, 4).Unsqueeze(1).Unsqueeze(1),
      ReadBias(node, 3, weight).Widened(),
      {.pad_mode = PadMode::kValid, .groups = ReadCount(node, "group", 1)});
  return ToChannelsFirst(y.Cast(input.type()), 2);
}

TensorId Col2Im(NodeReader& node) {
  return node.Operand(0).Apply<Col2ImBuilder>(
      {node.In(1), node.In(2)}, {.strides = node.Ints("strides"),
                                 .dilations = node.Ints("dilations"),
                                 .pads = node.Ints("pads")});
}

constexpr Converter kConverters[] = {
    {"CausalConvWithState", CausalConvWithState},
    {"Col2Im", One<Col2Im>},
    {"Conv", One<Conv>},
    {"ConvInteger", One<ConvInteger>},
    {"ConvTranspose", One<ConvTranspose>},
    {"DeformConv", One<DeformConv>},
};

}  // namespace

Converters ConvConverters() { return kConverters; }

}  // namespace nnrt::onnx
