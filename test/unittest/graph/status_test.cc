#include "graph/status.h"

#include <gtest/gtest.h>

namespace nnrt {

namespace {

TEST(StatusTest, ContextKeepsBothCodes) {
  const absl::Status status = InContext(
      "outer", WithReturnCode(InvalidError("inner ", 7), OH_NN_INVALID_FILE));
  EXPECT_EQ(status, WithReturnCode(absl::InvalidArgumentError("outer: inner 7"),
                                   OH_NN_INVALID_FILE));
  EXPECT_EQ(PinnedReturnCode(status), OH_NN_INVALID_FILE);
  EXPECT_EQ(PinnedReturnCode(InvalidError("plain")), std::nullopt);
}

TEST(StatusTest, PrintableKeepsLettersAndEscapesControls) {
  EXPECT_EQ(Printable("größe 猫"), "größe 猫");
  EXPECT_EQ(Printable("a\x1b[2J\n"), "a\\x1b[2J\\x0a");
  EXPECT_EQ(Printable("\xc2\x9b"), "\\xc2\\x9b");
  EXPECT_EQ(Printable("\xe7\x8c"), "\\xe7\\x8c");
}

}  // namespace

}  // namespace nnrt
