// Across joins a value from each thread of the workgroup, and gives all the
// result. The function is kSum, kProduct or kLarger, which may drop a NaN.
#include "operands.glsl"

shared vec4 partials[kThreads];

vec4 Join(int function, vec4 a, vec4 b) {
  return function == kSum ? a + b : function == kProduct ? a * b : max(a, b);
}

// Joins only the threads that are a multiple of `teams` apart.
vec4 AcrossTeam(int function, int teams, vec4 x) {
  partials[Thread()] = x;
  barrier();
  [[unroll]] for (int gap = kThreads / 2; gap >= teams; gap /= 2) {
    if (Thread() < gap) {
      partials[Thread()] = x = Join(function, x, partials[Thread() + gap]);
    }
    barrier();
  }
  x = partials[Thread() % teams];
  barrier();
  return x;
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
  barrier();
  return x;
#else
  return AcrossTeam(function, 1, x);
#endif
}
