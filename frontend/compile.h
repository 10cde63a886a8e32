/// @file
/// Turns a Program into machine code.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cinn/common/target.h"
#include "cinn/graph/program.h"
#include "cinn/runtime/executable.h"

namespace cinn {

/// Compiles the part of `program` that `outputs` need. The executable takes `inputs` and returns
/// `outputs`, in the order given. An output may be any variable of the program, and may repeat.
/// @throws InvalidArgument if a variable is not the program's, or a needed input is not listed.
/// @throws TargetUnavailable if the target cannot run here.
Executable Compile(const Program& program, const std::vector<Variable>& inputs,
                   const std::vector<Variable>& outputs, const Target& target = HostTarget());

/// As above, taking all of the program's inputs in the order of their creation.
Executable Compile(const Program& program, const std::vector<Variable>& outputs,
                   const Target& target = HostTarget());

/// As `Compile`, but reuses the machine code of a recent program that computes the same thing,
/// whatever its names.
Executable CompileCached(const Program& program, const std::vector<Variable>& inputs,
                         const std::vector<Variable>& outputs, const Target& target = HostTarget());

/// What `Compile` makes of the program at one stage: "primitives", "kernels", "schedule", "ir",
/// "llvm" or "asm". The text is for people, and its format may change.
/// @throws InvalidArgument for any other stage, and whatever `Compile` throws.
std::string Explain(const Program& program, const std::vector<Variable>& inputs,
                    const std::vector<Variable>& outputs, const Target& target,
                    std::string_view stage);

}  // namespace cinn
