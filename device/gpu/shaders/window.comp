#version 450
#extension GL_GOOGLE_include_directive : require
// Pools (kLarger, kSum) and depthwise convolutions (kProduct), whose weights
// are [taps, channels] in slot 2. A thread has four channels of a strip of
// outputs.
#define ARGS WindowArgs
#include "operands.glsl"
#include "tail.glsl"

layout(constant_id = 17) const int kFunction = kProduct;
layout(constant_id = 18) const bool kCountsPadding = false;
// With a row's taps as a constant, which may be 0, the reads wait together. So
// do those of kRows rows. A strip of more than one output reads each input
// once; it needs the taps and the stride, and no dilation.
layout(constant_id = 19) const int kStrip = 1;
layout(constant_id = 20) const int kTaps = 0;
layout(constant_id = 21) const int kStride = 1;
layout(constant_id = 22) const int kRows = 1;

// The first and the end of the taps that lie from `low` up to `high`.
ivec2 TapsWithin(Slide axis, int origin, int low, int high) {
  const ivec2 distances = max(ivec2(low, high) - origin, 0);
  if (axis.dilation == 1) return min(distances, axis.taps);
  return min((distances + axis.dilation - 1) / axis.dilation, axis.taps);
}

int PaddedTaps(Slide axis, int origin) {
  const ivec2 taps =
      TapsWithin(axis, origin, -axis.before, axis.inputs + axis.after);
  return taps.y - taps.x;
}

void Take(inout vec4 sum, vec4 x, vec4 weight, bool exists) {
  if (kFunction == kProduct) sum += x * weight;
  if (kFunction == kSum) sum += x;
  if (kFunction == kLarger) sum = Larger(sum, exists ? x : vec4(-INFINITY));
}

void main() {
  int image = GlobalThread();
  const int c = 4 * TakeDigit(image, args.by_quads);
  const int ox = kStrip * TakeDigit(image, args.by_strips);
  const int oy = TakeDigit(image, args.by_height);
  if (image >= args.images) return;
  const int left = args.channels - c;
  const int top = oy * args.y.stride - args.y.before;
  const int side = ox * args.x.stride - args.x.before;
  const ivec2 rows = TapsWithin(args.y, top, 0, args.y.inputs);
  const ivec2 columns = TapsWithin(args.x, side, 0, args.x.inputs);

  vec4 sums[kStrip];
  [[unroll]] for (int o = 0; o < kStrip; ++o) {
    sums[o] = vec4(kFunction == kLarger ? -INFINITY : 0);
  }
  for (int first = rows.x; first < rows.y; first += kRows) {
    const int line =
        (image * args.y.inputs + top + first * args.y.dilation) * args.x.inputs;
    const int weights_at = first * args.x.taps * args.channels + c;
    if (kTaps == 0) {
      for (int kx = columns.x; kx < columns.y; ++kx) {
        Take(sums[0],
             Read1((line + side + kx * args.x.dilation) * args.channels + c,
                   left),
             Read2(weights_at + kx * args.channels, left), true);
      }
      continue;
    }
    const int kSpan = (kStrip - 1) * kStride + kTaps;
    uvec4 weights[kRows * kTaps + 1], inputs[kRows * kSpan + 1];
    [[unroll]] for (int i = 0; i < kRows * kTaps; ++i) weights[i] = uvec4(0);
    [[unroll]] for (int i = 0; i < kRows * kSpan; ++i) inputs[i] = uvec4(0);
#define STEP(i) (side + (i) * (kStrip == 1 ? args.x.dilation : 1))
#define EXISTS(r, i) (first + r < rows.y && uint(STEP(i)) < uint(args.x.inputs))
    TOGETHER [[unroll]] for (int r = 0; r < kRows; ++r) {
      [[unroll]] for (int kx = 0; kx < kTaps; ++kx) {
        weights[r * kTaps + kx] =
            Fetch2(weights_at + (r * kTaps + kx) * args.channels,
                   first + r < rows.y ? left : 0);
      }
      [[unroll]] for (int i = 0; i < kSpan; ++i) {
        const int pixel = line + r * args.y.dilation * args.x.inputs + STEP(i);
        inputs[r * kSpan + i] =
            Fetch1(pixel * args.channels + c, EXISTS(r, i) ? left : 0);
      }
    }
    [[unroll]] for (int r = 0; r < kRows; ++r) {
      [[unroll]] for (int kx = 0; kx < kTaps; ++kx) {
        [[unroll]] for (int o = 0; o < kStrip; ++o) {
          const int i = o * kStride + kx;
          Take(sums[o], Decode(kForm1, inputs[r * kSpan + i]),
               Decode(kForm2, weights[r * kTaps + kx]), EXISTS(r, i));
        }
      }
    }
  }
  const float inside = float(rows.y - rows.x) * (columns.y - columns.x);
  if (kFunction == kLarger && inside == 0) sums[0] = vec4(args.lowest);
  if (kFunction == kSum) {
    sums[0] /= max(1, kCountsPadding ? float(PaddedTaps(args.y, top)) *
                                           PaddedTaps(args.x, side)
                                     : inside);
  }
  const int pixel = (image * args.y.outputs + oy) * args.x.outputs + ox;
  [[unroll]] for (int o = 0; o < kStrip; ++o) {
    if (ox + o < args.x.outputs)
      Finish((pixel + o) * args.channels + c, left, sums[o]);
  }
}
