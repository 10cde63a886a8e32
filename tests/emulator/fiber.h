// A function that runs on a stack of its own and can be suspended, as a GPU thread at a barrier is.
#pragma once

#include <cstddef>

#if !defined(__x86_64__)
#include <ucontext.h>
#endif

#include "tests/emulator/guarded_pages.h"

namespace cinn::emulator {

class Fiber {
 public:
  // Fibers with different numbers start their stacks in different cache sets.
  explicit Fiber(int number);

  // Forgets what the fiber was running. `body` must end by suspending, and never return.
  void Reset(void (*body)());
  // Runs the fiber until it suspends.
  void Resume();
  // Called on the fiber: makes Resume() return.
  void Suspend();

 private:
#if defined(__x86_64__)
  using Context = void*;  // The stack pointer. Everything else is saved on the stack.
#else
  using Context = ucontext_t;  // Portable, but each switch makes a system call.
#endif

  GuardedPages stack_;
  size_t stack_bytes_;
  Context own_{};
  Context resumer_{};
};

}  // namespace cinn::emulator
