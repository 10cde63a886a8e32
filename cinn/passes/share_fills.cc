#include <map>
#include <tuple>

#include "cinn/passes/inspection.h"
#include "cinn/passes/rewriter.h"

namespace cinn::passes {

Program ShareFills(const Program& program, const Fetched& fetched) {
  Rewriter rewriter(program, fetched);
  // By bits, which tell 0.0 from -0.0.
  std::map<std::tuple<DType, Shape, uint64_t>, Variable> fills;
  for (const Instruction& instruction : program.instructions()) {
    if (instruction.op_type() == "fill_constant") {
      const Variable& result = instruction.outputs().front();
      const Scalar value = CallOf(instruction).Number("value").CastTo(result.dtype());
      const auto [first, is_new] =
          fills.try_emplace({result.dtype(), result.shape(), value.bits()}, result);
      if (!is_new) {
        rewriter.Replace(result, first->second);
        continue;
      }
    }
    rewriter.Keep(instruction);
  }
  return std::move(rewriter).Finish();
}

}  // namespace cinn::passes
