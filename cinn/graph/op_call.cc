#include "cinn/graph/op_call.h"

#include <algorithm>

#include "cinn/graph/op_def.h"

namespace cinn {

std::string OpCall::ErrorPrefix(std::string_view argument) const {
  return Cat(def_->name, ": argument '", argument, "' ");
}

std::string OpCall::OperandName(int operand) const {
  const auto last = std::ranges::find(def_->operands, "") - def_->operands.begin() - 1;
  if (def_->is_variadic && operand >= last)
    return Cat(def_->operands[last], "[", operand - last, "]");
  return std::string(def_->operands.at(operand));
}

template <typename Kind>
const Kind& OpCall::Get(std::string_view key, std::string_view description) const {
  const auto found = attrs_->find(key);
  if (found == attrs_->end()) throw Error(key, "is missing");
  const Kind* value = std::get_if<Kind>(&found->second);
  if (value == nullptr)
    throw Error(key, "must be ", description, ", got ", ToString(found->second));
  return *value;
}

Scalar OpCall::Number(std::string_view key) const { return Get<Scalar>(key, "a number"); }

int64_t OpCall::Int(std::string_view key) const {
  const Scalar value = Get<Scalar>(key, "an integer");
  if (!IsInteger(value.dtype()) || (IsUnsigned(value.dtype()) && value.ToInt64() < 0)) {
    throw Error(key, "must be an int64, got ", value.dtype(), " ", value);
  }
  return value.ToInt64();
}

bool OpCall::Flag(std::string_view key) const {
  return Get<Scalar>(key, "true or false").ToDouble() != 0;
}

DType OpCall::DTypeAttr(std::string_view key) const { return Get<DType>(key, "a dtype"); }

const std::string& OpCall::Text(std::string_view key) const {
  return Get<std::string>(key, "a string");
}

const std::vector<int64_t>& OpCall::Ints(std::string_view key) const {
  return Get<std::vector<int64_t>>(key, "a list of integers");
}

const Tensor& OpCall::TensorAttr(std::string_view key) const {
  return Get<Tensor>(key, "a tensor");
}

const Shape& OpCall::ShapeAttr(std::string_view key) const {
  const Shape& shape = Ints(key);
  if (const std::string problem = ShapeProblem(shape); !problem.empty()) {
    throw Error(key, problem, ": ", ToString(shape));
  }
  return shape;
}

Axes OpCall::AxesOf(std::string_view key, const Shape& shape) const {
  const int64_t rank = std::ssize(shape);
  Axes axes = Ints(key);
  for (int64_t& axis : axes) {
    if (axis < -rank || axis >= rank) {
      throw Error(key, "holds axis ", axis, ", which is out of range for shape ", ToString(shape));
    }
    if (axis < 0) axis += rank;
  }
  return axes;
}

Axes OpCall::DistinctAxesOf(std::string_view key, const Shape& shape) const {
  Axes axes = AxesOf(key, shape);
  std::vector<bool> is_named(shape.size());
  for (const int64_t axis : axes) {
    if (is_named[axis]) {
      throw Error(key, "names axis ", axis, " of shape ", ToString(shape),
                  " twice: ", ToString(Ints(key)));
    }
    is_named[axis] = true;
  }
  return axes;
}

void OpCall::CheckSameDType(int operand, int model) const {
  if (Type(operand).dtype == Type(model).dtype) return;
  throw Error(OperandName(operand), "must have the dtype of '", OperandName(model), "', which is ",
              Type(model), ", got ", Type(operand), "; cast one of them first");
}

void OpCall::CheckSameShape(int operand, int model) const {
  if (Type(operand).shape == Type(model).shape) return;
  throw Error(OperandName(operand), "must have the shape of '", OperandName(model), "', which is ",
              Type(model), ", got ", Type(operand));
}

}  // namespace cinn
