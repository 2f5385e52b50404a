#include "device/hal/isolation/watch.h"

#include <gtest/gtest.h>

namespace nnrt::driver {

namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

// The second at which a call is given up, or 0 if it lasts for a day.
int64_t EndOf(milliseconds cpu_per_second, seconds signs_until) {
  const Watch::Clock::time_point start;
  Watch watch({seconds(60), seconds(600)}, start);
  for (seconds age(1); age < std::chrono::hours(24); ++age) {
    const Watch::Clock::time_point now = start + age;
    if (age <= signs_until) watch.Hear(now);
    if (watch.WantsSample(now)) watch.Sample(now, cpu_per_second * age.count());
    if (!watch.Check(now).ok()) return age.count();
  }
  return 0;
}

TEST(WatchTest, TellsAHungHostFromABusyOne) {
  constexpr seconds kNever(0);
  EXPECT_EQ(EndOf(milliseconds(0), kNever), 60);
  EXPECT_EQ(EndOf(milliseconds(1), kNever), 60);
  EXPECT_EQ(EndOf(milliseconds(1000), kNever), 600);
  EXPECT_EQ(EndOf(milliseconds(0), seconds(1000)), 1060);
  EXPECT_EQ(EndOf(milliseconds(1000), seconds(1000)), 1600);
  EXPECT_EQ(EndOf(milliseconds(0), seconds::max()), 0);
}

}  // namespace

}  // namespace nnrt::driver
