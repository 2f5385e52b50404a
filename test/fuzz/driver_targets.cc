// Each side of a driver's socket. An input is what the other side sends, as the
// fields of one message.
#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "device/cpu/cpu_device.h"
#include "device/hal/isolation/channel.h"
#include "device/hal/isolation/messages.h"
#include "device/reference/evaluate.h"
#include "device/reference/reference_device.h"
#include "frameworks/runtime/container.h"
#include "frameworks/runtime/devices.h"
#include "test/fuzz/mutator.h"
#include "test/fuzz/targets.h"
#include "test/fuzz/wire_format.h"
#include "tools/driver_host/service.h"

namespace nnrt::fuzz {

namespace {

using driver::Channel;
using driver::Descriptor;
using driver::Descriptors;

enum Part {
  kMessage = 1,
  // These two go with the next message. Memory is given by its size.
  kSealedFile = 2,
  kMemory = 3,
  // Any other field is sent as it is, without a frame.
};

// The socket must hold them all, since nobody reads it yet.
constexpr int kMostParts = 40;
constexpr size_t kMostMemory = size_t{1} << 16;

const driver::AdaptedDevices& DriverDevices() {
  static const auto* const kDevices = new driver::AdaptedDevices(
      driver::Adapt(NNRT_GetDriver(), reference::EvaluateConstant).value());
  return *kDevices;
}

Descriptor SealedFile(absl::string_view bytes) {
  Buffer contents = ExactCopy(bytes);
  if (Container::Recognises(contents)) contents = ExactCopy(Sealed(bytes));
  return driver::WriteSealedFile({contents}).value();
}

Descriptor Memory(absl::string_view size) {
  const SharedMemory memory =
      SharedMemory::Create(
          std::clamp<size_t>(TakeVarint(size).value_or(0), 1, kMostMemory))
          .value();
  return Descriptor(fcntl(*memory.Export(), F_DUPFD_CLOEXEC, 0));
}

// The end of a socket whose peer has sent all this, and gone.
Channel HavingReceived(absl::string_view input) {
  auto [near, far] = driver::MakeSocketPair().value();
  Channel peer(std::move(far));
  Descriptors files;
  std::vector<int> numbers;
  for (int i = 0; i < kMostParts; ++i) {
    const std::optional<Field> part = TakeField(input);
    if (!part) break;
    const absl::string_view value = part->value;
    if (part->number() == kSealedFile || part->number() == kMemory) {
      files.push_back(part->number() == kMemory ? Memory(value)
                                                : SealedFile(value));
      numbers.push_back(files.back().get());
    } else if (wire::Empty any;
               part->number() == kMessage &&
               any.ParseFromArray(value.data(),
                                  static_cast<int>(value.size()))) {
      Require(peer.Send(any, std::exchange(numbers, {})).ok(),
              "a message is sent");
    } else {
      send(peer.socket(), value.data(), value.size(), MSG_DONTWAIT);
    }
  }
  return Channel(std::move(near));
}

void DisarmFaults(wire::Options& options) {
  for (wire::Config& config : *options.mutable_configs()) {
    if (absl::string_view(config.name().c_str()) == kFaultConfig) {
      config.clear_name();
    }
  }
}

void ReadAsResults(const wire::Reply& reply, const Descriptors& files,
                   const driver::Interface& interface) {
  constexpr size_t kRoom = 48;
  const size_t count = interface.outputs.size();
  const std::vector<std::byte> room(kRoom);
  std::vector<OutputBuffer> outputs(count);
  if (!Accepted(driver::ReadResults(
          reply, files, interface,
          std::vector(count, driver::OutputRoom{room.data(), kRoom}),
          absl::MakeSpan(outputs)))) {
    return;
  }
  for (const OutputBuffer& output : outputs) ReadAll(output.view());
}

}  // namespace

void ListDevices() {
  SetDevicesForTesting(
      new DeviceRegistry({cpu::CreateDevice(), reference::CreateDevice(),
                          DriverDevices().front()}));
}

void FuzzRequests(absl::string_view input) {
  Channel channel = HavingReceived(input);
  driver::Service service(DriverDevices());
  driver::Session session(service);
  wire::Request request;
  wire::Reply reply;
  for (Descriptors files; Accepted(channel.Receive(request, files));) {
    if (request.has_prepare()) DisarmFaults(*request.mutable_prepare());
    if (request.has_prepare_offline()) {
      DisarmFaults(*request.mutable_prepare_offline());
    }
    session.Handle(request, files, reply);
  }
}

// A host may answer any request with any reply, so each is read in every way.
void FuzzReplies(absl::string_view input) {
  constexpr size_t kNodes = 2;
  constexpr size_t kAllocated = 64;
  const Tensor operand = {.type = DataType::kFloat32, .shape = {kDynamic, 3}};
  const driver::Interface known = {{operand}, {operand}};
  driver::Interface described = known;
  Channel channel = HavingReceived(input);
  wire::Reply reply;
  for (Descriptors files; Accepted(channel.Receive(reply, files));) {
    driver::ReplayLog(reply);
    driver::ReadStatus(reply).IgnoreError();
    Accepted(driver::ReadListings(reply).status());
    Accepted(driver::ReadSupport(reply, kNodes).status());
    Accepted(driver::ReadInterface(reply.model(), known).status());
    if (auto offline = driver::ReadInterface(reply.model(), {});
        Accepted(offline.status()) && reply.has_model()) {
      described = *std::move(offline);
    }
    ReadAsResults(reply, files, known);
    ReadAsResults(reply, files, described);
    for (Descriptor& file : files) {
      Accepted(driver::MapSealedFile(file).status());
      const auto memory = SharedMemory::Adopt(file.Release(), kAllocated);
      if (Accepted(memory.status())) {
        std::fill_n(memory->data(), kAllocated, std::byte());
      }
    }
  }
}

}  // namespace nnrt::fuzz
