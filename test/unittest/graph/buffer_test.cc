#include "graph/buffer.h"

#include <gmock/gmock.h>

#include <cstring>

#include "graph/file.h"
#include "graph/high_water.h"
#include "graph/tensor.h"
#include "test/unittest/status_matchers.h"

namespace nnrt {

namespace {

std::string Text(const Buffer& buffer) {
  return {reinterpret_cast<const char*>(buffer.data()), buffer.size()};
}

TEST(BlockTest, IsAlignedAndWritableAtAnySize) {
  Block block;
  for (const size_t bytes : {0, 1, 65, (2 << 20) - 1, (2 << 20) + 1, 5 << 20}) {
    ASSERT_THAT(block.Reserve(bytes), IsOk());
    ASSERT_NE(block.data(), nullptr);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(block.data()) % kAlignment, 0);
    ASSERT_GE(block.capacity(), bytes);
    std::memset(block.data(), 1, block.capacity());
  }
  const std::byte* data = block.data();
  ASSERT_THAT(block.Reserve(8), IsOk());
  EXPECT_EQ(block.data(), data);
}

TEST(BlockTest, StaysUsableAfterRunningOutOfMemory) {
  Block block;
  EXPECT_TRUE(absl::IsResourceExhausted(block.Reserve(SIZE_MAX)));
  EXPECT_TRUE(absl::IsResourceExhausted(block.Reserve(SIZE_MAX / 2)));
  EXPECT_THAT(block.Reserve(1), IsOk());
}

TEST(HighWaterTest, ReleasesOnceRunsStayFarSmaller) {
  constexpr size_t kLarge = size_t{64} << 20;
  HighWater water;
  const auto releases = [&](size_t needed, int runs) {
    int count = 0;
    while (runs-- > 0) count += water.ShouldRelease(needed) ? 1 : 0;
    return count;
  };
  EXPECT_EQ(releases(kLarge, 1) + releases(kLarge / 2, 100), 0);
  EXPECT_EQ(releases(100, 1) + releases(kLarge, 1), 0);
  EXPECT_EQ(releases(100, 100), 1);
  // Sizes that take turns soon stop costing an allocation each time.
  int in_turns = 0;
  for (int i = 0; i < 50; ++i) in_turns += releases(kLarge, 1) + releases(9, 5);
  EXPECT_EQ(in_turns, 1);
}

TEST(BufferTest, ASliceKeepsItsOwnerAlive) {
  const Buffer slice = Buffer::CopyOf("abcdef", 6)->Slice(2, 3);
  EXPECT_EQ(Text(slice), "cde");
}

TEST(BufferTest, ReleasingPagesKeepsTheBytes) {
  const std::string text(size_t{3} << 20, 'x');
  for (const Buffer& buffer : {*Buffer::CopyOf(text.data(), text.size()),
                               *MapOwnFile("/proc/self/exe")}) {
    const std::string before = Text(buffer);
    buffer.Slice(5, buffer.size() - 5).ReleasePages();
    EXPECT_TRUE(Text(buffer) == before);
  }
}

TEST(BufferTest, AnEmptyCopyHasAValue) {
  EXPECT_TRUE(Buffer::CopyOf(nullptr, 0)->has_value());
  EXPECT_FALSE(Buffer().has_value());
}

TEST(OutputBufferTest, SpillsWhatTheOfferCannotHold) {
  int16_t source[] = {1, 2, 3};
  int16_t offer[2] = {};
  OutputBuffer output;
  output.Offer(offer, sizeof offer);
  ASSERT_THAT(output.CopyFrom({DataType::kInt16, {3}, source}), IsOk());
  EXPECT_FALSE(output.fits_offer());
  EXPECT_EQ(output.view().Ints(), Dims({1, 2, 3}));
  EXPECT_THAT(offer, ::testing::ElementsAre(0, 0));
  ASSERT_THAT(output.CopyFrom({DataType::kInt16, {2}, source}), IsOk());
  EXPECT_TRUE(output.fits_offer());
  EXPECT_THAT(offer, ::testing::ElementsAre(1, 2));
}

}  // namespace

}  // namespace nnrt
