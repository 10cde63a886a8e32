// A queue of work that runs as late as the driver's rules allow: only when the host waits for it,
// directly or through events. Work that was not ordered after its input then reads stale data.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <vector>

namespace cinn::emulator {

class Stream {
 public:
  // The point after all work that a stream had at some time.
  struct Mark {
    Stream* stream = nullptr;  // With none, the mark has always been reached.
    int64_t position = 0;

    bool IsReached() const { return stream == nullptr || stream->num_done_ >= position; }
    // Runs the work before the mark and all that it waits for, and no other.
    void Reach() const;
  };

  // A blocking stream is ordered with the device's legacy default stream.
  Stream(int device, bool is_blocking) : device_(device), is_blocking_(is_blocking) {}

  int device() const { return device_; }
  bool is_blocking() const { return is_blocking_; }
  Mark End() { return {this, num_done_ + static_cast<int64_t>(queue_.size())}; }

  // `work` must not throw. It runs after the stream's earlier work, and after `prerequisites`.
  void Enqueue(std::vector<Mark> prerequisites, std::function<void()> work);

 private:
  struct Item {
    std::vector<Mark> prerequisites;
    std::function<void()> work;
  };

  int device_;
  bool is_blocking_;
  std::deque<Item> queue_;
  int64_t num_done_ = 0;
};

}  // namespace cinn::emulator
