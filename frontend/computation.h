/// @file
/// CINN's way to compile once and run many times. New code can use `Compile` instead.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "cinn/common/target.h"
#include "cinn/graph/program.h"
#include "cinn/runtime/tensor.h"

namespace cinn {

class NetBuilder;

/// How to compile a Computation.
struct CompileOptions {
  /// Runs the pass "Decomposer" first.
  bool use_decomposer = false;
  /// Accepted, with no effect.
  bool do_prerun = true;
  /// Fuses as `Compile` does. Otherwise instructions run one by one, unless `passes` fuse them.
  bool use_default_passes = true;
  /// More passes, by name.
  std::vector<std::string> passes;
};

/// A compiled program that owns its tensors: one for each input, and one for the output, which is
/// the first result of the last instruction. Copies share them. Use one from one thread at a time.
class Computation {
 public:
  /// @throws InvalidArgument if there is no instruction, or a pass is unknown.
  /// @throws TargetUnavailable if the target cannot run here.
  static Computation Compile(const Target& target, const Program& program,
                             const CompileOptions& options = {});
  /// As `Compile`, for what `builder` has recorded so far.
  static Computation BuildAndCompile(const Target& target, const NetBuilder& builder,
                                     const CompileOptions& options = {});

  /// The ids of the inputs and the output, sorted.
  std::vector<std::string> GetAllTensorNames() const;

  /// The tensor that `Execute` reads or writes. It is in the host's memory on every target, and
  /// starts as zeros.
  /// @throws InvalidArgument if there is no such tensor.
  Tensor GetTensor(const std::string& name) const;

  /// Computes the output from the inputs as they are now, and returns when it is written.
  void Execute() const;

 private:
  Computation(const Target& target, const Program& program, const Variable& output,
              const CompileOptions& options);

  std::function<std::vector<Tensor>(const std::vector<Tensor>&)> run_;
  std::vector<Tensor> inputs_;
  Tensor output_;
  std::map<std::string, Tensor> tensors_;
};

}  // namespace cinn
