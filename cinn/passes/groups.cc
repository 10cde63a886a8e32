#include "cinn/passes/groups.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <vector>

#include "cinn/passes/inspection.h"

namespace cinn::passes {
namespace {

// Views count as pointwise.
enum class Kind : uint8_t { kPointwise, kReduction, kAlone };

bool IsPointwise(const prim::Node& node) {
  return node.operands.empty() || node.As<prim::Map>() != nullptr ||
         node.As<prim::View>() != nullptr;
}

Kind KindOf(const Instruction& instruction) {
  Kind kind = Kind::kPointwise;
  for (const prim::Node& node : PrimitivesOf(instruction).nodes) {
    if (node.As<prim::Reduce>() != nullptr) {
      kind = Kind::kReduction;
    } else if (!IsPointwise(node)) {
      return Kind::kAlone;
    }
  }
  return kind;
}

bool Enlarges(const Instruction& instruction, const Variable& operand) {
  return (instruction.op_type() == "broadcast_to" || IsBinary(instruction)) &&
         operand.type().num_elements() < instruction.outputs().front().type().num_elements();
}

// What an instruction leads to within its own group.
struct Downstream {
  bool reduces = false;
  bool enlarges = false;
};

struct Member {
  Kind kind;
  // The most boundaries between groups on a path to a fetched value. Joining only neighbours of
  // one depth can make no cycle.
  int depth = 0;
  Downstream downstream;
  bool is_stored_before_broadcast = false;
};

class PromisedGroups {
 public:
  PromisedGroups(const Program& program, const Fetched& fetched)
      : instructions_(program.instructions()), fetched_(fetched), leaders_(program.size()) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
    for (size_t position = 0; position < program.size(); ++position) {
      members_.push_back({KindOf(instructions_[position])});
      if (IsInlined(instructions_[position])) continue;
      for (const Variable& output : instructions_[position].outputs()) {
        producers_.emplace(output, position);
      }
    }
    for (size_t position = program.size(); position-- > 0;) Place(position);
    for (size_t position = 0; position < program.size(); ++position) JoinProducers(position);
  }

  int64_t count() {
    return CountGroupsOf([&](size_t position) { return !IsInlined(instructions_[position]); });
  }

  // Of the groups that store a value which a broadcast then enlarges.
  int64_t count_before_broadcasts() {
    return CountGroupsOf(
        [&](size_t position) { return members_[position].is_stored_before_broadcast; });
  }

  // The fetched results, without those values.
  std::vector<Variable> OtherResults() const {
    std::vector<Variable> results;
    for (size_t position = 0; position < members_.size(); ++position) {
      if (members_[position].is_stored_before_broadcast) continue;
      for (const Variable& output : instructions_[position].outputs()) {
        if (fetched_.contains(output)) results.push_back(output);
      }
    }
    return results;
  }

 private:
  bool IsFetched(const Instruction& instruction) const {
    return std::ranges::any_of(instruction.outputs(),
                               [&](const Variable& output) { return fetched_.contains(output); });
  }

  // Such a constant is in the code of each user, and does not tie them together.
  bool IsInlined(const Instruction& instruction) const {
    return instruction.op_type() == "fill_constant" && !IsFetched(instruction);
  }

  // Its consumers have been placed. Settles its depth, and tells its producers.
  void Place(size_t position) {
    const Instruction& instruction = instructions_[position];
    Member& member = members_[position];
    const auto [reduces, enlarges] = member.downstream;
    member.is_stored_before_broadcast = enlarges && IsFetched(instruction);
    if (member.is_stored_before_broadcast ||
        (member.kind == Kind::kReduction && (reduces || enlarges))) {
      ++member.depth;
      member.downstream = {};
    }

    for (const Variable& input : instruction.inputs()) {
      if (!producers_.contains(input)) continue;
      Member& producer = members_[producers_.at(input)];
      const bool is_boundary = member.kind == Kind::kAlone || producer.kind == Kind::kAlone;
      const int depth = member.depth + (is_boundary ? 1 : 0);
      if (depth > producer.depth) producer = {producer.kind, depth};
      if (is_boundary || depth < producer.depth) continue;
      producer.downstream.reduces |= member.downstream.reduces || member.kind == Kind::kReduction;
      producer.downstream.enlarges |= member.downstream.enlarges || Enlarges(instruction, input);
    }
  }

  void JoinProducers(size_t position) {
    for (const Variable& input : instructions_[position].inputs()) {
      if (!producers_.contains(input)) continue;
      const size_t producer = producers_.at(input);
      if (members_[producer].depth != members_[position].depth) continue;
      const size_t leader = Leader(producer);
      leaders_[Leader(position)] = leader;
    }
  }

  size_t Leader(size_t position) {
    while (leaders_[position] != position) {
      leaders_[position] = leaders_[leaders_[position]];
      position = leaders_[position];
    }
    return position;
  }

  int64_t CountGroupsOf(const std::function<bool(size_t)>& is_counted) {
    std::unordered_set<size_t> groups;
    for (size_t position = 0; position < members_.size(); ++position) {
      if (is_counted(position)) groups.insert(Leader(position));
    }
    return std::ssize(groups);
  }

  const std::vector<Instruction>& instructions_;
  const Fetched& fetched_;
  std::vector<Member> members_;
  std::vector<size_t> leaders_;
  std::unordered_map<Variable, size_t> producers_;
};

}  // namespace

int64_t CountFusedGroups(const Program& program, const Fetched& fetched,
                         const KernelCounter& count_kernels) {
  const Program needed = RemoveDead(program, fetched);
  PromisedGroups promised(needed, fetched);
  // An empty result takes no kernel, and is still a group.
  const int64_t kernels = std::max<int64_t>(count_kernels(promised.OtherResults()), 1);
  return std::min(promised.count(), kernels + promised.count_before_broadcasts());
}

}  // namespace cinn::passes
