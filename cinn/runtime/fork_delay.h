// Keeps fork() from copying work that is half done.
#pragma once

namespace cinn {

// fork() waits until no thread has one of these. The child then inherits no lock and no half-made
// static from a thread that it lacks, such as those inside LLVM. Any number of threads may have
// one, and they may nest, but a thread's first waits for a fork that has begun. So a thread that
// has one must not wait for another thread to make one.
class ForkDelay {
 public:
  ForkDelay();
  ForkDelay(const ForkDelay&) = delete;
  ForkDelay& operator=(const ForkDelay&) = delete;
  ~ForkDelay();
};

// For a process that is about to exit. Waits as a fork does, and stops for good each other thread
// that makes a ForkDelay later.
void EndForkDelays();

}  // namespace cinn
