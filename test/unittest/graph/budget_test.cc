#include "graph/budget.h"

#include <string>

#include "test/unittest/status_matchers.h"

namespace nnrt {

namespace {

constexpr double kFixedBytes = 32 << 20;

TEST(BudgetTest, GrowsWithTheFilesAndEndsWithItsScope) {
  {
    const Budget budget(100);
    const Budget ignored(1000);
    EXPECT_FALSE(Budget::TrySpend(Budget::kFoldedBytes, kFixedBytes + 1601));
    EXPECT_TRUE(Budget::TrySpend(Budget::kFoldedBytes, kFixedBytes + 1600));
    EXPECT_THAT(Budget::Spend(Budget::kFoldedBytes, 16),
                FailsWith("33556032 bytes of folded constants"));
    Budget::Extend(1);
    EXPECT_THAT(Budget::Spend(Budget::kFoldedBytes, 16), IsOk());
  }
  EXPECT_TRUE(Budget::TrySpend(Budget::kFoldedBytes, 1e30));
}

TEST(BudgetTest, SharedConstantsCountOnce) {
  const std::string bytes(1 << 20, '\0');
  const Buffer whole(nullptr, bytes.data(), bytes.size());
  const Budget budget(Graph{.tensors = {{.data = whole},
                                        {.data = whole},
                                        {.data = whole.Slice(64, 1 << 19)}}});
  EXPECT_FALSE(
      Budget::TrySpend(Budget::kFoldedBytes, kFixedBytes + (17 << 20)));
  EXPECT_TRUE(Budget::TrySpend(Budget::kFoldedBytes, kFixedBytes + (16 << 20)));
}

}  // namespace

}  // namespace nnrt
