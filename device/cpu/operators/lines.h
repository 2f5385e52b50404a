// Operators that work along some axes see a tensor as lines: dense rows of the
// elements that differ only along those axes.
#ifndef NNRT_DEVICE_CPU_OPERATORS_LINES_H_
#define NNRT_DEVICE_CPU_OPERATORS_LINES_H_

#include <cstdint>

#include "device/cpu/planner.h"

namespace nnrt::cpu {

struct Lines {
  Ref ref;
  int64_t count = 0;
  int64_t width = 0;
};

// `axes` has one bit per axis. Nothing is copied if they come last in memory.
Lines ReadLines(Planner& planner, TensorId id, uint32_t axes);

// Memory for the node's output, as lines like those of its first input.
Ref WriteLines(Planner& planner, const OpView& op, uint32_t axes);

// Emits a task that calls body(frame, line) for each line.
template <typename Body>
void EmitLines(Planner& planner, const char* name, const Lines& lines,
               int64_t element_cost, const Body& body) {
  planner.Emit(name, [=](const Frame& frame) {
    frame.workers.ForRanges(lines.count, lines.width * element_cost,
                            [&](Range range, int /*thread*/) {
                              for (int64_t i = range.begin; i < range.end;
                                   ++i) {
                                body(frame, i);
                              }
                            });
    return absl::OkStatus();
  });
}

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_OPERATORS_LINES_H_
