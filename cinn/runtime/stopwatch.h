#pragma once

#include "cinn/runtime/stream.h"

namespace cinn {

// Times the work that is launched between Start and Stop, which are called where a Launcher is.
class Stopwatch {
 public:
  virtual ~Stopwatch() = default;

  virtual void Start(Stream stream) = 0;
  virtual void Stop(Stream stream) = 0;

  // From the last Start to the last Stop. Waits for the work.
  virtual double Seconds() const = 0;
};

}  // namespace cinn
