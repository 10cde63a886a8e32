#include "cinn/graph/instruction.h"

#include <algorithm>

#include "cinn/graph/op_def.h"

namespace cinn {

struct Instruction::State {
  const OpDef* def;
  std::vector<Variable> inputs;
  Attributes attrs;
  std::vector<Variable> outputs;
};

Instruction::Instruction(const OpDef& def, std::vector<Variable> inputs, Attributes attrs,
                         std::vector<Variable> outputs)
    : state_(std::make_shared<State>(
          State{&def, std::move(inputs), std::move(attrs), std::move(outputs)})) {}

const OpDef& Instruction::def() const { return *state_->def; }

std::string_view Instruction::op_type() const { return def().name; }

const std::vector<Variable>& Instruction::inputs() const { return state_->inputs; }

const std::vector<Variable>& Instruction::outputs() const { return state_->outputs; }

const Attributes& Instruction::attrs() const { return state_->attrs; }

const Attribute& Instruction::GetAttr(std::string_view key) const {
  const auto found = attrs().find(key);
  if (found != attrs().end()) return found->second;
  const std::string known = Join(attrs(), ", ", [](const auto& entry) { return entry.first; });
  throw InvalidArgument(Cat(op_type(), ": no attribute '", key, "'; it has [", known, "]"));
}

void Instruction::SetAttr(const std::string& key, Attribute value) {
  if (const auto* tensor = std::get_if<Tensor>(&value)) value = tensor->Clone();
  Attributes changed = attrs();
  changed.insert_or_assign(key, std::move(value));
  const OpCall call(def(), inputs(), changed);
  const Types types = InferTypes(call);
  if (!std::ranges::equal(types, outputs(), {}, {}, &Variable::type)) {
    throw call.Error(key, "would change the result from ",
                     Join(outputs(), ", ", std::mem_fn(&Variable::type)), " to ", Join(types),
                     "; record a new op instead");
  }
  state_->attrs = std::move(changed);
}

std::ostream& operator<<(std::ostream& out, const Instruction& instruction) {
  std::vector<std::string> arguments;
  for (const Variable& input : instruction.inputs()) arguments.push_back(input.id());
  for (const auto& [key, value] : instruction.attrs()) {
    arguments.push_back(key + "=" + ToString(value));
  }
  const auto declare = [](const Variable& output) { return Cat(output, ": ", output.type()); };
  return out << Join(instruction.outputs(), ", ", declare) << " = " << instruction.op_type() << "("
             << Join(arguments) << ")";
}

}  // namespace cinn
