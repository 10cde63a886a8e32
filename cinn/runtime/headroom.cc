#include "cinn/runtime/headroom.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <exception>
#include <utility>

#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/runtime/memory_pool.h"

namespace cinn {
namespace {

// glibc grows the heap of any thread but the first by mapping this much, and keeping an aligned
// half. Where that fails, each allocation takes whole pages.
constexpr int64_t kThreadHeapBytes = int64_t{128} << 20;

// Small enough that glibc takes it from the heap.
constexpr int64_t kHeapPieceBytes = int64_t{64} << 10;

std::atomic<int64_t> claimed_bytes = 0;

bool IsMainThread() { return gettid() == getpid(); }

int64_t WithThreadHeap(int64_t bytes) { return bytes + (IsMainThread() ? 0 : kThreadHeapBytes); }

// Also finds memory that was freed, and that the heap has kept.
bool CanTakeFromHeap(int64_t bytes) {
  struct Piece {
    Piece* volatile previous;  // Volatile, or the compiler could drop the allocations.
  };
  Piece* last = nullptr;
  for (; bytes > 0; bytes -= kHeapPieceBytes) {
    auto* piece = static_cast<Piece*>(std::malloc(kHeapPieceBytes));
    if (piece == nullptr) break;
    piece->previous = std::exchange(last, piece);
  }
  while (last != nullptr) std::free(std::exchange(last, last->previous));
  return bytes <= 0;
}

bool HasRoom(int64_t bytes) {
  AllocateThreadLocals();
  if (CanMap(bytes)) return true;
  ReleaseIdlePoolBlocks();
  return IsMainThread() ? CanTakeFromHeap(bytes) : CanMap(bytes);
}

OutOfMemory Shortage(int64_t bytes, std::string_view task) {
  return OutOfMemory(Cat("out of memory: ", task, " may need ", bytes, " bytes"));
}

}  // namespace

// The pages are never touched, but count against ulimit and against strict overcommit.
bool CanMap(int64_t bytes) {
  void* mapping = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return mapping != MAP_FAILED && munmap(mapping, bytes) == 0;
}

void AllocateThreadLocals() {
  // One variable of this library and one of libstdc++, since each library's come as one block.
  [[maybe_unused]] thread_local volatile bool is_handling_exception = false;
  is_handling_exception = std::current_exception() != nullptr;
}

void RequireHeadroom(int64_t bytes, std::string_view task) {
  bytes = WithThreadHeap(bytes);
  if (!HasRoom(bytes)) throw Shortage(bytes, task);
}

HeadroomClaim::HeadroomClaim(int64_t bytes, std::string_view task) : bytes_(WithThreadHeap(bytes)) {
  const int64_t all_claims = claimed_bytes += bytes_;
  if (HasRoom(all_claims)) return;
  claimed_bytes -= bytes_;
  throw Shortage(bytes_, task);
}

HeadroomClaim::~HeadroomClaim() { claimed_bytes -= bytes_; }

}  // namespace cinn
