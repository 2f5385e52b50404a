#include "operands.glsl"

layout(binding = kFaultSlot) writeonly buffer Fault { ivec4 fault; };

// Counts a negative index from the end. One that is out of range is reported to
// the host, and gives -1.
int CheckedIndex(ivec2 index) {
  if (index.y == index.x >> 31 && index.x >= -args.extent &&
      index.x < args.extent) {
    return index.x < 0 ? index.x + args.extent : index.x;
  }
  fault = ivec4(index, command + 1, 0);
  return -1;
}
