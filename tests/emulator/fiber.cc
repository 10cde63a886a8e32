#include "tests/emulator/fiber.h"

namespace cinn::emulator {
namespace {

// A GPU thread has at most 512 KiB of local memory. Untouched pages cost nothing.
constexpr size_t kStackBytes = size_t{1} << 20;
constexpr size_t kStaggerBytes = 448;
constexpr int kStaggerSteps = 64;

}  // namespace

Fiber::Fiber(int number)
    : stack_(kStackBytes), stack_bytes_(kStackBytes - number % kStaggerSteps * kStaggerBytes) {}

#if defined(__x86_64__)

// Saves the registers that a callee must preserve, and continues on another stack.
extern "C" void CinnSwitchStacks(void** save_to, void* continue_at);
constexpr int kSavedRegisters = 6;
asm(R"(
  .pushsection .text
  .globl CinnSwitchStacks
  .hidden CinnSwitchStacks
  .type CinnSwitchStacks, @function
CinnSwitchStacks:
  pushq %rbp
  pushq %rbx
  pushq %r12
  pushq %r13
  pushq %r14
  pushq %r15
  movq %rsp, (%rdi)
  movq %rsi, %rsp
  popq %r15
  popq %r14
  popq %r13
  popq %r12
  popq %rbx
  popq %rbp
  popq %rax
  jmp *%rax  # A ret would be mispredicted every time.
  .popsection
)");

void Fiber::Reset(void (*body)()) {
  void** top = reinterpret_cast<void**>(stack_.begin() + stack_bytes_);
  *--top = nullptr;  // Where `body` would return to, which ends a backtrace.
  *--top = reinterpret_cast<void*>(body);
  own_ = static_cast<void*>(top - kSavedRegisters);
}

void Fiber::Resume() { CinnSwitchStacks(&resumer_, own_); }

void Fiber::Suspend() { CinnSwitchStacks(&own_, resumer_); }

#else

void Fiber::Reset(void (*body)()) {
  getcontext(&own_);
  own_.uc_stack.ss_sp = stack_.begin();
  own_.uc_stack.ss_size = stack_bytes_;
  makecontext(&own_, body, 0);
}

void Fiber::Resume() { swapcontext(&resumer_, &own_); }

void Fiber::Suspend() { swapcontext(&own_, &resumer_); }

#endif

}  // namespace cinn::emulator
