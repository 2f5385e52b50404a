#ifndef NNRT_DEVICE_HAL_FORK_SAFE_MUTEX_H_
#define NNRT_DEVICE_HAL_FORK_SAFE_MUTEX_H_

#include <cstdint>
#include <mutex>
#include <utility>

namespace nnrt {

// A mutex that is free in a forked child, where its holder does not exist.
class ForkSafeMutex {
 public:
  enum Use : uint8_t {
    // A fork waits for its holder, who takes no other of these meanwhile.
    kBrief,
    // A fork does not wait, so the child may find its holder's work half done.
    kLong,
  };

  explicit ForkSafeMutex(Use use = kBrief);
  ForkSafeMutex(const ForkSafeMutex&) = delete;
  ForkSafeMutex& operator=(const ForkSafeMutex&) = delete;
  ~ForkSafeMutex();

  // NOLINTBEGIN(readability-identifier-naming): std::lock_guard's names.
  void lock() { mutex_.lock(); }
  void unlock() { mutex_.unlock(); }
  // NOLINTEND(readability-identifier-naming)

  // For its holder: whether a fork has cut off an earlier one. It tells once.
  bool WasAbandoned() { return std::exchange(abandoned_, false); }

 private:
  static void BeforeFork();
  static void InParent();
  static void InChild();

  std::mutex mutex_;
  const Use use_;
  bool abandoned_ = false;
  // In the list of all.
  ForkSafeMutex* next_ = nullptr;
  ForkSafeMutex** link_ = nullptr;
};

}  // namespace nnrt

#endif  // NNRT_DEVICE_HAL_FORK_SAFE_MUTEX_H_
