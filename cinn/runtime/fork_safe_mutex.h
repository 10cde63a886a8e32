#pragma once

#include <mutex>

namespace cinn {

// One of the mutexes that fork() locks. It must last as long as the process.
struct ListedMutex {
  ListedMutex() noexcept;

  std::mutex mutex;
  ListedMutex* next = nullptr;
};

// Made when the library loads, since a fork could interrupt a first use.
template <typename Tag>
inline ListedMutex listed_mutex;

// The process-wide mutex named by `Tag`. fork() waits for it, so a child never inherits it locked
// or the state it guards half changed. Never take one of these, or make a ForkDelay, while holding
// another.
template <typename Tag>
std::mutex& ForkSafeMutex() {
  return listed_mutex<Tag>.mutex;
}

}  // namespace cinn
