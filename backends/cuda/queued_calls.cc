#include "backends/cuda/queued_calls.h"

namespace cinn::cuda_backend {
namespace {

// However large, this many calls may be queued, so that the device never waits for the host.
constexpr size_t kMinCalls = 3;
constexpr size_t kMaxCalls = 1024;
constexpr int64_t kMaxBytes = int64_t{1} << 30;

}  // namespace

void QueuedCalls::Add(Call call) {
  const std::scoped_lock lock(mutex_);
  bytes_ += call.bytes;
  calls_.push_back(std::move(call));
}

void QueuedCalls::ReleaseFinished() {
  while (true) {
    // Destroyed without the lock: releasing an input runs its owner's code, which may take the GIL.
    Call oldest;
    {
      const std::scoped_lock lock(mutex_);
      if (calls_.empty() || !(IsTooFarAhead() || calls_.front().done->IsReached())) return;
      oldest = std::move(calls_.front());
      calls_.pop_front();
      bytes_ -= oldest.bytes;
    }
    oldest.done->Wait();
  }
}

bool QueuedCalls::IsTooFarAhead() const {
  return calls_.size() > kMaxCalls || (calls_.size() > kMinCalls && bytes_ > kMaxBytes);
}

}  // namespace cinn::cuda_backend
