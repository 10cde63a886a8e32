// A launcher whose work is written in C++.
#pragma once

#include <memory>
#include <utility>

#include "cinn/runtime/execution_plan.h"

namespace cinn {

// Calls `body(void* const* arguments, Stream stream)`, possibly from several threads at once.
template <typename Body>
std::shared_ptr<const Launcher> MakeLauncher(Body body) {
  class BodyLauncher final : public Launcher {
   public:
    explicit BodyLauncher(Body body) : body_(std::move(body)) {}
    void Launch(void* const* arguments, Stream stream) const override { body_(arguments, stream); }

   private:
    Body body_;
  };
  return std::make_shared<const BodyLauncher>(std::move(body));
}

}  // namespace cinn
