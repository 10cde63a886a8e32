#include "tests/emulator/grid.h"

#include <algorithm>
#include <array>
#include <memory>
#include <string>

#include "tests/emulator/failure.h"
#include "tests/emulator/fiber.h"

namespace cinn::emulator {
namespace {

constexpr unsigned kAllLanes = 0xffffffff;

// Where a thread has stopped.
struct Stop {
  enum Kind { kStart, kShuffle, kBarrier, kEnd };
  Kind kind = kStart;
  int line = 0;

  bool operator==(const Stop&) const = default;
};

std::string Describe(const Stop& stop) {
  if (stop.kind == Stop::kEnd) return "has ended";
  const char* name = stop.kind == Stop::kBarrier ? "barrier" : "shuffle";
  return Cat("waits at the ", name, " in line ", stop.line);
}

struct Thread {
  Fiber* fiber = nullptr;  // None for a thread that is not expected to wait.
  Stop stop;
  // The operands and the result of a shuffle.
  unsigned mask = 0;
  int source_lane = 0;
  unsigned long long sent = 0;
  unsigned long long received = 0;
};

Fiber& FiberOf(unsigned thread) {
  static auto& fibers = *new std::array<std::unique_ptr<Fiber>, kMaxBlockSize>;
  if (!fibers[thread]) fibers[thread] = std::make_unique<Fiber>(thread);
  return *fibers[thread];
}

class GridRunner {
 public:
  GridRunner(const Grid& grid, bool reversed) : grid_(grid), reversed_(reversed) {
    running_ = this;
  }
  ~GridRunner() { running_ = nullptr; }

  void Run() {
    ModuleState& module = *grid_.module;
    module.grid_size = {grid_.num_blocks, 1, 1};
    module.block_size = {grid_.block_size, 1, 1};
    module.barrier = Barrier;
    module.shuffle = Shuffle;
    for (unsigned turn = 0; turn < grid_.num_blocks; ++turn) {
      module.block_index = {InOrder(turn, grid_.num_blocks), 0, 0};
      RunBlock();
    }
  }

 private:
  unsigned InOrder(unsigned turn, unsigned count) const {
    return reversed_ ? count - 1 - turn : turn;
  }

  void RunBlock() {
    PoisonSharedMemory();
    std::fill_n(threads_.begin(), grid_.block_size, Thread{});
    const unsigned num_warps = (grid_.block_size + kWarpSize - 1) / kWarpSize;
    do {
      for (unsigned turn = 0; turn < num_warps; ++turn) {
        const unsigned first = InOrder(turn, num_warps) * kWarpSize;
        RunWarp(first, std::min(kWarpSize, grid_.block_size - first));
      }
      for (unsigned warp = 1; warp < num_warps; ++warp) CheckSameStop(0, warp * kWarpSize);
    } while (threads_[0].stop.kind == Stop::kBarrier);
  }

  void PoisonSharedMemory() const {
    // Not memset, which the sanitizer would stop at its red zones between the arrays.
    for (volatile char* byte = grid_.module->shared_begin; byte < grid_.module->shared_end;
         ++byte) {
      *byte = static_cast<char>(0xff);
    }
  }

  // Runs the warp up to the next barrier, or to its end.
  void RunWarp(unsigned first, unsigned num_lanes) {
    const unsigned leader = first + InOrder(0, num_lanes);
    while (true) {
      Advance(leader, /*may_wait=*/true);
      const Stop::Kind kind = threads_[leader].stop.kind;
      for (unsigned turn = 1; turn < num_lanes; ++turn) {
        const unsigned follower = first + InOrder(turn, num_lanes);
        Advance(follower, /*may_wait=*/kind != Stop::kEnd);
        CheckSameStop(leader, follower);
      }
      if (kind != Stop::kShuffle) return;
      Exchange(first, num_lanes);
    }
  }

  // Runs the thread to its next stop. If it has no reason to wait, it needs no fiber.
  void Advance(unsigned index, bool may_wait) {
    current_ = &threads_[index];
    grid_.module->thread_index = {index, 0, 0};
    if (current_->stop.kind == Stop::kStart && may_wait) {
      current_->fiber = &FiberOf(index);
      current_->fiber->Reset(FiberBody);
    }
    if (current_->fiber != nullptr) {
      current_->fiber->Resume();
    } else {
      grid_.entry(grid_.arguments);
      if (current_->stop.kind == Stop::kStart) current_->stop = {Stop::kEnd};
    }
  }

  void CheckSameStop(unsigned one, unsigned other) const {
    if (threads_[one].stop == threads_[other].stop) return;
    throw Failure(Status::kLaunchFailed, "threads diverge in block ", grid_.module->block_index.x,
                  ": thread ", one, " ", Describe(threads_[one].stop), ", but thread ", other, " ",
                  Describe(threads_[other].stop));
  }

  void Exchange(unsigned first, unsigned num_lanes) {
    for (unsigned lane = 0; lane < num_lanes; ++lane) {
      Thread& thread = threads_[first + lane];
      if (thread.mask != kAllLanes || num_lanes != kWarpSize) {
        throw Failure(Status::kLaunchFailed, "the shuffle in line ", thread.stop.line,
                      " must be made by all 32 threads of a warp");
      }
      const unsigned source = static_cast<unsigned>(thread.source_lane) % kWarpSize;
      thread.received = threads_[first + source].sent;
    }
  }

  // The rest runs on the current thread's stack.

  static void FiberBody() {
    running_->grid_.entry(running_->grid_.arguments);
    WaitAt({Stop::kEnd});
  }

  static void Barrier(int line) { WaitAt({Stop::kBarrier, line}); }

  static unsigned long long Shuffle(unsigned mask, unsigned long long bits, int source_lane,
                                    int line) {
    Thread& thread = *running_->current_;
    thread.mask = mask;
    thread.source_lane = source_lane;
    thread.sent = bits;
    WaitAt({Stop::kShuffle, line});
    return thread.received;
  }

  // A thread with no fiber cannot wait, so it runs on and is then reported as divergent.
  static void WaitAt(Stop stop) {
    Thread& thread = *running_->current_;
    thread.stop = stop;
    if (thread.fiber != nullptr) thread.fiber->Suspend();
  }

  static inline GridRunner* running_ = nullptr;

  const Grid& grid_;
  const bool reversed_;
  std::array<Thread, kMaxBlockSize> threads_;
  Thread* current_ = nullptr;
};

}  // namespace

void RunGrid(const Grid& grid, bool reversed) { GridRunner(grid, reversed).Run(); }

}  // namespace cinn::emulator
