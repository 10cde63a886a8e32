#include "cinn/runtime/executable.h"

#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/runtime/device.h"
#include "cinn/runtime/execution_plan.h"
#include "cinn/runtime/memory_pool.h"

namespace cinn {

Executable::Executable(std::shared_ptr<const ExecutionPlan> plan,
                       std::vector<std::string> input_names)
    : plan_(std::move(plan)), input_names_(std::move(input_names)) {}

std::vector<Tensor> Executable::Run(const std::vector<Tensor>& inputs, Stream stream) const {
  if (inputs.size() != input_names_.size()) {
    throw InvalidArgument(Cat("expected ", input_names_.size(), " inputs (", Join(input_names_),
                              "), got ", inputs.size()));
  }
  std::vector<const void*> input_data;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].type() != plan_->inputs[i]) {
      throw InvalidArgument(Cat("input '", input_names_[i], "' must be ", plan_->inputs[i],
                                ", got ", inputs[i].type()));
    }
    if (inputs[i].data() == nullptr && inputs[i].type().num_elements() > 0) {
      throw InvalidArgument(Cat("input '", input_names_[i], "' has a null data pointer"));
    }
    if (inputs[i].target().is_cuda() && inputs[i].target() != target()) {
      throw InvalidArgument(Cat("input '", input_names_[i], "' is on ",
                                ToString(inputs[i].target()), ", but the program was compiled for ",
                                ToString(target())));
    }
    input_data.push_back(inputs[i].data());
  }
  if (plan_->device != nullptr) return plan_->device->Run(*plan_, inputs, stream);

  std::vector<Tensor> outputs;
  std::vector<void*> output_data;
  for (size_t i = 0; i < plan_->outputs.size(); ++i) {
    const TensorType& type = plan_->outputs[i];
    outputs.emplace_back(type, Allocate(type.num_bytes(), plan_->output_skews[i]));
    output_data.push_back(outputs.back().data());
  }
  plan_->Run(input_data.data(), output_data.data());
  return outputs;
}

Target Executable::target() const {
  return plan_->device != nullptr ? plan_->device->target() : HostTarget();
}

const std::vector<TensorType>& Executable::input_types() const { return plan_->inputs; }

const std::vector<TensorType>& Executable::output_types() const { return plan_->outputs; }

int Executable::num_kernels() const { return static_cast<int>(plan_->steps.size()); }

int64_t Executable::workspace_bytes() const { return plan_->workspace_bytes; }

}  // namespace cinn
