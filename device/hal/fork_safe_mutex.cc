#include "device/hal/fork_safe_mutex.h"

#include <pthread.h>

#include <memory>

namespace nnrt {

namespace {

constinit std::mutex list_mutex;
constinit ForkSafeMutex* first = nullptr;

}  // namespace

ForkSafeMutex::ForkSafeMutex(Use use) : use_(use) {
  [[maybe_unused]] static const int kRegistered =
      pthread_atfork(BeforeFork, InParent, InChild);
  const std::lock_guard lock(list_mutex);
  link_ = &first;
  next_ = std::exchange(first, this);
  if (next_ != nullptr) next_->link_ = &next_;
}

ForkSafeMutex::~ForkSafeMutex() {
  const std::lock_guard lock(list_mutex);
  *link_ = next_;
  if (next_ != nullptr) next_->link_ = link_;
}

void ForkSafeMutex::BeforeFork() {
  list_mutex.lock();
  for (ForkSafeMutex* each = first; each != nullptr; each = each->next_) {
    if (each->use_ == kBrief) each->lock();
  }
}

void ForkSafeMutex::InParent() {
  for (ForkSafeMutex* each = first; each != nullptr; each = each->next_) {
    if (each->use_ == kBrief) each->unlock();
  }
  list_mutex.unlock();
}

void ForkSafeMutex::InChild() {
  for (ForkSafeMutex* each = first; each != nullptr; each = each->next_) {
    if (each->use_ == kBrief) continue;
    if (each->mutex_.try_lock()) {
      each->unlock();
    } else {
      std::construct_at(&each->mutex_);
      each->abandoned_ = true;
    }
  }
  InParent();
}

}  // namespace nnrt
