// Whole pages of memory, between two regions that fault when touched.
#pragma once

#include <cstddef>

namespace cinn::emulator {

class GuardedPages {
 public:
  // Rounds `bytes` up to pages. Throws Failure if the host has no room.
  explicit GuardedPages(size_t bytes);
  ~GuardedPages();
  GuardedPages(const GuardedPages&) = delete;
  GuardedPages& operator=(const GuardedPages&) = delete;

  std::byte* begin() const { return begin_; }
  std::byte* end() const { return begin_ + bytes_; }

 private:
  size_t bytes_;
  std::byte* begin_;
};

}  // namespace cinn::emulator
