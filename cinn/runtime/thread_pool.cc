#include "cinn/runtime/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <memory>
#include <thread>

#include "cinn/common/arithmetic.h"
#include "cinn/runtime/threads.h"

namespace cinn {
namespace {

// Long enough to span the gap between calls in a Python loop; waking a sleeper takes microseconds.
constexpr auto kSpinTime = std::chrono::microseconds(200);

// Smaller chunks even out the threads' finishing times; larger ones keep prefetchers running.
constexpr int kChunksPerThread = 16;

// Spins for about a microsecond, then lets another thread have the core: the one that we are
// waiting for may be sharing it.
template <typename Condition>
bool SpinBriefly(Condition is_done) {
  for (int i = 0; i < 64; ++i) {
    if (is_done()) return true;
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
  }
  std::this_thread::yield();
  return false;
}

class ThreadPool {
 public:
  // False, with nothing done, if another thread's job holds the pool.
  bool TryRun(const ParallelJob& job) {
    if (is_busy_.exchange(true, std::memory_order_acquire)) return false;
    job_ = job;
    job_.threads = StartWorkers(job.threads);
    const int64_t share = CeilDiv(job.count, job_.threads);
    chunk_ = CeilDiv(share, kChunksPerThread);
    for (int thread = 0; thread < job_.threads; ++thread) {
      seats_[thread].next.store(thread * share, std::memory_order_relaxed);
      seats_[thread].end = std::min(job.count, (thread + 1) * share);
    }

    gate_.store(kOpen, std::memory_order_release);
    for (int thread = 1; thread < job_.threads; ++thread) {
      seats_[thread].bell.fetch_add(1);
      seats_[thread].bell.notify_one();
    }
    Work(0);
    gate_.fetch_and(~kOpen, std::memory_order_relaxed);
    while (!SpinBriefly([&] { return gate_.load(std::memory_order_acquire) == 0; })) {
    }
    is_busy_.store(false, std::memory_order_release);
    return true;
  }

 private:
  // A thread starts on the same share of every job, so it finds that data in its own cache.
  struct Seat {
    alignas(64) std::atomic<int64_t> next = 0;
    int64_t end = 0;
    alignas(64) std::atomic<uint32_t> bell = 0;
  };

  // The low bits of the gate count the workers inside the job.
  static constexpr uint32_t kOpen = 1U << 31;

  // Returns how many threads there are to use, which is fewer if the system refuses more.
  int StartWorkers(int wanted) {
    try {
      for (; threads_ < wanted; ++threads_)
        std::thread(&ThreadPool::Serve, this, threads_).detach();
    } catch (const std::exception&) {
      return threads_;
    }
    return wanted;
  }

  void Work(int thread) {
    for (int offset = 0; offset < job_.threads; ++offset) {
      Seat& seat = seats_[(thread + offset) % job_.threads];
      while (seat.next.load(std::memory_order_relaxed) < seat.end) {
        const int64_t begin = seat.next.fetch_add(chunk_, std::memory_order_relaxed);
        if (begin >= seat.end) break;
        job_.run(job_.context, begin, std::min(begin + chunk_, seat.end), thread);
      }
    }
  }

  bool TryEnter() {
    uint32_t gate = gate_.load(std::memory_order_relaxed);
    while ((gate & kOpen) != 0) {
      if (gate_.compare_exchange_weak(gate, gate + 1, std::memory_order_acquire)) return true;
    }
    return false;
  }

  [[noreturn]] void Serve(int thread) {
    std::atomic<uint32_t>& bell = seats_[thread].bell;
    for (uint32_t heard = 0;;) {
      const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
      while (!SpinBriefly([&] { return bell.load(std::memory_order_relaxed) != heard; })) {
        if (std::chrono::steady_clock::now() > deadline) bell.wait(heard);
      }
      heard = bell.load();
      if (!TryEnter()) continue;
      // A late worker may find a later job, which has fewer threads.
      if (thread < job_.threads) Work(thread);
      gate_.fetch_sub(1, std::memory_order_release);
    }
  }

  std::atomic<bool> is_busy_ = false;
  int threads_ = 1;
  ParallelJob job_{};
  int64_t chunk_ = 1;
  alignas(64) std::atomic<uint32_t> gate_ = 0;
  std::array<Seat, kMaxThreads> seats_;
};

// Made when the library loads, since a fork could interrupt a first use. Its workers run until the
// process ends. A forked child has none of them, and starts a new pool.
ThreadPool thread_pool;
[[maybe_unused]] const int kPoolForkHandler =
    pthread_atfork(nullptr, nullptr, [] { std::construct_at(&thread_pool); });

}  // namespace

void RunInParallel(const ParallelJob& job) {
  if (job.threads <= 1 || !thread_pool.TryRun(job)) job.run(job.context, 0, job.count, 0);
}

}  // namespace cinn
