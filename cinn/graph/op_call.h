// The arguments of one use of an op, as its type rule and its decomposition read them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/graph/attribute.h"
#include "cinn/graph/variable.h"

namespace cinn {

struct OpDef;

// Refers to its arguments, and must not outlive them. Every getter and check throws
// InvalidArgument in the form of Error().
class OpCall {
 public:
  OpCall(const OpDef& def, std::span<const Variable> operands, const Attributes& attrs)
      : def_(&def), operands_(operands), attrs_(&attrs) {}

  const OpDef& def() const { return *def_; }
  int num_operands() const { return static_cast<int>(operands_.size()); }

  // As recorded: halves are not widened here.
  const TensorType& Type(int operand) const { return operands_[operand].type(); }
  // Such as "x" or "inputs[2]".
  std::string OperandName(int operand) const;

  const Attributes& attrs() const { return *attrs_; }
  bool Has(std::string_view key) const { return attrs_->contains(key); }
  Scalar Number(std::string_view key) const;
  int64_t Int(std::string_view key) const;
  bool Flag(std::string_view key) const;
  DType DTypeAttr(std::string_view key) const;
  const std::string& Text(std::string_view key) const;
  const std::vector<int64_t>& Ints(std::string_view key) const;
  const Tensor& TensorAttr(std::string_view key) const;
  // A list that is a valid shape.
  const Shape& ShapeAttr(std::string_view key) const;

  // A list of axes of `shape`, with the negative ones counted from the end.
  Axes AxesOf(std::string_view key, const Shape& shape) const;
  // The same, refusing an axis that is named twice.
  Axes DistinctAxesOf(std::string_view key, const Shape& shape) const;

  void CheckSameDType(int operand, int model) const;
  void CheckSameShape(int operand, int model) const;

  // "softmax: argument 'x' ", followed by the parts.
  template <typename... Parts>
  InvalidArgument Error(std::string_view argument, const Parts&... parts) const {
    return InvalidArgument(Cat(ErrorPrefix(argument), parts...));
  }

 private:
  std::string ErrorPrefix(std::string_view argument) const;

  template <typename Kind>
  const Kind& Get(std::string_view key, std::string_view description) const;

  const OpDef* def_;
  std::span<const Variable> operands_;
  const Attributes* attrs_;
};

}  // namespace cinn
