#include "cinn/runtime/guard_pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "cinn/common/arithmetic.h"
#include "cinn/common/check.h"
#include "cinn/runtime/execution_plan.h"
#include "cinn/runtime/memory_pool.h"

namespace cinn {
namespace {

// An access that is a long row too far would step over a single page.
constexpr int64_t kGuardBytes = int64_t{4} << 20;

constexpr unsigned char kUnwritten = 0xff;

enum class GuardSetting : uint8_t { kUnread, kOff, kOn };
enum class GuardedSide : uint8_t { kStart, kEnd };

std::atomic<GuardSetting> guard_setting = GuardSetting::kUnread;

// Not per thread, since a routine's workers allocate too. Calls that overlap may mix the sides.
std::atomic<GuardedSide> guarded_side = GuardedSide::kEnd;

GuardSetting GuardSettingInEnvironment() {
  const char* setting = std::getenv("CINN_GUARD_PAGES");  // NOLINT(concurrency-mt-unsafe)
  const std::string_view text = setting == nullptr ? "" : setting;
  if (text.empty() || text == "0") return GuardSetting::kOff;
  if (text == "1") return GuardSetting::kOn;
  throw InvalidArgument(Cat("CINN_GUARD_PAGES must be 0 or 1, got '", text, "'"));
}

// Whole pages, with a guard before and after them.
class GuardedPages {
 public:
  explicit GuardedPages(int64_t bytes) : bytes_(RoundUp(bytes, sysconf(_SC_PAGESIZE))) {
    void* mapping =
        mmap(nullptr, bytes_ + 2 * kGuardBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping != MAP_FAILED) {
      start_ = static_cast<unsigned char*>(mapping) + kGuardBytes;
      if (mprotect(start_, bytes_, PROT_READ | PROT_WRITE) == 0) return;
      Unmap();
    }
    throw OutOfMemory(Cat("out of memory: cannot allocate ", bytes, " bytes"));
  }

  GuardedPages(const GuardedPages&) = delete;
  GuardedPages& operator=(const GuardedPages&) = delete;
  ~GuardedPages() { Unmap(); }

  unsigned char* Place(int64_t bytes, GuardedSide side) const {
    return side == GuardedSide::kStart ? start_ : start_ + bytes_ - bytes;
  }

 private:
  void Unmap() { munmap(start_ - kGuardBytes, bytes_ + 2 * kGuardBytes); }

  int64_t bytes_;
  unsigned char* start_ = nullptr;
};

bool IsReadOnly(const Location& location) {
  return location.space == Location::Space::kInput || location.space == Location::Space::kConstant;
}

// Stands in for one argument of a step.
class GuardedCopy {
 public:
  GuardedCopy(const Location& location, void* original)
      : original_(static_cast<unsigned char*>(original), location.bytes),
        is_read_only_(IsReadOnly(location)),
        // Streaming stores rely on the alignment that a large result has.
        padded_bytes_(is_read_only_ || location.bytes < kMinPooledBytes
                          ? location.bytes
                          : RoundUp(location.bytes, kBufferAlignment)),
        pages_(std::make_unique<GuardedPages>(padded_bytes_)) {}

  void* Refresh(GuardedSide side) {
    copy_ = {pages_->Place(padded_bytes_, side), static_cast<size_t>(padded_bytes_)};
    std::ranges::copy(original_, copy_.begin());
    std::ranges::fill(padding(), kUnwritten);
    return copy_.data();
  }

  void CheckWrites(size_t argument) const {
    Check(std::ranges::count(padding(), kUnwritten) == padding().size(),
          "a kernel wrote past the end of its argument ", argument);
    Check(!is_read_only_ || original_.empty() ||
              std::memcmp(original_.data(), copy_.data(), original_.size()) == 0,
          "a kernel changed its read-only argument ", argument);
  }

  void WriteBack() const {
    if (!is_read_only_) std::ranges::copy(copy_.first(original_.size()), original_.begin());
  }

 private:
  std::span<unsigned char> padding() const { return copy_.subspan(original_.size()); }

  std::span<unsigned char> original_;
  bool is_read_only_;
  int64_t padded_bytes_;
  std::unique_ptr<GuardedPages> pages_;
  std::span<unsigned char> copy_;
};

// Copies would hide an overlap.
void CheckResultsAreApart(const Step& step, void* const* arguments) {
  std::vector<std::pair<intptr_t, int64_t>> ranges;
  for (size_t i = 0; i < step.arguments.size(); ++i) {
    const Location& location = step.arguments[i];
    if (IsReadOnly(location) || location.bytes == 0) continue;
    ranges.emplace_back(reinterpret_cast<intptr_t>(arguments[i]), location.bytes);
  }
  std::ranges::sort(ranges);
  intptr_t end = 0;
  for (const auto& [start, bytes] : ranges) {
    Check(start >= end, "two arguments of a kernel overlap");
    end = start + bytes;
  }
}

}  // namespace

bool HasGuardPages() {
  GuardSetting setting = guard_setting.load(std::memory_order_relaxed);
  if (setting == GuardSetting::kUnread) [[unlikely]] {
    guard_setting.compare_exchange_strong(setting, GuardSettingInEnvironment());
    setting = guard_setting;
  }
  return setting == GuardSetting::kOn;
}

void SetGuardPages(bool is_on) { guard_setting = is_on ? GuardSetting::kOn : GuardSetting::kOff; }

std::shared_ptr<void> AllocateGuarded(int64_t bytes) {
  const int64_t size = RoundUp(bytes, kBufferAlignment);
  const auto pages = std::make_shared<GuardedPages>(size);
  return {pages, std::memset(pages->Place(size, guarded_side), kUnwritten, size)};
}

void LaunchGuarded(const Step& step, void* const* arguments) {
  CheckResultsAreApart(step, arguments);
  const size_t count = step.arguments.size();
  std::vector<GuardedCopy> copies;
  copies.reserve(count);
  for (size_t i = 0; i < count; ++i) copies.emplace_back(step.arguments[i], arguments[i]);

  std::vector<void*> addresses(count);
  for (const GuardedSide side : {GuardedSide::kStart, GuardedSide::kEnd}) {
    guarded_side = side;
    for (size_t i = 0; i < count; ++i) addresses[i] = copies[i].Refresh(side);
    step.launcher->Launch(addresses.data(), Stream());
    for (size_t i = 0; i < count; ++i) copies[i].CheckWrites(i);
  }
  for (const GuardedCopy& copy : copies) copy.WriteBack();
}

}  // namespace cinn
