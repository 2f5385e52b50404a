// Finish applies the functions that are fused into a shader, and writes.
#include "functions.glsl"

layout(constant_id = 8) const int kStep0 = 0;
layout(constant_id = 9) const int kStep1 = 0;
layout(constant_id = 10) const int kStep2 = 0;
layout(constant_id = 11) const int kStep3 = 0;
layout(constant_id = 12) const int kStep4 = 0;
layout(constant_id = 13) const int kStep5 = 0;
layout(constant_id = 14) const int kStep6 = 0;
layout(constant_id = 15) const int kStep7 = 0;

vec4 Step(int index, int code, vec4 x, mat4 operands) {
  if (code == 0) return x;
  const vec4 numbers = all_args.numbers[index];
  const int slot = code >> kSlotShift;
  const vec4 y = slot == 0 ? numbers.xxxx : operands[slot % 4];
  const bool swapped = (code & kSwapped) != 0;
  return Apply(code & kFunctionMask, swapped ? y : x, swapped ? x : y,
               numbers.y);
}

mat4 TailOperands(int i, int left) {
  return mat4(Read4(i, left), Read5(i, left), Read6(i, left), Read7(i, left));
}

vec4 ApplyTail(vec4 x, mat4 operands) {
  x = Step(0, kStep0, x, operands);
  x = Step(1, kStep1, x, operands);
  x = Step(2, kStep2, x, operands);
  x = Step(3, kStep3, x, operands);
  x = Step(4, kStep4, x, operands);
  x = Step(5, kStep5, x, operands);
  x = Step(6, kStep6, x, operands);
  return Step(7, kStep7, x, operands);
}

void Finish(int i, int left, vec4 x) {
  Write(i, left, ApplyTail(x, TailOperands(i, left)));
}
