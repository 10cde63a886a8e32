// A processor with memory of its own, which works while the host goes on.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "cinn/runtime/stopwatch.h"
#include "cinn/runtime/stream.h"
#include "cinn/runtime/tensor.h"

namespace cinn {

struct ExecutionPlan;

// Lives as long as the process. Its methods may be called from several threads at once.
class Device {
 public:
  virtual ~Device() = default;

  virtual Target target() const = 0;

  // An uninitialised tensor on this device.
  virtual Tensor Allocate(const TensorType& type) = 0;

  // Returns when the copy is done. The tensors are of one size; one is on this device, and the
  // other here too or on the host.
  virtual void Copy(const Tensor& from, const Tensor& to) = 0;

  // Lets another library use a tensor that this device made. Later work on `stream` waits for its
  // elements, and its memory is not reused until all work queued before its release is done.
  // Without a stream, the library does its own waiting.
  virtual void Share(const Tensor& tensor, std::optional<Stream> stream) = 0;

  // Executable::Run, for inputs that it has checked.
  virtual std::vector<Tensor> Run(const ExecutionPlan& plan, const std::vector<Tensor>& inputs,
                                  Stream stream) = 0;

  virtual std::unique_ptr<Stopwatch> MakeStopwatch() = 0;

  Tensor CopyOf(const Tensor& tensor) {
    Tensor copy = Allocate(tensor.type());
    Copy(tensor, copy);
    return copy;
  }
};

// Lets a device recognise the memory that it allocated.
struct TensorInternals {
  static const std::shared_ptr<void>& Memory(const Tensor& tensor) { return tensor.data_; }
};

}  // namespace cinn
