#include "cinn/graph/variable.h"

#include <atomic>

#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/graph/names.h"

namespace cinn {
namespace {

std::atomic<int64_t> next_generated_id = 0;

}  // namespace

struct Variable::State {
  std::string id;
  TensorType type;
  std::atomic<bool> is_type_fixed = false;
};

Variable::Variable(std::string id, TensorType type) : state_(std::make_shared<State>()) {
  CheckNameLength("Variable", "id", id);
  state_->id = id.empty() ? "var_" + std::to_string(next_generated_id++) : std::move(id);
  set_type(std::move(type));
}

const std::string& Variable::id() const { return state_->id; }

const TensorType& Variable::type() const { return state_->type; }

void Variable::set_type(TensorType type) {
  if (type == state_->type) return;
  if (const std::string problem = ShapeProblem(type.shape); !problem.empty()) {
    throw InvalidArgument(
        Cat("variable '", id(), "': argument 'shape' ", problem, ": ", ToString(type.shape)));
  }
  if (state_->is_type_fixed) {
    throw InvalidArgument(Cat("variable '", id(), "' is already recorded as ", state_->type,
                              " and cannot become ", type, "; use cast or reshape"));
  }
  state_->type = std::move(type);
}

void Variable::FixType() const { state_->is_type_fixed = true; }

std::ostream& operator<<(std::ostream& out, const Variable& variable) {
  return out << variable.id();
}

void ResetNameId() { next_generated_id = 0; }

}  // namespace cinn
