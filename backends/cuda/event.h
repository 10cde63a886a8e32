// A point in a stream's work. Unlike the stream, which is the caller's, cinn may keep it.
#pragma once

#include "backends/cuda/context.h"

namespace cinn::cuda_backend {

// Counts as reached until it is recorded. All but the destructor need the context to be current.
class Event {
 public:
  explicit Event(CUcontext context, unsigned flags = CU_EVENT_DISABLE_TIMING) : context_(context) {
    CINN_CUDA_CALL(cuEventCreate, &event_, flags);
  }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() {
    ReleaseInContext(context_, [&] { CINN_CUDA_CALL(cuEventDestroy_v2, event_); });
  }

  void Record(CUstream stream) const { CINN_CUDA_CALL(cuEventRecord, event_, stream); }

  // Makes later work on `stream` wait. The host does not.
  void Precede(CUstream stream) const { CINN_CUDA_CALL(cuStreamWaitEvent, stream, event_, 0); }

  void Wait() const { CINN_CUDA_CALL(cuEventSynchronize, event_); }

  bool IsReached() const {
    const CUresult result = GetDriver().cuEventQuery(event_);
    if (result == CUDA_ERROR_NOT_READY) return false;
    CheckStatus(result, "cuEventQuery");
    return true;
  }

  // Both must keep time, and have been recorded and reached.
  double SecondsSince(const Event& start) const {
    float milliseconds = 0;
    CINN_CUDA_CALL(cuEventElapsedTime, &milliseconds, start.event_, event_);
    return milliseconds / 1e3;
  }

 private:
  CUcontext context_;
  CUevent event_ = nullptr;
};

}  // namespace cinn::cuda_backend
