#include "cinn/runtime/call_state.h"

#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/runtime/execution_plan.h"

namespace cinn {

CallState::CallState(const ExecutionPlan& plan) : plan_(plan) {
  if (!plan.needs_random_key && plan.index_checks.empty()) return;
  words_.resize(kFirstCheckWord + plan.index_checks.size());
  if (plan.needs_random_key) words_[kRandomKeyWord] = static_cast<int64_t>(NextRandomKey());
}

void CallState::CheckIndices() const {
  for (size_t position = 0; position < plan_.index_checks.size(); ++position) {
    const int64_t index = words_[kFirstCheckWord + position];
    if (index == 0) continue;
    const IndexCheck& check = plan_.index_checks[position];
    throw IndexOutOfRange(Cat(check.op, ": argument '", check.argument, "' holds ", index,
                              index == INT64_MAX ? " or more" : "",
                              ", which is out of range for an axis of length ", check.extent));
  }
}

}  // namespace cinn
