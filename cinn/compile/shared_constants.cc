#include "cinn/compile/shared_constants.h"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>

#include "cinn/common/text.h"
#include "cinn/runtime/device.h"
#include "cinn/runtime/fork_safe_mutex.h"

namespace cinn {
namespace {

// A value that takes more nodes to describe is not shared, which keeps the work linear.
constexpr int kMaxNodesInRecipe = 64;
constexpr size_t kMinEntriesToSweep = 64;

// How a value is computed. The text names large literals by their addresses, so it means the same
// only as long as those are alive.
struct Recipe {
  std::string text;
  std::vector<std::weak_ptr<void>> literals;
};

std::optional<Recipe> RecipeOf(const prim::Graph& graph, prim::NodeId value,
                               const Backend& backend) {
  Recipe recipe{.text = Cat(&backend, ";")};
  std::vector<prim::NodeId> pending = {value};
  for (int count = 0; !pending.empty(); ++count) {
    prim::Node node = graph.nodes[pending.back()];
    pending.pop_back();
    // Another program's sum could disagree with what this one computes from the same terms.
    if (node.depends_on_order()) return std::nullopt;
    if (count + pending.size() + node.operands.size() >= kMaxNodesInRecipe) return std::nullopt;
    std::ranges::copy(node.operands, std::back_inserter(pending));
    // The operands follow in the text, so only their number matters here.
    std::ranges::fill(node.operands, 0);
    recipe.text += prim::StructuralKey(node);
    if (prim::IsLargeLiteral(node)) {
      recipe.literals.emplace_back(TensorInternals::Memory(node.As<prim::Literal>()->data));
    }
  }
  return recipe;
}

// Keeps nothing alive but its texts.
class LiveValues {
 public:
  std::optional<Tensor> Find(const Recipe& recipe, const TensorType& type) const {
    const std::scoped_lock lock(ForkSafeMutex<LiveValues>());
    const auto found = entries_.find(recipe.text);
    if (found == entries_.end() || found->second.IsStale()) return std::nullopt;
    std::shared_ptr<void> memory = found->second.memory.lock();
    if (memory == nullptr) return std::nullopt;
    return Tensor(type, std::move(memory), found->second.target);
  }

  void Add(Recipe recipe, const Tensor& value) {
    const std::scoped_lock lock(ForkSafeMutex<LiveValues>());
    if (entries_.size() >= next_sweep_) {
      std::erase_if(entries_, [](const auto& item) { return item.second.IsStale(); });
      next_sweep_ = std::max(kMinEntriesToSweep, 2 * entries_.size());
    }
    entries_[std::move(recipe.text)] = {std::move(recipe.literals), TensorInternals::Memory(value),
                                        value.target()};
  }

 private:
  struct Entry {
    std::vector<std::weak_ptr<void>> literals;
    std::weak_ptr<void> memory;
    Target target;

    bool IsStale() const {
      return memory.expired() ||
             std::ranges::any_of(literals, [](const auto& literal) { return literal.expired(); });
    }
  };

  std::unordered_map<std::string, Entry> entries_;
  size_t next_sweep_ = kMinEntriesToSweep;
};

}  // namespace

std::vector<Tensor> ShareConstants(prim::Graph graph, const Backend& backend,
                                   const std::function<std::vector<Tensor>(prim::Graph)>& compute) {
  // Never destroyed, since other threads may still use it while the process exits.
  static auto* const live = new LiveValues;
  std::vector<Tensor> values;
  std::vector<std::pair<size_t, std::optional<Recipe>>> missing;
  values.reserve(graph.outputs.size());
  for (const prim::NodeId output : std::exchange(graph.outputs, {})) {
    const TensorType& type = graph.nodes[output].type;
    std::optional<Recipe> recipe = RecipeOf(graph, output, backend);
    const std::optional<Tensor> found = recipe ? live->Find(*recipe, type) : std::nullopt;
    if (!found) {
      missing.emplace_back(values.size(), std::move(recipe));
      graph.outputs.push_back(output);
    }
    values.push_back(found.value_or(Tensor::Borrow(type, nullptr)));
  }
  if (missing.empty()) return values;

  const std::vector<Tensor> computed = compute(std::move(graph));
  for (size_t i = 0; i < missing.size(); ++i) {
    auto& [position, recipe] = missing[i];
    values[position] = computed[i];
    if (recipe) live->Add(*std::move(recipe), computed[i]);
  }
  return values;
}

}  // namespace cinn
