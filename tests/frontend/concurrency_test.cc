#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <thread>

#include "cinn/frontend/compile.h"
#include "cinn/frontend/net_builder.h"
#include "cinn/runtime/fork_delay.h"
#include "cinn/runtime/memory_pool.h"
#include "cinn/runtime/threads.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"

namespace cinn::test {
namespace {

constexpr int kThreads = 8;

// Large enough for the thread pool and the memory pool.
constexpr int64_t kRows = 67;
constexpr int64_t kColumns = 259;

// Kernels on either side of a routine, with a workspace between them.
Executable CompileShiftedSort(int shift) {
  NetBuilder net("shifted_sort");
  const Variable x = net.CreateInput(kFloat32, {kRows, kColumns}, "x");
  const Variable y = net.Negative(net.Sort(net.Scale(x, -1.0, shift), 1, true));
  return CompileCached(net.Build(), {x}, {y}, HostTarget());
}

// The rows of x ascend, so the sort reverses them.
bool RunsRight(const Executable& executable, int shift) {
  static const Tensor x = Iota({kRows, kColumns});
  const Tensor y = executable.Run({x})[0];
  int64_t offset = 0;
  for (const float element : y.elements<float>()) {
    const int64_t column = offset % kColumns;
    if (element != static_cast<float>(offset - column + kColumns - 1 - column - shift))
      return false;
    ++offset;
  }
  return true;
}

bool CompilesAndRunsRight(int shift) { return RunsRight(CompileShiftedSort(shift), shift); }

// They are joined when the result is destroyed.
std::vector<std::jthread> StartThreads(const std::function<void(int thread)>& body) {
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) threads.emplace_back(body, thread);
  return threads;
}

class ConcurrencyTest : public testing::Test {
 protected:
  void SetUp() override { SetNumThreads(3); }
  void TearDown() override { SetNumThreads(threads_before_); }

 private:
  int threads_before_ = NumThreads();
};

TEST_F(ConcurrencyTest, ThreadsCompileTheSameAndDifferentPrograms) {
  StartThreads([](int thread) {
    for (const int shift : {1000, 1001 + thread, 1000 + (thread + 1) % kThreads}) {
      EXPECT_TRUE(CompilesAndRunsRight(shift)) << shift;
    }
  });
}

TEST_F(ConcurrencyTest, ThreadsShareOneExecutableWhileTheThreadCountChanges) {
  const Executable executable = CompileShiftedSort(0);
  StartThreads([&](int thread) {
    for (int call = 0; call < 4; ++call) {
      SetNumThreads(1 + (thread + call) % 4);
      EXPECT_TRUE(RunsRight(executable, 0));
    }
  });
}

TEST_F(ConcurrencyTest, ThreadsCompileOneProgramAndDropItsCode) {
  NetBuilder net("shared");
  const Variable x = net.CreateInput(kFloat32, {19}, "x");
  const Variable y = net.ReduceSum(net.Multiply(x, x));
  const Program program = net.Build();
  StartThreads([&](int) {
    for (int turn = 0; turn < 3; ++turn) {
      EXPECT_EQ(Compile(program, {y}).Run({Iota({19})})[0].At(0).ToDouble(), 18 * 19 * 37 / 6);
    }
  });
}

TEST_F(ConcurrencyTest, NoTwoThreadsGetOneBlockFromThePool) {
  StartThreads([](int thread) {
    const std::vector<char> pattern(kMinPooledBytes, static_cast<char>(thread));
    for (int turn = 0; turn < 100; ++turn) {
      const std::shared_ptr<void> block = Allocate(kMinPooledBytes << (turn % 7));
      std::memcpy(block.get(), pattern.data(), pattern.size());
      std::this_thread::yield();
      EXPECT_EQ(std::memcmp(block.get(), pattern.data(), pattern.size()), 0);
    }
  });
}

TEST_F(ConcurrencyTest, AChildForkedAmidCompilationsCompilesToo) {
  const Executable inherited = CompileShiftedSort(0);
  ASSERT_TRUE(RunsRight(inherited, 0));
  std::atomic<int> next_shift = 2000;
  std::atomic<bool> is_stopping = false;
  const std::vector<std::jthread> threads = StartThreads([&](int) {
    while (!is_stopping) EXPECT_TRUE(CompilesAndRunsRight(next_shift++));
  });
  std::vector<pid_t> children(3);
  for (pid_t& child : children) {
    for (const int seen = next_shift; next_shift == seen;) std::this_thread::yield();
    child = fork();
    if (child != 0) continue;
    alarm(300);  // Only so that a hang ends.
    _exit(RunsRight(inherited, 0) && CompilesAndRunsRight(-1) ? 0 : 1);
  }
  is_stopping = true;
  for (const pid_t child : children) {
    int status = -1;
    EXPECT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0);
  }
}

// The handler is registered first, so it runs after any that the first compilation registers.
TEST_F(ConcurrencyTest, CompilingWorksWhileTheProcessExits) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto compile_then_exit = [] {
    std::ignore = std::atexit([] { _exit(CompilesAndRunsRight(2) ? 42 : 1); });
    CompileShiftedSort(1);
    std::exit(0);
  };
  EXPECT_EXIT(compile_then_exit(), testing::ExitedWithCode(42), "");
}

TEST_F(ConcurrencyTest, EndingForkDelaysAwaitsOneAndAdmitsNoOther) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto end_amid_a_delay = [] {
    constexpr auto kPause = std::chrono::milliseconds(50);
    enum Stage { kNotStarted, kInFirst, kLeavingFirst, kInSecond };
    std::atomic<Stage> stage = kNotStarted;
    std::atomic<bool> has_ended = false;
    const std::jthread other([&] {
      {
        const ForkDelay first;
        stage = kInFirst;
        std::this_thread::sleep_for(kPause);
        stage = kLeavingFirst;
      }
      while (!has_ended) std::this_thread::yield();
      const ForkDelay second;
      stage = kInSecond;
    });
    while (stage == kNotStarted) std::this_thread::yield();
    EndForkDelays();
    const bool has_waited = stage == kLeavingFirst;
    has_ended = true;
    const ForkDelay own;
    std::this_thread::sleep_for(kPause);
    _exit(has_waited && stage == kLeavingFirst ? 42 : 1);
  };
  EXPECT_EXIT(end_amid_a_delay(), testing::ExitedWithCode(42), "");
}

}  // namespace
}  // namespace cinn::test
