#include "cinn/fusion/stage_builder.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>

#include "cinn/fusion/axes.h"
#include "cinn/fusion/filters.h"
#include "cinn/prim/sources.h"

namespace cinn::fusion {
namespace {

using prim::Node;
using prim::NodeId;
using Coordinates = std::vector<Index>;

// While a stage is built, an index that comes from data is a variable like any other, so it passes
// through views. Its id is the complement of its position among the stage's values.
bool DependsOnData(const Index& index) {
  return std::ranges::any_of(index.terms(), [](const Index::Term& term) {
    return term.atom->is_variable() ? term.atom->variable < 0 : DependsOnData(term.atom->operand);
  });
}

Index DataTerms(const Index& index) {
  Index terms;
  for (const Index::Term& term : index.terms()) {
    if (DependsOnData(Index(term))) terms = terms.PlusTerms(Index(term));
  }
  return terms;
}

class StageBuilder {
 public:
  StageBuilder(const prim::Graph& graph, const NodeBuffers& buffers)
      : nodes_(graph.nodes), buffers_(buffers) {}

  KernelNode Build(NodeId root, const Destination& destination) && {
    const Node& node = nodes_[root];
    const bool is_copy = buffers_.values[root] != kNotStored;
    const Axes* reduced = is_copy ? nullptr : node.reduced_axes();
    const Shape& domain = (reduced != nullptr ? nodes_[node.operands.front()] : node).type.shape;

    Kernel kernel;
    Coordinates kept;
    for (const int64_t extent : domain) {
      const Axis axis = kernel.NewAxis(extent);
      const bool is_reduced = reduced != nullptr && std::ranges::count(*reduced, axis.id) > 0;
      if (!is_reduced) kept.push_back(axis.variable());
      if (extent > 1) (is_reduced ? stage_.reduced : kernel.outer).push_back(axis);
    }
    const Coordinates position = prim::AxisVariables(domain);
    const Index offset = Flatten(kept, destination.shape) + destination.start;
    Result result{.destination = {destination.buffer, offset}, .dtype = node.type.dtype};
    if (reduced == nullptr) {
      result.value = ValueAt(root, position);
    } else if (const auto* reduce = node.As<prim::Reduce>()) {
      result.value = ValueAt(node.operands.front(), position);
      result.combiner = reduce->combiner;
      result.cutoff = reduce->cutoff;
      stage_.is_ordered = reduce->is_ordered;
    } else {
      result.value = Product(node, position, kernel.outer);
      result.combiner = ScalarOp::kAdd;
      result.cutoff = node.As<prim::Contract>()->cutoff;
    }
    stage_.results.push_back(std::move(result));
    kernel.stages.push_back(std::move(stage_));
    Normalize(kernel);
    NoteOp(ops_, is_copy ? "copy" : node.origin);
    return {.kernel = std::move(kernel), .ops = std::move(ops_)};
  }

 private:
  // ChooseRoots bounds the size of a stage, and with it the depth of this recursion. Its rarer
  // branches are not inlined, since their locals would enlarge the frame of every level.
  int ValueAt(NodeId id, const Coordinates& position) {
    const auto [entry, is_new] = known_.try_emplace({id, position});
    if (is_new) entry->second = Compute(id, position);
    return entry->second;
  }

  int Compute(NodeId id, const Coordinates& position) {
    const Node& node = nodes_[id];
    const DType dtype = node.type.dtype;
    if (const auto* fill = node.As<prim::Fill>()) return stage_.Intern({fill->value, dtype});
    if (node.As<prim::Iota>() != nullptr) return IndexValue(position.front());
    if (buffers_.values[id] != kNotStored) {
      return Load(buffers_.values[id], Flatten(position, node.type.shape), dtype);
    }
    const int value = ComputeFromOperands(id, position);
    NoteOp(ops_, node.origin);
    return value;
  }

  int ComputeFromOperands(NodeId id, const Coordinates& position) {
    const Node& node = nodes_[id];
    const NodeId first = node.operands.front();
    if (const auto* view = node.As<prim::View>()) return ValueAt(first, Apply(*view, position));
    if (const auto* gather = node.As<prim::Gather>()) return ComputeGather(node, *gather, position);
    if (prim::HasSources(node)) return SelectSource(node, position);
    if (const auto* check = node.As<prim::CheckIndex>()) {
      const CheckedIndex checked{
          ValueAt(first, position), check->extent, check->counts_from_end, {buffers_.faults[id]}};
      return stage_.Intern({checked, kInt64});
    }
    Map map{std::get<prim::Map>(node.kind).op, {}};
    for (const NodeId operand : node.operands) map.operands.push_back(ValueAt(operand, position));
    return stage_.Intern({std::move(map), node.type.dtype});
  }

  // Without reuse of both factors, as in a matrix times a vector, it is a sum like any other.
  int Product(const Node& contract, const Coordinates& position, const std::vector<Axis>& kept) {
    int left = ValueAt(contract.operands[0], position);
    int right = ValueAt(contract.operands[1], position);
    const auto is_reused = [&](int factor, int other) {
      return std::ranges::any_of(kept, [&](const Axis& axis) {
        return stage_.Varies(other, axis.id) && !stage_.Varies(factor, axis.id);
      });
    };
    stage_.is_contraction = is_reused(left, right) && is_reused(right, left);
    if (stage_.is_contraction) {
      const auto& marks = std::get<prim::Contract>(contract.kind);
      stage_.term_conditions = marks.conditions;
      if (marks.keys) stage_.keys = *marks.keys == 0 ? left : right;
    } else if (const auto filter = FindFilter(stage_, left, right, kept)) {
      stage_.is_filter = true;
      left = filter->cells;
      right = filter->weights;
    }
    return stage_.Intern({Map{ScalarOp::kMul, {left, right}}, contract.type.dtype});
  }

  [[gnu::noinline]] int SelectSource(const Node& node, const Coordinates& position) {
    const std::vector<prim::Source> sources = prim::PossibleSources(nodes_, node, position);
    int otherwise = 0;
    for (const prim::Source& source : std::views::reverse(sources)) {
      int value = ValueAt(source.operand, source.coordinates);
      for (const Index& condition : std::views::reverse(source.conditions)) {
        const Map select{ScalarOp::kSelect, {IsNegative(condition), value, otherwise}};
        value = stage_.Intern({select, node.type.dtype});
      }
      otherwise = value;
    }
    return otherwise;
  }

  [[gnu::noinline]] int ComputeGather(const Node& node, const prim::Gather& gather,
                                      const Coordinates& position) {
    const Shape& table = nodes_[node.operands.front()].type.shape;
    Coordinates source = Apply(prim::View{gather.coordinates}, position);
    for (size_t k = 0; k < gather.axes.size(); ++k) {
      const int64_t extent = table[gather.axes[k]];
      // Even an index that has no choice is computed, since it may fail its check.
      const int index = InRange(ValueAt(node.operands[k + 1], position), extent);
      source[gather.axes[k]] = Index::Variable(~index, extent);
    }
    return ValueAt(node.operands.front(), source);
  }

  int InRange(int index, int64_t extent) {
    const auto* checked = std::get_if<CheckedIndex>(&stage_.values[index].kind);
    if (checked != nullptr && checked->extent <= extent) return index;
    return Combine(ScalarOp::kMin, Combine(ScalarOp::kMax, index, IndexValue(0)),
                   IndexValue(extent - 1));
  }

  [[gnu::noinline]] int Load(BufferId buffer, const Index& offset, DType dtype) {
    const Index data = DataTerms(offset);
    if (data == 0) return stage_.Intern({Access{buffer, offset}, dtype});
    int64_t stride = 0;
    for (const Index::Term& term : data.terms()) stride = std::gcd(stride, term.coefficient);
    const Access start{buffer, offset.PlusTerms(data * -1)};
    return stage_.Intern({Gather{start, IndexValue(data / stride), stride}, dtype});
  }

  int IsNegative(const Index& index) {
    if (!DependsOnData(index)) return stage_.Intern({Condition{index}, kBool});
    return stage_.Intern({Map{ScalarOp::kLess, {IndexValue(index), IndexValue(0)}}, kBool});
  }

  // The terms that depend on data become arithmetic.
  [[gnu::noinline]] int IndexValue(const Index& index) {
    if (index.is_constant()) return stage_.Intern({Scalar(index.constant()), kInt64});
    const Index data = DataTerms(index);
    if (data == 0) return stage_.Intern({index, kInt64});
    const Index::Term& term = data.terms().front();
    int value = AtomValue(*term.atom);
    if (term.coefficient != 1) value = Combine(ScalarOp::kMul, value, IndexValue(term.coefficient));
    const Index rest = index.PlusTerms(Index(term) * -1);
    return rest == 0 ? value : Combine(ScalarOp::kAdd, value, IndexValue(rest));
  }

  int AtomValue(const Atom& atom) {
    if (atom.is_variable()) return ~atom.variable;
    ScalarOp op = atom.kind == Atom::Kind::kMod ? ScalarOp::kRem : ScalarOp::kDiv;
    if (atom.kind == Atom::Kind::kMin) op = ScalarOp::kMin;
    const int operand = IndexValue(atom.operand);
    return Combine(op, operand, IndexValue(atom.bound));
  }

  int Combine(ScalarOp op, int x, int y) { return stage_.Intern({Map{op, {x, y}}, kInt64}); }

  const std::vector<Node>& nodes_;
  const NodeBuffers& buffers_;
  std::map<std::pair<NodeId, Coordinates>, int> known_;
  Stage stage_;
  std::vector<std::string_view> ops_;
};

}  // namespace

KernelNode BuildStage(const prim::Graph& graph, const NodeBuffers& buffers, NodeId root,
                      const Destination& destination) {
  return StageBuilder(graph, buffers).Build(root, destination);
}

}  // namespace cinn::fusion
