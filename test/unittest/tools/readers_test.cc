// Damage at every byte, which would take too many runs of the command.
#include <gmock/gmock.h>

#include <string>

#include "test/unittest/status_matchers.h"
#include "tools/nnrt/inputs/digits.h"
#include "tools/nnrt/io/image.h"
#include "tools/nnrt/io/labels.h"
#include "tools/nnrt/io/npy.h"

namespace nnrt::cli {

namespace {

using ::testing::ElementsAre;
using ::testing::Not;

std::string NpyFile(const std::string& header, const std::string& data) {
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) +
         '\0' + header + data;
}

std::string SmallNpyFile() {
  return NpyFile("{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3), }\n",
                 "\1\2\3\4\5\6");
}

TEST(NpyTest, ReadsFortranOrder) {
  const absl::StatusOr<Tensor> array = DecodeNpy(SmallNpyFile());
  ASSERT_THAT(array, IsOk());
  EXPECT_THAT(array->View().Ints(), ElementsAre(1, 3, 5, 2, 4, 6));
}

TEST(NpyTest, ReadsTheHeadersOfOtherWriters) {
  const absl::StatusOr<Tensor> array = DecodeNpy(
      NpyFile(R"({"shape":(2L,),"fortran_order":False,"descr":">i2"})",
              "\1\2\xff\xfe"));
  ASSERT_THAT(array, IsOk());
  EXPECT_THAT(array->View().Ints(), ElementsAre(258, -2));
}

TEST(NpyTest, AnyNonZeroByteIsTrue) {
  const absl::StatusOr<Tensor> array = DecodeNpy(
      NpyFile("{'descr': '|b1', 'fortran_order': False, 'shape': ()}", "\7"));
  ASSERT_THAT(array, IsOk());
  EXPECT_EQ(*array->data.data(), std::byte{1});
}

TEST(NpyTest, RefusesEveryCut) {
  const std::string file = SmallNpyFile();
  for (size_t size = 6; size < file.size(); ++size) {
    EXPECT_THAT(DecodeNpy(file.substr(0, size)), FailsWith("cut short"))
        << size;
  }
}

TEST(NpyTest, NoChangedByteGivesAnArrayOfAnotherSize) {
  const std::string file = SmallNpyFile();
  for (size_t at = 0; at < file.size(); ++at) {
    for (int value = 0; value < 256; ++value) {
      std::string changed = file;
      changed[at] = static_cast<char>(value);
      if (const absl::StatusOr<Tensor> array = DecodeNpy(changed); array.ok()) {
        EXPECT_EQ(array->View().bytes(), 6) << at << " " << value;
      }
    }
  }
}

TEST(ImageTest, RefusesEveryCutAndFlipOfAPng) {
  const std::string file(DigitSampleFiles().front().bytes);
  ASSERT_THAT(Image::Decode(file), IsOk());
  for (size_t at = 0; at < file.size(); ++at) {
    std::string changed = file;
    changed[at] ^= 0x10;
    EXPECT_THAT(Image::Decode(changed), Not(IsOk())) << at;
    EXPECT_THAT(Image::Decode(file.substr(0, at)), Not(IsOk())) << at;
  }
}

TEST(LabelsTest, RefusesHalfAUtf16Character) {
  EXPECT_THAT(DecodeLabels({"\xff\xfe"
                            "a\0b",
                            5}),
              FailsWith("UTF-16LE text is damaged"));
}

}  // namespace

}  // namespace nnrt::cli
