#ifndef NNRT_DEVICE_HAL_ARENA_MESSAGE_H_
#define NNRT_DEVICE_HAL_ARENA_MESSAGE_H_

#include <google/protobuf/arena.h>

namespace nnrt {

// A protobuf message that survives a failed allocation; one on the heap leaks
// the part that was being added. Set its strings by `*mutable_x() = text`: if
// `set_x` throws, the arena destroys a string that was never made.
template <typename Message>
class ArenaMessage {
 public:
  Message& operator*() const { return *message_; }
  Message* operator->() const { return message_; }

 private:
  google::protobuf::Arena arena_;
  Message* message_ = google::protobuf::Arena::CreateMessage<Message>(&arena_);
};

}  // namespace nnrt

#endif  // NNRT_DEVICE_HAL_ARENA_MESSAGE_H_
