#include "graph/buffer.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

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

TEST(BufferTest, ASliceKeepsItsOwnerAlive) {
  const Buffer slice = Buffer::CopyOf("abcdef", 6)->Slice(2, 3);
  EXPECT_EQ(Text(slice), "cde");
}

TEST(BufferTest, ReleasingPagesKeepsTheBytes) {
  const std::string text(size_t{3} << 20, 'x');
  for (const Buffer& buffer : {*Buffer::CopyOf(text.data(), text.size()),
                               *MapFile("/proc/self/exe")}) {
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

class MapFileTest : public ::testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::string folder_ = ::testing::TempDir() + "nnrt_XXXXXX";
};

TEST_F(MapFileTest, OutlivesTheFile) {
  const std::string path = folder_ + "/file";
  for (const char* contents : {"", "bytes"}) {
    std::ofstream(path) << contents;
    const absl::StatusOr<Buffer> mapped = MapFile(path);
    std::filesystem::remove(path);
    ASSERT_THAT(mapped, IsOk());
    EXPECT_EQ(Text(*mapped), contents);
  }
}

TEST_F(MapFileTest, NamesWhatItCannotMap) {
  EXPECT_THAT(MapFile(folder_ + "/absent"),
              FailsWith("absent\": No such file"));
  EXPECT_THAT(MapFile(folder_), FailsWith("it is a directory"));
  ASSERT_EQ(mkfifo((folder_ + "/pipe").c_str(), S_IRWXU), 0);
  EXPECT_THAT(MapFile(folder_ + "/pipe"), FailsWith("not a regular file"));
}

}  // namespace

}  // namespace nnrt
