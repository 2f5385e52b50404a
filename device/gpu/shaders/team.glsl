// Across joins a value from each thread of the workgroup, and gives all the
// result. The function is kSum, kProduct or kLarger, which may drop a NaN.
#include "operands.glsl"

shared vec4 partials[kThreads];

vec4 Join(int function, vec4 a, vec4 b) {
  return function == kSum ? a + b : function == kProduct ? a * b : max(a, b);
}

vec4 Across(int function, vec4 x) {
#ifdef SUBGROUPS
  // This holds whatever the subgroups' sizes, and whichever threads they have.
  if (function == kSum) x = subgroupAdd(x);
  if (function == kProduct) x = subgroupMul(x);
  if (function == kLarger) x = subgroupMax(x);
  if (subgroupElect()) partials[gl_SubgroupID] = x;
  barrier();
  x = partials[0];
  for (uint i = 1; i < gl_NumSubgroups; ++i) x = Join(function, x, partials[i]);
#else
  partials[Thread()] = x;
  barrier();
  [[unroll]] for (int gap = kThreads / 2; gap > 0; gap /= 2) {
    if (Thread() < gap) {
      partials[Thread()] = x = Join(function, x, partials[Thread() + gap]);
    }
    barrier();
  }
  x = partials[0];
#endif
  barrier();
  return x;
}
