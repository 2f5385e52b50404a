// Operators that only move elements, as views or as copies between views. Their
// lists are known, and their operands' bytes mean the same.
#ifndef NNRT_DEVICE_PLAN_MOVES_H_
#define NNRT_DEVICE_PLAN_MOVES_H_

#include <vector>

#include "device/plan/memory_planner.h"

namespace nnrt {

// Both have one shape.
struct Move {
  Strided from;
  Strided to;
};

// For the operators with the traits kReshapes and kSelects.
void AliasView(MemoryPlanner& planner, const OpView& op);

void AliasFill(MemoryPlanner& planner, const OpView& op);

// Of the inputs that are not in their place already.
std::vector<Move> ConcatMoves(MemoryPlanner& planner, const OpView& op);

Move TileMove(MemoryPlanner& planner, const OpView& op);

}  // namespace nnrt

#endif  // NNRT_DEVICE_PLAN_MOVES_H_
