#include "cinn/runtime/thread_pool.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

#include "cinn/runtime/threads.h"
#include "tests/support/matchers.h"

namespace cinn::test {
namespace {

template <typename Body>
void RunJob(int64_t count, int threads, const Body& body) {
  const auto run = [](const void* context, int64_t begin, int64_t end, int thread) {
    (*static_cast<const Body*>(context))(begin, end, thread);
  };
  RunInParallel({run, &body, count, threads});
}

// Whether each task ran once, under a thread number that nobody else held.
bool RunsEachTaskOnce(int64_t count, int threads) {
  std::vector<std::atomic<int>> runs(count);
  std::vector<std::atomic<bool>> is_held(threads);
  std::atomic<bool> clashed = false;
  RunJob(count, threads, [&](int64_t begin, int64_t end, int thread) {
    if (is_held.at(thread).exchange(true)) clashed = true;
    for (int64_t task = begin; task < end; ++task) ++runs.at(task);
    is_held[thread] = false;
  });
  return !clashed && std::ranges::all_of(runs, [](const auto& n) { return n == 1; });
}

// Each of two tasks waits for the other to start, which takes a second thread.
bool UsesAWorker() {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  std::atomic<int> started = 0;
  RunJob(2, 2, [&](int64_t, int64_t, int) {
    ++started;
    while (started < 2 && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  });
  return std::chrono::steady_clock::now() < deadline;
}

TEST(ThreadPoolTest, RunsEachTaskOnce) {
  for (const int threads : {1, 2, 7, 3}) {
    for (const int64_t count : {0, 1, 2, 5, 97, 10007}) {
      EXPECT_TRUE(RunsEachTaskOnce(count, threads)) << count << " tasks on " << threads;
    }
  }
}

TEST(ThreadPoolTest, WakesWorkersThatFellAsleep) {
  EXPECT_TRUE(UsesAWorker());
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_TRUE(UsesAWorker());
}

TEST(ThreadPoolTest, ServesManyCallersAtOnce) {
  std::atomic<int> failures = 0;
  std::vector<std::thread> callers(4);
  for (int caller = 0; caller < callers.size(); ++caller) {
    callers[caller] = std::thread([&, caller] {
      for (int job = 0; job < 300; ++job)
        failures += RunsEachTaskOnce(50 + job, 2 + caller) ? 0 : 1;
    });
  }
  for (std::thread& caller : callers) caller.join();
  EXPECT_EQ(failures, 0);
}

TEST(ThreadPoolTest, AForkedChildGetsWorkersOfItsOwn) {
  ASSERT_TRUE(UsesAWorker());
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    alarm(60);
    _exit(UsesAWorker() && RunsEachTaskOnce(1000, 3) ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

TEST(ThreadCountTest, IsSetOnlyWithinItsLimits) {
  const int before = NumThreads();
  SetNumThreads(3);
  EXPECT_THAT([] { SetNumThreads(0); }, Refuses("from 1 to 1024", "got 0"));
  EXPECT_THAT([] { SetNumThreads(kMaxThreads + 1); }, Refuses("got 1025"));
  EXPECT_EQ(NumThreads(), 3);
  SetNumThreads(before);
}

}  // namespace
}  // namespace cinn::test
