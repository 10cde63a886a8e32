#include "cinn/compile/parallel_jobs.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <numeric>
#include <thread>
#include <vector>

#include "cinn/runtime/headroom.h"
#include "cinn/runtime/threads.h"

namespace cinn {
namespace {

// For a thread's stack, its heap and the headroom that its jobs claim.
constexpr int64_t kAddressSpacePerThread = int64_t{384} << 20;

// Under a cap on memory, fewer threads may succeed where more would fail.
size_t ThreadsForJobs(int64_t jobs) {
  int64_t threads = jobs > 1 ? std::min<int64_t>(jobs, NumThreads()) : 1;
  while (threads > 1 && !CanMap(threads * kAddressSpacePerThread)) threads /= 2;
  return threads;
}

}  // namespace

void RunJobs(std::span<const int64_t> costs, const std::function<void(size_t position)>& job) {
  std::vector<size_t> order(costs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t at) { return std::pair(-costs[at], at); });

  std::vector<std::exception_ptr> failures(order.size());
  std::atomic<size_t> next_turn = 0;
  const auto work = [&] {
    for (size_t turn = next_turn++; turn < order.size(); turn = next_turn++) {
      try {
        job(order[turn]);
      } catch (const std::exception&) {
        failures[turn] = std::current_exception();
        next_turn = order.size();
      }
    }
  };

  const size_t threads = ThreadsForJobs(std::ssize(order));
  std::vector<std::jthread> helpers;
  helpers.reserve(threads - 1);
  try {
    while (helpers.size() + 1 < threads) helpers.emplace_back(work);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The system refuses more threads, so those that there are do it all.
  }
  work();
  helpers.clear();
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace cinn
