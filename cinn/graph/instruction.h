/// @file
/// One recorded op.
#pragma once

#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cinn/graph/attribute.h"
#include "cinn/graph/variable.h"

namespace cinn {

struct OpDef;

/// An op with its operands, attributes and results, which always agree with the op's type rule.
/// Copies are the same instruction.
class Instruction {
 public:
  // No moves, so that no Instruction is ever empty.
  Instruction(const Instruction&) = default;
  Instruction& operator=(const Instruction&) = default;

  /// The op's name, such as "elementwise_add".
  std::string_view op_type() const;
  const std::vector<Variable>& inputs() const;
  const std::vector<Variable>& outputs() const;
  const Attributes& attrs() const;

  /// The elements of a tensor are shared with executables, and must not be written.
  /// @throws InvalidArgument if there is no such attribute.
  const Attribute& GetAttr(std::string_view key) const;

  /// Sets an attribute. The op ignores keys that it does not know.
  /// @throws InvalidArgument if the op refuses the value, or if a result's type would change.
  void SetAttr(const std::string& key, Attribute value);

  /// For the compiler's use.
  const OpDef& def() const;

 private:
  friend class ProgramBuilder;
  struct State;

  Instruction(const OpDef& def, std::vector<Variable> inputs, Attributes attrs,
              std::vector<Variable> outputs);

  std::shared_ptr<State> state_;
};

/// Prints one line, such as "var_1: float32[2] = softmax(x, axes=[-1])".
std::ostream& operator<<(std::ostream& out, const Instruction& instruction);

}  // namespace cinn
