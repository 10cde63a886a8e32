/// @file
/// CINN's named passes. `Compile` needs none of them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cinn/common/target.h"
#include "cinn/graph/program.h"

namespace cinn {

/// Rewrites `program` by the named passes, or by the default ones if there are none, and returns
/// its number of kernel groups: one for each instruction, unless a fusion pass is among them.
///
/// The inputs and the `fetched` variables stay, with their values. If `fetched` is empty, it stands
/// for every result that no instruction reads. The program's outputs stay too, unless they are the
/// default ones and some variables are `fetched`, which then take their place. Nothing is compiled,
/// and no GPU is needed.
/// @throws InvalidArgument for an unknown name, or a variable that is not the program's. The
/// program is then unchanged.
int64_t ApplyPasses(Program& program, const std::vector<Variable>& fetched, const Target& target,
                    const std::vector<std::string>& passes = {});

/// The default passes that rewrite a program, in order.
std::vector<std::string> DefaultProgramPasses();
/// The default passes that follow those.
std::vector<std::string> DefaultGraphPasses();
/// The passes that turn fusion on.
std::vector<std::string> DefaultFusionPasses();

}  // namespace cinn
