#include "device/hal/isolation/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <new>
#include "graph/buffer.h"

namespace nnrt::driver {

namespace {

// Graphs and tensors travel as files, so only lists make a message long.
constexpr size_t kMaxMessageSize = size_t{256} << 20;
constexpr int kPatienceMilliseconds = 5;

// The message follows it, and then the bytes that carry the descriptors.
struct Header {
  uint32_t size;
  uint32_t files;
};

struct FileCarrier {
  explicit FileCarrier(size_t files) {
    header.msg_iov = &data;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = CMSG_SPACE(files * sizeof(int));
  }
  FileCarrier(const FileCarrier&) = delete;
  FileCarrier& operator=(const FileCarrier&) = delete;

  char byte = 0;
  iovec data = {&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(Channel::kFilesPerByte *
                                               sizeof(int))> control = {};
  msghdr header = {};
};

}  // namespace

absl::StatusOr<std::pair<Descriptor, Descriptor>> MakeSocketPair() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    return ResourceError("make a socket");
  }
  return std::pair(Descriptor(ends[0]), Descriptor(ends[1]));
}

absl::Status Channel::Wait(bool to_send, Patience patience) const {
  pollfd wanted = {.fd = socket()};
  wanted.events = to_send ? POLLOUT : POLLIN;
  while (poll(&wanted, 1, kPatienceMilliseconds) <= 0) {
    NNRT_RETURN_IF_ERROR((*patience)());
  }
  return absl::OkStatus();
}

absl::StatusOr<size_t> Channel::Transfer(
    bool sends, Patience patience,
    absl::FunctionRef<ssize_t(int flags)> transfer) const {
  while (true) {
    const ssize_t count = transfer(patience == nullptr ? 0 : MSG_DONTWAIT);
    if (count > 0) return count;
    if (count == 0 || errno == EPIPE || errno == ECONNRESET) {
      return absl::UnavailableError("the connection ended");
    }
    if (errno == EAGAIN && patience != nullptr) {
      // Asked here too, or a trickle of bytes would never time out.
      NNRT_RETURN_IF_ERROR((*patience)());
      NNRT_RETURN_IF_ERROR(Wait(sends, patience));
    } else if (errno != EINTR) {
      return ResourceError(sends ? "send a message" : "receive a message");
    }
  }
}

absl::Status Channel::SendFiles(absl::Span<const int> files,
                                Patience patience) const {
  FileCarrier carrier(files.size());
  cmsghdr* rights = CMSG_FIRSTHDR(&carrier.header);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(files.size() * sizeof(int));
  std::memcpy(CMSG_DATA(rights), files.data(), files.size() * sizeof(int));
  return Transfer(true, patience,
                  [&](int flags) {
                    return sendmsg(socket(), &carrier.header,
                                   flags | MSG_NOSIGNAL);
                  })
      .status();
}

absl::Status Channel::ReceiveFiles(Descriptors& files,
                                   Patience patience) const {
  // No descriptor may be left without an owner.
  files.reserve(files.size() + kFilesPerByte);
  FileCarrier carrier(kFilesPerByte);
  NNRT_RETURN_IF_ERROR(Transfer(false, patience, [&](int flags) {
                         return recvmsg(socket(), &carrier.header,
                                        flags | MSG_CMSG_CLOEXEC);
                       }).status());
  const cmsghdr* rights = CMSG_FIRSTHDR(&carrier.header);
  size_t count = 0;
  if (rights != nullptr && rights->cmsg_type == SCM_RIGHTS) {
    count = (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int);
  }
  for (size_t i = 0; i < count; ++i) {
    int fd = -1;
    std::memcpy(&fd, CMSG_DATA(rights) + i * sizeof fd, sizeof fd);
    files.emplace_back(fd);
  }
  if ((carrier.header.msg_flags & MSG_CTRUNC) != 0) {
    return absl::ResourceExhaustedError("too many files are open");
  }
  return count > 0 ? absl::OkStatus() : InvalidError("a descriptor is missing");
}

absl::Status Channel::ReceiveBytes(void* data, size_t size,
                                   Patience patience) const {
  for (size_t done = 0; done < size;) {
    NNRT_ASSIGN_OR_RETURN(
        const size_t count, Transfer(false, patience, [&](int flags) {
          return recv(socket(), static_cast<char*>(data) + done, size - done,
                      flags);
        }));
    done += count;
  }
  return absl::OkStatus();
}

absl::Status Channel::SkipBytes(size_t size, Patience patience) const {
  std::array<char, 4096> unused;
  for (size_t done = 0; done < size; done += unused.size()) {
    NNRT_RETURN_IF_ERROR(ReceiveBytes(
        unused.data(), std::min(unused.size(), size - done), patience));
  }
  return absl::OkStatus();
}

absl::Status Channel::Send(const google::protobuf::MessageLite& message,
                           absl::Span<const int> files, Patience patience) {
  const size_t size = message.ByteSizeLong();
  if (size > kMaxMessageSize) {
    return absl::ResourceExhaustedError("a message is too long");
  }
  const Header header = {static_cast<uint32_t>(size),
                         static_cast<uint32_t>(files.size())};
  buffer_.resize(sizeof header + size);
  std::memcpy(buffer_.data(), &header, sizeof header);
  message.SerializeWithCachedSizesToArray(
      reinterpret_cast<uint8_t*>(buffer_.data()) + sizeof header);
  is_torn_ = true;
  for (size_t done = 0; done < buffer_.size();) {
    NNRT_ASSIGN_OR_RETURN(
        const size_t count, Transfer(true, patience, [&](int flags) {
          return send(socket(), buffer_.data() + done, buffer_.size() - done,
                      flags | MSG_NOSIGNAL);
        }));
    done += count;
  }
  for (size_t done = 0; done < files.size(); done += kFilesPerByte) {
    NNRT_RETURN_IF_ERROR(
        SendFiles(files.subspan(done, kFilesPerByte), patience));
  }
  is_torn_ = false;
  return absl::OkStatus();
}

absl::Status Channel::Receive(google::protobuf::MessageLite& message,
                              Descriptors& files, Patience patience) {
  files.clear();
  is_torn_ = true;
  // An answer is seldom there yet, so this saves a system call.
  if (patience != nullptr) NNRT_RETURN_IF_ERROR(Wait(false, patience));
  Header header = {};
  NNRT_RETURN_IF_ERROR(ReceiveBytes(&header, sizeof header, patience));
  if (header.size > kMaxMessageSize) {
    return InvalidError("a message is too long");
  }
  try {
    buffer_.resize(header.size);
    if (header.files > 0) files.reserve(kFilesPerByte);
  } catch (const std::bad_alloc&) {
    // Reading past the message keeps the line, and so the host, usable.
    const size_t carriers = CeilDiv<size_t>(header.files, kFilesPerByte);
    is_torn_ = !SkipBytes(header.size + carriers, patience).ok();
    throw;
  }
  NNRT_RETURN_IF_ERROR(ReceiveBytes(buffer_.data(), header.size, patience));
  while (files.size() < header.files) {
    NNRT_RETURN_IF_ERROR(ReceiveFiles(files, patience));
  }
  is_torn_ = false;
  if (message.ParseFromString(buffer_)) return absl::OkStatus();
  return InvalidError("a message is malformed");
}

void Channel::Interrupt() const {
  // A peer that has no room for this is past being asked to stop.
  const Header empty = {};
  send(socket(), &empty, sizeof empty, MSG_DONTWAIT | MSG_NOSIGNAL);
}

bool Channel::HasInput() const {
  pollfd wanted = {.fd = socket(), .events = POLLIN};
  return poll(&wanted, 1, 0) > 0;
}

}  // namespace nnrt::driver
