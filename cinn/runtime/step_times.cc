#include "cinn/runtime/step_times.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "cinn/runtime/device.h"
#include "cinn/runtime/execution_plan.h"
#include "cinn/runtime/make_launcher.h"
#include "cinn/runtime/stopwatch.h"

namespace cinn {
namespace {

// Fixed, so that the random numbers of later calls still follow from the seed.
constexpr int kTimedCalls = 5;

class HostStopwatch final : public Stopwatch {
 public:
  void Start(Stream /*stream*/) override { start_ = Clock::now(); }
  void Stop(Stream /*stream*/) override { elapsed_ = Clock::now() - start_; }
  double Seconds() const override { return elapsed_.count(); }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_;
  std::chrono::duration<double> elapsed_{};
};

std::shared_ptr<const Launcher> Timed(std::shared_ptr<const Launcher> launcher, Stopwatch& watch) {
  return MakeLauncher([inner = std::move(launcher), &watch](void* const* arguments, Stream stream) {
    watch.Start(stream);
    inner->Launch(arguments, stream);
    watch.Stop(stream);
  });
}

}  // namespace

std::vector<double> TimeSteps(const Executable& executable, const std::vector<Tensor>& inputs,
                              Stream stream) {
  const auto plan = std::make_shared<ExecutionPlan>(ExecutableInternals::Plan(executable));
  const size_t count = plan->steps.size();
  std::vector<std::unique_ptr<Stopwatch>> watches(count);
  for (size_t step = 0; step < count; ++step) {
    watches[step] =
        plan->device != nullptr ? plan->device->MakeStopwatch() : std::make_unique<HostStopwatch>();
    plan->steps[step].launcher = Timed(plan->steps[step].launcher, *watches[step]);
  }
  const Executable timed(plan, executable.input_names());

  timed.Run(inputs, stream);
  std::vector<std::array<double, kTimedCalls>> samples(count);
  for (int call = 0; call < kTimedCalls; ++call) {
    timed.Run(inputs, stream);
    for (size_t step = 0; step < count; ++step) samples[step][call] = watches[step]->Seconds();
  }
  std::vector<double> medians(count);
  for (size_t step = 0; step < count; ++step) {
    std::ranges::sort(samples[step]);
    medians[step] = samples[step][kTimedCalls / 2];
  }
  return medians;
}

}  // namespace cinn
