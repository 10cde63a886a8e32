#include "cinn/runtime/fork_delay.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <utility>

#include "cinn/runtime/fork_safe_mutex.h"

namespace cinn {
namespace {

// A fork holds it, so that new delays cannot put the fork off for ever.
std::mutex fork_entrance;
bool is_entrance_closed = false;
std::atomic<int> delaying_threads = 0;
thread_local int delays_of_this_thread = 0;

ListedMutex* listed_mutexes = nullptr;

void AwaitDelays() {
  while (const int count = delaying_threads) delaying_threads.wait(count);
}

// The mutexes come last, since a delaying thread may need them to finish.
void PrepareFork() {
  fork_entrance.lock();
  AwaitDelays();
  for (ListedMutex* each = listed_mutexes; each != nullptr; each = each->next) each->mutex.lock();
}

void FinishFork() {
  for (ListedMutex* each = listed_mutexes; each != nullptr; each = each->next) each->mutex.unlock();
  fork_entrance.unlock();
}

// When the library loads: a fork that is under way ignores handlers that are added meanwhile.
[[maybe_unused]] const int kForkHandlers = pthread_atfork(PrepareFork, FinishFork, FinishFork);

}  // namespace

ForkDelay::ForkDelay() {
  if (delays_of_this_thread++ > 0) return;
  if (const std::scoped_lock lock(fork_entrance); !is_entrance_closed) {
    ++delaying_threads;
    return;
  }
  while (true) pause();
}

ForkDelay::~ForkDelay() {
  if (--delays_of_this_thread == 0 && --delaying_threads == 0) delaying_threads.notify_one();
}

void EndForkDelays() {
  ++delays_of_this_thread;  // Its own delays now count as nested, and pass.
  const std::scoped_lock lock(fork_entrance);
  is_entrance_closed = true;
  AwaitDelays();
}

ListedMutex::ListedMutex() noexcept {
  const std::scoped_lock lock(fork_entrance);
  next = std::exchange(listed_mutexes, this);
}

}  // namespace cinn
