// Keeps a call's inputs alive until the device has read them. Their owner would otherwise reuse the
// memory on a stream that does not wait for ours.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "backends/cuda/event.h"

namespace cinn::cuda_backend {

// The context must be current. Methods may be called from several threads at once.
class QueuedCalls {
 public:
  struct Call {
    std::shared_ptr<const Event> done;
    std::vector<std::shared_ptr<void>> inputs;
    int64_t bytes = 0;  // The memory that cannot be reused before it is done.
  };

  void Add(Call call);

  // Lets go of the oldest calls that are done. If the host has run so far ahead that the rest tie
  // up much memory, it waits for some.
  void ReleaseFinished();

 private:
  bool IsTooFarAhead() const;

  std::mutex mutex_;
  std::deque<Call> calls_;  // The oldest first.
  int64_t bytes_ = 0;
};

}  // namespace cinn::cuda_backend
