#include "graph/file.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "graph/cgroup.h"
#include "test/unittest/status_matchers.h"

namespace nnrt {

namespace {

namespace fs = std::filesystem;

std::string Text(const Buffer& buffer) {
  return {reinterpret_cast<const char*>(buffer.data()), buffer.size()};
}

class FileTest : public ::testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder_.data()), nullptr); }
  void TearDown() override { fs::remove_all(folder_); }

  std::string Write(const std::string& name, const std::string& text) const {
    const fs::path path = folder_ + "/" + name;
    fs::create_directories(path.parent_path());
    std::ofstream(path) << text;
    return path;
  }

  std::string folder_ = ::testing::TempDir() + "nnrt_XXXXXX";
  const std::string long_text_ = std::string(2 * File::kPiece, 'a') + "end";
};

TEST_F(FileTest, OutlivesItsName) {
  for (const std::string& text :
       {std::string(), std::string("a"), long_text_}) {
    const std::string path = Write("file", text);
    const File file = *File::Open(path);
    const Buffer mapped = *MapOwnFile(path);
    fs::rename(Write("other", "other"), path);
    std::string scanned;
    EXPECT_THAT(file.Scan(file.size(),
                          [&](const Buffer& piece) { scanned += Text(piece); }),
                IsOk());
    EXPECT_TRUE(scanned == text);
    EXPECT_TRUE(Text(*file.Read(0, file.size())) == text);
    EXPECT_TRUE(Text(mapped) == text);
  }
}

TEST_F(FileTest, NeverMixesOldAndNewBytes) {
  for (const size_t size : {size_t{0}, size_t{9}, long_text_.size()}) {
    const std::string path = Write("file", long_text_);
    fs::last_write_time(path,
                        fs::last_write_time(path) - std::chrono::hours(1));
    const File file = *File::Open(path);
    const Buffer before = *file.Read(0, 3);
    Write("file", std::string(size, 'b'));
    EXPECT_THAT(file.Read(3, 3), FailsWith("overwritten"));
    EXPECT_EQ(Text(before), "aaa");
  }
}

TEST_F(FileTest, NamesWhatItCannotRead) {
  EXPECT_THAT(ReadFile(folder_ + "/absent"),
              FailsWith("absent\": No such file"));
  EXPECT_THAT(ReadFile(folder_), FailsWith("it is a directory"));
  ASSERT_EQ(mkfifo((folder_ + "/pipe").c_str(), S_IRWXU), 0);
  EXPECT_THAT(ReadFile(folder_ + "/pipe"), FailsWith("not a regular file"));
}

TEST_F(FileTest, AnOutputSparesWhatWasReadUnderAnyName) {
  const std::string input = Write("input", "x");
  fs::create_symlink(input, folder_ + "/soft");
  fs::create_hard_link(input, folder_ + "/hard");
  const ReadLog log;
  ASSERT_THAT(ReadFile(input), IsOk());
  for (const char* name : {"/./input", "/soft", "/hard"}) {
    EXPECT_THAT(CheckSpares(folder_ + name, log.files()),
                FailsWith("would replace an input"));
  }
  EXPECT_THAT(CheckSpares(Write("other", "x"), log.files()), IsOk());
}

using CgroupTest = FileTest;

TEST_F(CgroupTest, TakesTheTightestLimitsOnTheWayToTheRoot) {
  Write("a/b/cpu.max", "max 100000\n");
  Write("a/cpu.max", "250000 100000\n");
  Write("a/b/memory.max", "9000\n");
  Write("a/memory.max", "7000\n");
  Write("memory.max", "max\n");
  Write("cpu/old/cpu.cfs_quota_us", "50000\n");
  Write("cpu/old/cpu.cfs_period_us", "100000\n");
  Write("memory/old/memory.limit_in_bytes", "5000\n");
  const auto read = [&](const char* membership) {
    const CgroupLimits limits = CgroupLimits::Read(folder_, membership);
    return std::vector{limits.cores.value_or(0),
                       limits.memory_bytes.value_or(0)};
  };
  EXPECT_THAT(read("0::/a/b\n"), ::testing::ElementsAre(3, 7000));
  EXPECT_THAT(read("5:cpuset:/a\n4:cpu,cpuacct:/old\n3:memory:/old/child\n"),
              ::testing::ElementsAre(1, 5000));
  EXPECT_THAT(read("0::/\n"), ::testing::ElementsAre(0, 0));
}

}  // namespace

}  // namespace nnrt
