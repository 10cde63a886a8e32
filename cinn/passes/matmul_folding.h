// What the two passes that fold ops into a matmul have in common.
#pragma once

#include <unordered_map>
#include <vector>

#include "cinn/passes/passes.h"

namespace cinn::passes {

// The ops beside a matmul, nearest first. Each kind appears at most once.
using Chain = std::vector<Instruction>;

// Finds the runs of transpose, scale, broadcast_to, identity and cast whose values pass only from
// one to the next. The program must outlive it.
class ChainFinder {
 public:
  ChainFinder(const Program& program, const Fetched& fetched);

  // The ops that lead to a matmul's operand.
  Chain Before(Variable operand) const;
  // The ops that follow from its result. The last one's result may have any uses.
  Chain After(Variable result) const;

 private:
  // A value that is not fetched, and that one operand of one instruction reads.
  struct Link {
    const Instruction* producer;
    const Instruction* consumer;
  };

  std::unordered_map<Variable, Link> links_;
};

struct MatmulAttrs {
  explicit MatmulAttrs(const Instruction& matmul);
  Attributes ToAttributes() const;

  bool transpose_x;
  bool transpose_y;
  double alpha;
};

// True for a transpose that swaps the last two axes and no others.
bool SwapsMatrixAxes(const Instruction& instruction);

enum class Side : uint8_t { kOperand, kResult };

// If `instruction` is a scale that the alpha of a matmul of `dtype` can stand for, multiplies
// `alpha` by it and returns true.
bool AbsorbScale(const Instruction& instruction, Side side, DType dtype, double& alpha);

}  // namespace cinn::passes
