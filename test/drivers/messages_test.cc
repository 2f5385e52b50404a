// Each side of the socket against a peer whose sizes are wrong.
#include "device/hal/isolation/messages.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <utility>

#include "device/hal/isolation/channel.h"
#include "device/reference/evaluate.h"
#include "frameworks/runtime/nnrt_format.h"
#include "ops/registry.h"
#include "test/unittest/status_matchers.h"
#include "tools/driver_host/service.h"

extern "C" const NNRT_Driver* ExampleDriver();

namespace nnrt::driver {

namespace {

using ::testing::ElementsAre;

Descriptor SealedFile(absl::string_view bytes) {
  return *WriteSealedFile({Buffer(nullptr, bytes.data(), bytes.size())});
}

// The app, after a run whose one output is a list of bytes with room for four.
class ResultsTest : public ::testing::Test {
 protected:
  absl::Status Read(const Dims& dims) {
    wire::Reply reply;
    reply.add_results()->mutable_dims()->Add(dims.begin(), dims.end());
    const Interface interface = {
        .outputs = {{.type = DataType::kUint8, .shape = {kDynamic}}}};
    const OutputRoom room = {reinterpret_cast<const std::byte*>("room"), 4};
    return ReadResults(reply, files_, interface, {room}, {&output_, 1});
  }
  absl::string_view Result() const {
    return {output_.view().As<char>(), output_.view().bytes()};
  }

  Descriptors files_;
  OutputBuffer output_;
};

TEST_F(ResultsTest, ComeFromTheRoomOrFromAFile) {
  ASSERT_THAT(Read({3}), IsOk());
  EXPECT_EQ(Result(), "roo");
  files_.push_back(SealedFile("a file"));
  ASSERT_THAT(Read({6}), IsOk());
  EXPECT_EQ(Result(), "a file");
}

TEST_F(ResultsTest, RefusesShapesThatTheMemoryOrTheModelContradicts) {
  EXPECT_THAT(Read({5}), FailsWith("4 bytes cannot hold"));
  EXPECT_THAT(Read({2, 2}), FailsWith("found [2, 2]"));
  EXPECT_THAT(Read({kDynamic}), FailsWith("found [?]"));
  EXPECT_THAT(Read(Dims(17, 1)), FailsWith("rank"));
  files_.push_back(SealedFile("a file"));
  EXPECT_THAT(Read({7}), FailsWith("6 bytes cannot hold"));
}

TEST_F(ResultsTest, RefusesAFileThatMayShrinkOrIsHollow) {
  const int file =
      files_.emplace_back(memfd_create("", MFD_ALLOW_SEALING)).get();
  ASSERT_EQ(ftruncate(file, 1 << 20), 0);
  EXPECT_THAT(Read({1 << 20}), FailsWith("not sealed"));
  fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE);
  EXPECT_THAT(Read({1 << 20}), FailsWith("holes"));
}

TEST(ReplyTest, RefusesListsOfTheWrongLength) {
  wire::Reply reply;
  reply.add_refusals();
  EXPECT_THAT(ReadSupport(reply, 2), FailsWith("expected 2 answers"));
  reply.mutable_model()->add_ranges()->add_min(1);
  EXPECT_THAT(ReadInterface(reply.model(), {.inputs = {{.shape = {1}}}}),
              FailsWith("range for input 0"));
}

TEST(ChannelTest, RefusesAnAbsurdLengthAndNoticesTheEnd) {
  auto [ours, theirs] = *MakeSocketPair();
  Channel channel(std::move(ours));
  const std::array<uint32_t, 2> header = {0xFFFFFFFF, 0};
  ASSERT_EQ(write(theirs.get(), &header, sizeof header), sizeof header);
  wire::Reply reply;
  Descriptors files;
  EXPECT_THAT(channel.Receive(reply, files), FailsWith("too long"));
  theirs = {};
  EXPECT_THAT(channel.Send(reply, {}), FailsWith("the connection ended"));
}

// The host, with an execution of a Relu on two floats.
class HostTest : public ::testing::Test {
 protected:
  void SetUp() override {
    const Tensor pair = {.type = DataType::kFloat32, .shape = {2}};
    const Graph graph = {.tensors = {pair, pair},
                         .nodes = {{CreateBuilder(OH_NN_OPS_RELU), {0}, {1}}},
                         .inputs = {0},
                         .outputs = {1}};
    request_.set_device("example");
    request_.mutable_prepare();
    files_.push_back(*WriteSealedFile(Encode({.graph = graph})->pieces));
    files_.push_back(SealedFile(""));
    ASSERT_THAT(Ask(), IsOk());
    request_.set_create_execution(reply_.model().id());
    ASSERT_THAT(Ask(), IsOk());
  }

  absl::Status Ask() {
    session_.Handle(request_, files_, reply_);
    return ReadStatus(reply_);
  }

  // A valid run, from the first half of the memory into the second.
  wire::Run& NewRun() {
    request_.Clear();
    wire::Run& run = *request_.mutable_run();
    run.add_map()->set_size(memory_.size());
    run.mutable_map(0)->set_writable(true);
    files_.emplace_back(dup(*memory_.Export()));
    run.add_inputs()->add_dims(2);
    run.add_outputs()->set_offset(8);
    run.mutable_outputs(0)->set_capacity(8);
    return run;
  }

  SharedMemory memory_ = *SharedMemory::Create(16);
  Service service_{Adapt(ExampleDriver(), reference::EvaluateConstant)};
  Session session_{service_};
  wire::Request request_;
  wire::Reply reply_;
  Descriptors files_;
};

TEST_F(HostTest, RefusesRunsThatLeaveTheirMemoryAndThenServesOne) {
  NewRun().mutable_map(0)->set_size(1 << 20);
  EXPECT_THAT(Ask(), FailsWith("it holds 16 bytes"));
  NewRun().mutable_inputs(0)->set_offset(12);
  EXPECT_THAT(Ask(), FailsWith("beyond its memory"));
  NewRun().mutable_outputs(0)->set_capacity(~uint64_t{0});
  EXPECT_THAT(Ask(), FailsWith("beyond its memory"));
  NewRun().mutable_inputs(0)->set_offset(1);
  EXPECT_THAT(Ask(), FailsWith("not aligned"));
  NewRun().mutable_inputs(0)->set_dims(0, 1);
  EXPECT_THAT(Ask(), FailsWith("found [1]"));
  NewRun().mutable_map(0)->set_writable(false);
  EXPECT_THAT(Ask(), FailsWith("not mapped"));
  NewRun().add_map();
  EXPECT_THAT(Ask(), FailsWith("expected 2 files"));
  NewRun().clear_outputs();
  EXPECT_THAT(Ask(), FailsWith("does not suit"));

  std::array<float, 4> values = {-1, 3, 9, 9};
  std::memcpy(memory_.data(), &values, sizeof values);
  NewRun();
  ASSERT_THAT(Ask(), IsOk());
  std::memcpy(&values, memory_.data(), sizeof values);
  EXPECT_THAT(values, ElementsAre(-1, 3, 0, 3));
}

}  // namespace

}  // namespace nnrt::driver
