#include "cinn/frontend/computation.h"

#include <algorithm>
#include <cstddef>

#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/frontend/net_builder.h"
#include "cinn/frontend/passes.h"
#include "cinn/frontend/runner.h"

namespace cinn {
namespace {

std::byte* BytesOf(const Tensor& tensor) { return static_cast<std::byte*>(tensor.data()); }

Tensor Zeros(const TensorType& type) {
  Tensor tensor(type);
  std::fill_n(BytesOf(tensor), type.num_bytes(), std::byte{0});
  return tensor;
}

// Never empty, which would mean the default.
std::vector<std::string> PassNames(const CompileOptions& options) {
  std::vector<std::string> names;
  if (options.use_decomposer) names.emplace_back("Decomposer");
  names.insert(names.end(), options.passes.begin(), options.passes.end());
  if (!options.use_default_passes) {
    names.emplace_back("BuildNonFusedGroupsPass");
    return names;
  }
  for (const std::string& name : DefaultFusionPasses()) names.push_back(name);
  return names;
}

}  // namespace

Computation::Computation(const Target& target, const Program& program, const Variable& output,
                         const CompileOptions& options)
    : run_(CompileWithPasses(program, program.inputs(), {output}, target, PassNames(options))),
      output_(Zeros(output.type())) {
  tensors_.emplace(output.id(), output_);
  for (const Variable& input : program.inputs()) {
    if (!tensors_.emplace(input.id(), inputs_.emplace_back(Zeros(input.type()))).second) {
      throw InvalidArgument(
          Cat("Computation: two of its tensors are named '", input, "'; rename one of them"));
    }
  }
}

Computation Computation::Compile(const Target& target, const Program& program,
                                 const CompileOptions& options) {
  if (program.size() == 0) throw InvalidArgument("Computation: the program has no instruction");
  return {target, program, program.instructions().back().outputs().front(), options};
}

Computation Computation::BuildAndCompile(const Target& target, const NetBuilder& builder,
                                         const CompileOptions& options) {
  return Compile(target, builder.Build(), options);
}

std::vector<std::string> Computation::GetAllTensorNames() const {
  std::vector<std::string> names;
  names.reserve(tensors_.size());
  for (const auto& [name, tensor] : tensors_) names.push_back(name);
  return names;
}

Tensor Computation::GetTensor(const std::string& name) const {
  const auto found = tensors_.find(name);
  if (found != tensors_.end()) return found->second;
  throw InvalidArgument(Cat("get_tensor: the computation has no tensor '", name, "'; it has (",
                            Join(GetAllTensorNames()), ")"));
}

void Computation::Execute() const {
  const Tensor result = run_(inputs_).front();
  std::copy_n(BytesOf(result), result.type().num_bytes(), BytesOf(output_));
}

}  // namespace cinn
