/// @file
/// A compiled program.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cinn/runtime/stream.h"
#include "cinn/runtime/tensor.h"

namespace cinn {

struct ExecutionPlan;

/// Immutable, cheap to copy, and callable from many threads at once. Its machine code is freed with
/// the last copy.
class Executable {
 public:
  /// For the compiler's use: call `Compile` instead.
  Executable(std::shared_ptr<const ExecutionPlan> plan, std::vector<std::string> input_names);

  /// Runs the program. The inputs are read in place, and each result has memory of its own.
  ///
  /// On a GPU the work goes to `stream`, which the host ignores, and host inputs are copied in. If
  /// any input is on the GPU, the results stay there, and the call returns before they are written.
  /// Otherwise they are copied to the host.
  /// @throws InvalidArgument, naming the input, if a count, shape, dtype or device is wrong.
  std::vector<Tensor> Run(const std::vector<Tensor>& inputs, Stream stream = {}) const;

  Target target() const;

  const std::vector<std::string>& input_names() const { return input_names_; }
  const std::vector<TensorType>& input_types() const;
  const std::vector<TensorType>& output_types() const;

  /// The number of kernels that one call launches.
  int num_kernels() const;

  /// The bytes that one call needs for values passed between kernels.
  int64_t workspace_bytes() const;

 private:
  friend struct ExecutableInternals;

  std::shared_ptr<const ExecutionPlan> plan_;
  std::vector<std::string> input_names_;
};

}  // namespace cinn
