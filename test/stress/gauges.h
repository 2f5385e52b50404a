// What this process holds. It replaces operator new, for all threads.
#ifndef NNRT_TEST_STRESS_GAUGES_H_
#define NNRT_TEST_STRESS_GAUGES_H_

#include <cstdint>
#include <vector>

namespace nnrt::stress {

struct Gauges {
  static Gauges Read();
  // Of each child, such as a driver's host; without the allocations.
  static std::vector<Gauges> ReadChildren();

  int64_t allocations = 0;
  int64_t allocated_bytes = 0;
  int64_t resident_bytes = 0;
  int64_t mappings = 0;
  int64_t descriptors = 0;
  int64_t threads = 0;
};

// Of the allocations that are made while a FaultWindow lives, `count` fail once
// `spared` have passed. A window in which one failed ends the faults.
void PlanFaults(int64_t spared, int64_t count);
// Since PlanFaults.
int64_t FaultCount();

class FaultWindow {
 public:
  FaultWindow();
  FaultWindow(const FaultWindow&) = delete;
  ~FaultWindow();
};

}  // namespace nnrt::stress

#endif  // NNRT_TEST_STRESS_GAUGES_H_
