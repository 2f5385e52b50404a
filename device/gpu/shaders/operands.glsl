// Every shader opens with this, having defined ARGS as its struct. It sees each
// operand as a row-major list, whatever its strides and its type. An access
// takes the four elements from `i` on, or the `left` that remain of a row. A
// read gives zeros for the others.
#ifndef OPERANDS_GLSL
#define OPERANDS_GLSL

#extension GL_EXT_control_flow_attributes : require
#ifdef SUBGROUPS
#extension GL_KHR_shader_subgroup_arithmetic : require
#endif
#ifdef MATRICES
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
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

// A compiler saves registers by moving each fetch down to its use, and then a
// thread waits for them one by one. It moves none out of this branch.
#define TOGETHER if (command >= 0)

int CeilDiv(int a, int b) { return (a + b - 1) / b; }

bvec4 Within(int left) { return lessThan(ivec4(0, 1, 2, 3), ivec4(left)); }
vec4 Where(bvec4 condition, vec4 a, vec4 b) { return mix(b, a, condition); }

// A thread's place in a grid of that width. Each four are a square, since a
// device reads shared memory faster where neighbours read the same.
ivec2 PlaceInGrid(int width) {
  const int thread = Thread(), rest = thread >> 2, pairs = (width + 1) / 2;
  if (width == 1) return ivec2(0, thread);
  return 2 * ivec2(rest % pairs, rest / pairs) +
         (ivec2(thread, thread >> 1) & 1);
}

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

// The same, with a divisor of the host's.
int TakeDigit(inout int number, ivec4 base) {
  const int rest = Divide(number, base), digit = number - rest * base.x;
  number = rest;
  return digit;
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
layout(constant_id = 31) const bool kDeviceRounds = false;
uvec2 ToHalves(vec4 x) {
  if (kDeviceRounds) return uvec2(packHalf2x16(x.xy), packHalf2x16(x.zw));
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
  layout(binding = n) access buffer Quads##n { uvec4 quads##n[]; }; \
  int Place##n(int i) { return Place(n, kForm##n, i); }

vec4 Decode(int form, uvec4 bits) {
  const int type = form & kTypeMask;
  if (type == kFloats) return uintBitsToFloat(bits);
  if (type == kInts) return vec4(ivec4(bits));
  if ((form & kAccessMask) == kAsVector) return FromHalves(bits.xy);
  return FromHalves(bits.xz & 0xffffu | bits.yw << 16);
}

// A thread waits for memory only when it decodes. So it should fetch all that
// it can first, and decode nothing inside the test of a bound.
#define INPUT(n)                                                               \
  VIEWS(n, readonly)                                                           \
  uint Bits##n(int at, bool exists) {                                          \
    uint word = 0;                                                             \
    if (exists) word = words##n[kType##n == kHalves ? at >> 1 : at];           \
    return kType##n == kHalves ? word >> 16 * (at & 1) : word;                 \
  }                                                                            \
  float Real##n(int at) {                                                      \
    return Decode(kType##n, uvec4(Bits##n(at, true))).x;                       \
  }                                                                            \
  ivec2 Whole##n(int at) {                                                     \
    if (kType##n == kLongs) return ivec2(pairs##n[at]);                        \
    const int low = int(words##n[at]);                                         \
    return ivec2(low, low >> 31);                                              \
  }                                                                            \
  /* From a place in memory, where the elements are `step` apart. */           \
  uvec4 FetchAt##n(int at, int step, int left) {                               \
    uvec4 bits = uvec4(0);                                                     \
    if (kAccess##n == kApart) {                                                \
      [[unroll]] for (int j = 0; j < 4; ++j) bits[j] =                         \
          Bits##n(at + j * step, j < left);                                    \
    } else if (kAccess##n == kAsOne) {                                         \
      bits = Bits##n(at, left > 0) * uvec4(true, Within(left).yzw);            \
    } else if (kAccess##n == 0) {                                              \
    } else if (kType##n == kHalves && (kForm##n & kEights) == 0) {             \
      if (left > 0) bits.xy = pairs##n[at >> 2];                               \
    } else {                                                                   \
      if (left > 0) bits = quads##n[at >> (kType##n == kHalves ? 3 : 2)];      \
    }                                                                          \
    return bits;                                                               \
  }                                                                            \
  uvec4 FetchShifted##n(int i, int left, int shift) {                          \
    if (kAccess##n != kApart) return FetchAt##n(Place##n(i) + shift, 0, left); \
    uvec4 bits;                                                                \
    [[unroll]] for (int j = 0; j < 4; ++j) bits[j] =                           \
        Bits##n(Place##n(i + j) + shift, j < left);                            \
    return bits;                                                               \
  }                                                                            \
  uvec4 Fetch##n(int i, int left) { return FetchShifted##n(i, left, 0); }      \
  vec4 ReadShifted##n(int i, int left, int shift) {                            \
    return Decode(kForm##n, FetchShifted##n(i, left, shift));                  \
  }                                                                            \
  vec4 Read##n(int i, int left) { return ReadShifted##n(i, left, 0); }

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
    quads0[Place0(i) >> 2] = floatBitsToUint(x);
  } else {
    pairs0[Place0(i) >> 2] = ToHalves(x);
  }
}

#endif
