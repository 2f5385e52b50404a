// Messages with file descriptors over a Unix stream socket.
#ifndef NNRT_DEVICE_HAL_ISOLATION_CHANNEL_H_
#define NNRT_DEVICE_HAL_ISOLATION_CHANNEL_H_

#include <cstddef>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "device/hal/isolation/descriptor.h"
#include "google/protobuf/message_lite.h"

namespace nnrt::driver {

// Both ends of a new connection.
absl::StatusOr<std::pair<Descriptor, Descriptor>> MakeSocketPair();

// One end, for one thread at a time. It raises no SIGPIPE. After a failure the
// stream may be in the middle of a message, and is of no more use.
class Channel {
 public:
  // Asked every few milliseconds while the peer keeps a call waiting; an error
  // ends the call. Without one, a call waits for ever.
  using Patience = const absl::FunctionRef<absl::Status()>*;

  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  int socket() const { return socket_.get(); }

  // These fail with kUnavailable once the peer has gone.
  absl::Status Send(const google::protobuf::MessageLite& message,
                    absl::Span<const int> files, Patience patience = nullptr);
  absl::Status Receive(google::protobuf::MessageLite& message,
                       Descriptors& files, Patience patience = nullptr);

  // Sends an empty message while Receive waits for an answer.
  void Interrupt() const;

  // Whether Receive would find something, be it the end of the stream.
  bool HasInput() const;
  // Whether a call ended, by an error or an exception, within a message.
  bool is_torn() const { return is_torn_; }

  // One byte with up to kFilesPerByte descriptors. Many threads may send.
  static constexpr size_t kFilesPerByte = 128;
  absl::Status SendFiles(absl::Span<const int> files,
                         Patience patience = nullptr) const;
  absl::Status ReceiveFiles(Descriptors& files,
                            Patience patience = nullptr) const;

 private:
  absl::Status Wait(bool to_send, Patience patience) const;
  // Repeats `transfer`, a send or a receive, until it moves a byte or more.
  absl::StatusOr<size_t> Transfer(
      bool sends, Patience patience,
      absl::FunctionRef<ssize_t(int flags)> transfer) const;
  absl::Status ReceiveBytes(void* data, size_t size, Patience patience) const;
  // Closes the descriptors that come with the bytes.
  absl::Status SkipBytes(size_t size, Patience patience) const;

  Descriptor socket_;
  std::string buffer_;
  bool is_torn_ = false;
};

}  // namespace nnrt::driver

#endif  // NNRT_DEVICE_HAL_ISOLATION_CHANNEL_H_
