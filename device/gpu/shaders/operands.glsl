// Every shader opens with this, having defined ARGS as its struct. It sees each
// operand as a row-major list, whatever its strides and its type. An access
// takes the four elements from `i` on, or the `left` that remain of a row.
#ifndef OPERANDS_GLSL
#define OPERANDS_GLSL

#extension GL_EXT_control_flow_attributes : require
#ifdef SUBGROUPS
#extension GL_KHR_shader_subgroup_arithmetic : require
#endif

#include "interface.h"

// Specialisation constants take literals for their ids.
layout(local_size_x_id = 16) in;
const int kThreads = int(gl_WorkGroupSize.x);

layout(push_constant) uniform Piece {
  int first_group;
  int command;
};
layout(binding = kSlots, std140) uniform Parameters {
  Common all_args;
  ARGS args;
};

#define INFINITY uintBitsToFloat(0x7f800000u)
#define NAN uintBitsToFloat(0x7fc00000u)

int Group() { return first_group + int(gl_WorkGroupID.x); }
int Thread() { return int(gl_LocalInvocationID.x); }
int GlobalThread() { return Group() * kThreads + Thread(); }

int CeilDiv(int a, int b) { return (a + b - 1) / b; }

// Takes the next digit from a number whose places have different bases.
int TakeDigit(inout int number, int base) {
  const int digit = number % base;
  number /= base;
  return digit;
}

int Divide(int i, ivec4 by) {
  uint high, low;
  umulExtended(uint(i), uint(by.z), high, low);
  return int((high + uint(i)) >> by.w);
}

int Place(int slot, int form, int i) {
  const int rank = form >> kRankShift;
  int at = all_args.starts[slot / 4][slot % 4];
  if (rank == 0) return at + i;
  [[unroll]] for (int a = 0; a < rank - 1; ++a) {
    const ivec4 axis = all_args.axes[slot * kMostAxes + a];
    const int rest = Divide(i, axis);
    at += (i - rest * axis.x) * axis.y;
    i = rest;
  }
  return at + i * all_args.axes[slot * kMostAxes + rank - 1].y;
}

// Devices may truncate when they narrow, so the rounding is done beforehand.
uvec2 ToHalves(vec4 x) {
  const uvec4 bits = floatBitsToUint(x);
  vec4 y = uintBitsToFloat((bits + 0xfffu + (bits >> 13 & 1u)) & ~0x1fffu);
  y = mix(y, sign(y) * INFINITY, greaterThan(abs(y), vec4(65504)));
  y = mix(y, x, isnan(x));
  return uvec2(packHalf2x16(y.xy), packHalf2x16(y.zw));
}

vec4 FromHalves(uvec2 bits) {
  return vec4(unpackHalf2x16(bits.x), unpackHalf2x16(bits.y));
}

#define VIEWS(n, access)                                            \
  layout(constant_id = n) const int kForm##n = 0;                   \
  const int kType##n = kForm##n & kTypeMask;                        \
  const int kAccess##n = kForm##n & kAccessMask;                    \
  layout(binding = n) access buffer Words##n { uint words##n[]; };  \
  layout(binding = n) access buffer Pairs##n { uvec2 pairs##n[]; }; \
  layout(binding = n) access buffer Quads##n { vec4 quads##n[]; };  \
  int Place##n(int i) { return Place(n, kForm##n, i); }

#define INPUT(n)                                                       \
  VIEWS(n, readonly)                                                   \
  float Real##n(int at) {                                              \
    if (kType##n == kFloats) return uintBitsToFloat(words##n[at]);     \
    if (kType##n == kInts) return float(int(words##n[at]));            \
    return unpackHalf2x16(words##n[at >> 1] >> (16 * (at & 1))).x;     \
  }                                                                    \
  ivec2 Whole##n(int at) {                                             \
    if (kType##n == kLongs) return ivec2(pairs##n[at]);                \
    const int low = int(words##n[at]);                                 \
    return ivec2(low, low >> 31);                                      \
  }                                                                    \
  vec4 ReadShifted##n(int i, int left, int shift) {                    \
    vec4 x = vec4(0);                                                  \
    if (kAccess##n == kApart) {                                        \
      [[unroll]] for (int j = 0; j < 4; ++j) {                         \
        if (j < left) x[j] = Real##n(Place##n(i + j) + shift);         \
      }                                                                \
    } else if (kAccess##n != 0) {                                      \
      const int at = Place##n(i) + shift;                              \
      if (kAccess##n == kAsOne) {                                      \
        x = vec4(Real##n(at));                                         \
      } else if (kType##n == kFloats) {                                \
        x = quads##n[at >> 2];                                         \
      } else {                                                         \
        x = FromHalves(pairs##n[at >> 2]);                             \
      }                                                                \
    }                                                                  \
    return x;                                                          \
  }                                                                    \
  vec4 Read##n(int i, int left) { return ReadShifted##n(i, left, 0); } \
  /* What is past the row's end is zero. */                            \
  vec4 Run##n(int i, int left) {                                       \
    if (left <= 0) return vec4(0);                                     \
    const vec4 x = Read##n(i, left);                                   \
    if (kAccess##n != kAsOne) return x;                                \
    return mix(vec4(0), x, lessThan(ivec4(0, 1, 2, 3), ivec4(left)));  \
  }

VIEWS(0, )
INPUT(1)
INPUT(2)
#ifndef CHECKS_INDICES
INPUT(3)
#endif
INPUT(4)
INPUT(5)
INPUT(6)
INPUT(7)

void WriteReal(int at, float x) {
  if (kType0 == kFloats) {
    words0[at] = floatBitsToUint(x);
  } else {
    // Another thread may have the other half, and 16-bit stores are optional.
    const int shift = 16 * (at & 1);
    atomicAnd(words0[at >> 1], ~(0xffffu << shift));
    atomicOr(words0[at >> 1], (ToHalves(vec4(x)).x & 0xffffu) << shift);
  }
}

void WriteWhole(int at, ivec2 x) {
  if (kType0 == kLongs) {
    pairs0[at] = uvec2(x);
  } else {
    words0[at] = uint(x.x);
  }
}

void Write(int i, int left, vec4 x) {
  if (kAccess0 != kAsVector) {
    [[unroll]] for (int j = 0; j < (kAccess0 == kApart ? 4 : 1); ++j) {
      if (j < left) WriteReal(Place0(i + j), x[j]);
    }
  } else if (kType0 == kFloats) {
    quads0[Place0(i) >> 2] = x;
  } else {
    pairs0[Place0(i) >> 2] = ToHalves(x);
  }
}

#endif
