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
// A strip of more than one output reads each input once. It needs a row's taps
// and its stride as constants, and no dilation.
layout(constant_id = 19) const int kStrip = 1;
layout(constant_id = 20) const int kTaps = 1;
layout(constant_id = 21) const int kStride = 1;

// The first and the end of the taps that lie from `low` up to `high`.
ivec2 TapsWithin(Slide axis, int origin, int low, int high) {
  const ivec2 distances = max(ivec2(low, high) - origin, 0);
  return min((distances + axis.dilation - 1) / axis.dilation, axis.taps);
}

int PaddedTaps(Slide axis, int origin) {
  const ivec2 taps =
      TapsWithin(axis, origin, -axis.before, axis.inputs + axis.after);
  return taps.y - taps.x;
}

void main() {
  int image = GlobalThread();
  const int c = 4 * TakeDigit(image, CeilDiv(args.channels, 4));
  const int ox = kStrip * TakeDigit(image, CeilDiv(args.x.outputs, kStrip));
  const int oy = TakeDigit(image, args.y.outputs);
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
  for (int ky = rows.x; ky < rows.y; ++ky) {
    const int line =
        (image * args.y.inputs + top + ky * args.y.dilation) * args.x.inputs;
    const int weights_at = ky * args.x.taps * args.channels + c;
    if (kStrip == 1) {
      for (int kx = columns.x; kx < columns.y; ++kx) {
        vec4 x = Read1((line + side + kx * args.x.dilation) * args.channels + c,
                       left);
        if (kFunction == kProduct)
          x *= Read2(weights_at + kx * args.channels, left);
        sums[0] = kFunction == kLarger ? Larger(sums[0], x) : sums[0] + x;
      }
      continue;
    }
    vec4 weights[kTaps];
    [[unroll]] for (int kx = 0; kx < kTaps; ++kx) {
      weights[kx] = Read2(weights_at + kx * args.channels, left);
    }
    [[unroll]] for (int step = 0; step < (kStrip - 1) * kStride + kTaps;
                    ++step) {
      vec4 x = vec4(0);
      if (uint(side + step) < uint(args.x.inputs)) {
        x = Read1((line + side + step) * args.channels + c, left);
      }
      [[unroll]] for (int o = 0; o < kStrip; ++o) {
        const int kx = step - o * kStride;
        if (kx >= 0 && kx < kTaps)
          sums[o] += x * weights[clamp(kx, 0, kTaps - 1)];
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
