#include "cinn/runtime/workspace.h"

#include <algorithm>
#include <map>
#include <set>

#include "cinn/common/arithmetic.h"
#include "cinn/common/error.h"
#include "cinn/runtime/memory_pool.h"

namespace cinn {
namespace {

// Far more than any machine has, and far enough from overflowing.
constexpr int64_t kMaxWorkspaceBytes = int64_t{1} << 60;

// Best fit, with neighbouring gaps joined.
class Arena {
 public:
  int64_t Take(int64_t bytes) {
    const auto fit = by_size_.lower_bound({bytes, 0});
    if (fit == by_size_.end()) {
      top_ += bytes;
      peak_ = std::max(peak_, top_);
      if (peak_ > kMaxWorkspaceBytes) throw OutOfMemory("intermediates need over 2^60 bytes");
      return top_ - bytes;
    }
    const auto [size, offset] = *fit;
    RemoveGap(offset);
    if (size > bytes) AddGap(offset + bytes, size - bytes);
    return offset;
  }

  void Release(int64_t offset, int64_t bytes) {
    if (by_offset_.contains(offset + bytes)) bytes += RemoveGap(offset + bytes);
    const auto after = by_offset_.lower_bound(offset);
    if (after != by_offset_.begin()) {
      const auto [start, size] = *std::prev(after);
      if (start + size == offset) {
        offset = start;
        bytes += RemoveGap(start);
      }
    }
    if (offset + bytes == top_) {
      top_ = offset;
    } else {
      AddGap(offset, bytes);
    }
  }

  int64_t peak() const { return peak_; }

 private:
  void AddGap(int64_t offset, int64_t bytes) {
    by_offset_[offset] = bytes;
    by_size_.insert({bytes, offset});
  }

  int64_t RemoveGap(int64_t offset) {
    const int64_t bytes = by_offset_.extract(offset).mapped();
    by_size_.erase({bytes, offset});
    return bytes;
  }

  std::map<int64_t, int64_t> by_offset_;
  std::set<std::pair<int64_t, int64_t>> by_size_;
  int64_t top_ = 0;
  int64_t peak_ = 0;
};

struct Event {
  int step;
  bool is_release;  // A step's results are placed before its operands are released.
  size_t value;

  auto operator<=>(const Event&) const = default;
};

}  // namespace

WorkspaceLayout PlanWorkspace(const std::vector<Lifetime>& lifetimes) {
  std::vector<Event> events;
  for (size_t value = 0; value < lifetimes.size(); ++value) {
    events.push_back({lifetimes[value].first_step, false, value});
    events.push_back({lifetimes[value].last_step, true, value});
  }
  std::ranges::sort(events);

  Arena arena;
  std::vector<int64_t> offsets(lifetimes.size());
  for (const Event& event : events) {
    const Lifetime& value = lifetimes[event.value];
    const int64_t bytes =
        RoundUp(value.bytes, kBufferAlignment) + (value.skew ? kAliasingBytes : 0);
    if (event.is_release) {
      arena.Release(offsets[event.value], bytes);
    } else {
      offsets[event.value] = arena.Take(bytes);
    }
  }
  for (size_t value = 0; value < lifetimes.size(); ++value) {
    if (const std::optional<int64_t> skew = lifetimes[value].skew) {
      offsets[value] += (kAliasingBytes + *skew - offsets[value] % kAliasingBytes) % kAliasingBytes;
    }
  }
  return {std::move(offsets), arena.peak()};
}

}  // namespace cinn
