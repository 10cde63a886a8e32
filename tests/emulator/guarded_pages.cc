#include "tests/emulator/guarded_pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include "cinn/common/arithmetic.h"
#include "tests/emulator/failure.h"

namespace cinn::emulator {
namespace {

// Wide, because an index that is one row too far skips a single page.
constexpr size_t kGuardBytes = size_t{1} << 20;

}  // namespace

GuardedPages::GuardedPages(size_t bytes) : bytes_(RoundUp(bytes, sysconf(_SC_PAGESIZE))) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  void* mapping = mmap(nullptr, bytes_ + 2 * kGuardBytes, PROT_NONE, flags, -1, 0);
  if (mapping == MAP_FAILED) throw Failure(Status::kOutOfMemory, "cannot map ", bytes, " bytes");
  begin_ = static_cast<std::byte*>(mapping) + kGuardBytes;
  if (mprotect(begin_, bytes_, PROT_READ | PROT_WRITE) != 0) {
    munmap(mapping, bytes_ + 2 * kGuardBytes);
    throw Failure(Status::kOutOfMemory, "the host cannot provide ", bytes, " bytes");
  }
}

GuardedPages::~GuardedPages() { munmap(begin_ - kGuardBytes, bytes_ + 2 * kGuardBytes); }

}  // namespace cinn::emulator
