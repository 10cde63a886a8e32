/// @file
/// The tensors that a program names.
#pragma once

#include <functional>
#include <iosfwd>
#include <memory>
#include <string>

#include "cinn/common/tensor_type.h"

namespace cinn {

class ProgramBuilder;

/// An input of a program, or a result of one of its instructions. Copies are the same variable.
/// The id is only a label: two variables with one id are still two variables.
class Variable {
 public:
  /// A variable that no builder knows yet, for `NetBuilder::CreateInput`. An empty `id` is replaced
  /// by a generated one.
  /// @throws InvalidArgument if the shape is invalid.
  explicit Variable(std::string id = "", TensorType type = {});

  // No moves, so that no Variable is ever empty.
  Variable(const Variable&) = default;
  Variable& operator=(const Variable&) = default;

  const std::string& id() const;
  const TensorType& type() const;
  DType dtype() const { return type().dtype; }
  const Shape& shape() const { return type().shape; }

  /// Changes the type of a variable that no builder knows yet.
  /// @throws InvalidArgument if the shape is invalid, or if a builder relies on another type.
  void set_type(TensorType type);

  /// True for copies of one variable.
  bool operator==(const Variable& other) const { return state_ == other.state_; }

 private:
  friend class ProgramBuilder;
  friend struct std::hash<Variable>;
  struct State;

  void FixType() const;

  std::shared_ptr<State> state_;
  std::weak_ptr<ProgramBuilder> builder_;  // Weak, because the builder holds its variables.
};

/// Prints the id.
std::ostream& operator<<(std::ostream& out, const Variable& variable);

/// Restarts the numbering of generated ids.
void ResetNameId();

}  // namespace cinn

template <>
struct std::hash<cinn::Variable> {
  size_t operator()(const cinn::Variable& variable) const noexcept {
    return std::hash<const void*>()(variable.state_.get());
  }
};
