// Cooperative matrices: float16 products with float32 sums. They are loaded
// from shared memory, in which a uvec4 has eight halves.
#include "operands.glsl"

layout(constant_id = 28) const int kM = 16;
layout(constant_id = 29) const int kN = 16;
layout(constant_id = 30) const int kK = 16;

#define LEFT_MATRIX coopmat<float16_t, gl_ScopeSubgroup, kM, kK, gl_MatrixUseA>
#define RIGHT_MATRIX coopmat<float16_t, gl_ScopeSubgroup, kK, kN, gl_MatrixUseB>
#define SUMS coopmat<float, gl_ScopeSubgroup, kM, kN, gl_MatrixUseAccumulator>
const int kByRows = gl_CooperativeMatrixLayoutRowMajor;
const int kByColumns = gl_CooperativeMatrixLayoutColumnMajor;

// Of two fetches. With kEights the first has all.
uvec4 EightHalves(int form, uvec4 low, uvec4 high) {
  if ((form & kEights) != 0) return low;
  if ((form & (kTypeMask | kAccessMask)) == (kHalves | kAsVector))
    return uvec4(low.xy, high.xy);
  return uvec4(ToHalves(Decode(form, low)), ToHalves(Decode(form, high)));
}
