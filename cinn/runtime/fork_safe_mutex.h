#pragma once

#include <pthread.h>

#include <mutex>

namespace cinn {

// The process-wide mutex named by `Tag`. fork() waits for it, so a child never inherits it locked
// or the state it guards half changed. Never take one of these while holding another.
template <typename Tag>
std::mutex& ForkSafeMutex() {
  static std::mutex mutex;
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
  return mutex;
}

}  // namespace cinn
