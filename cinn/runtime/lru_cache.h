// A bounded map from text that drops the least recently used entries. Safe for threads and fork.
#pragma once

#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "cinn/runtime/fork_safe_mutex.h"

namespace cinn {

template <typename Value>
class LruCache {
 public:
  // The newest entry stays even if it alone exceeds `max_bytes`.
  LruCache(size_t max_entries, size_t max_bytes)
      : max_entries_(max_entries), max_bytes_(max_bytes) {}

  // Null if the key is absent.
  std::shared_ptr<const Value> Find(std::string_view key) {
    const std::scoped_lock lock(ForkSafeMutex<LruCache>());
    const auto found = positions_.find(key);
    if (found == positions_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->value;
  }

  // The entry counts as `bytes` towards the bound.
  void Add(std::string key, std::shared_ptr<const Value> value, size_t bytes) {
    // Destroyed after the lock is released, because freeing a value may take other locks.
    std::list<Entry> evicted;
    const std::scoped_lock lock(ForkSafeMutex<LruCache>());
    if (positions_.contains(key)) return;
    bytes_ += bytes;
    entries_.push_front({std::move(key), std::move(value), bytes});
    positions_[entries_.front().key] = entries_.begin();
    while (entries_.size() > max_entries_ || (entries_.size() > 1 && bytes_ > max_bytes_)) {
      bytes_ -= entries_.back().bytes;
      positions_.erase(entries_.back().key);
      evicted.splice(evicted.end(), entries_, std::prev(entries_.end()));
    }
  }

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<const Value> value;
    size_t bytes;
  };

  size_t max_entries_;
  size_t max_bytes_;
  std::list<Entry> entries_;  // The most recently used first.
  std::unordered_map<std::string_view, typename std::list<Entry>::iterator> positions_;
  size_t bytes_ = 0;
};

}  // namespace cinn
