#include "tests/emulator/stream.h"

#include <utility>

namespace cinn::emulator {
namespace {

// As on a device, a caller that is too far ahead has to wait.
constexpr size_t kMaxQueueLength = 1024;

}  // namespace

void Stream::Mark::Reach() const {
  while (!IsReached()) {
    // Prerequisites were queued before the item, so they cannot lead back to it.
    const Item item = std::move(stream->queue_.front());
    stream->queue_.pop_front();
    for (const Mark& prerequisite : item.prerequisites) prerequisite.Reach();
    item.work();
    ++stream->num_done_;
  }
}

void Stream::Enqueue(std::vector<Mark> prerequisites, std::function<void()> work) {
  queue_.push_back({std::move(prerequisites), std::move(work)});
  if (queue_.size() > kMaxQueueLength) Mark{this, num_done_ + 1}.Reach();
}

}  // namespace cinn::emulator
