// What the driver asks of a kind of processor, from fusion down to the loop-nest IR.
#pragma once

#include <string>

#include "cinn/fusion/closed_kernel.h"
#include "cinn/fusion/grouping.h"
#include "cinn/fusion/split.h"
#include "cinn/ir/ir.h"

namespace cinn {

class Scheduler {
 public:
  virtual ~Scheduler() = default;

  virtual int64_t max_tile_bytes() const = 0;
  // Whether it has a use for the term conditions of contractions, and for cutoffs.
  virtual bool skips_zero_terms() const { return false; }
  // Whether the values between convolutions are best kept in blocks of channels.
  virtual bool keeps_channels_in_blocks() const { return false; }
  // Whether depthwise filters, and the keys and values of long attention, are best copied first.
  virtual bool rearranges_factors() const { return false; }
  virtual fusion::Estimate Estimate(const fusion::ClosedKernel& kernel) const = 0;
  virtual std::optional<fusion::Split> ChooseSplit(const fusion::ClosedKernel& kernel) const = 0;
  // Whether the first stage, which is on demand, is quicker there than as a kernel of its own.
  virtual bool GainsOnDemand(const fusion::ClosedKernel& /*kernel*/) const { return false; }
  // How many of a constant factor's `columns` to pack side by side; 0 to leave it as it is.
  virtual int64_t PanelWidth(DType /*dtype*/, int64_t /*columns*/, bool /*has_taps*/) const {
    return 0;
  }
  virtual ir::Function Lower(const fusion::ClosedKernel& kernel) const = 0;

  // The schedule that Lower follows, as text.
  virtual std::string Describe(const fusion::ClosedKernel& kernel) const = 0;
};

inline ir::Function LowerAndVerify(const fusion::ClosedKernel& kernel, const Scheduler& scheduler) {
  ir::Function function = scheduler.Lower(kernel);
  ir::Verify(function);
  return function;
}

}  // namespace cinn
