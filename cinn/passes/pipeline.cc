#include "cinn/passes/pipeline.h"

#include <algorithm>
#include <functional>
#include <string_view>

#include "cinn/common/error.h"
#include "cinn/common/text.h"

namespace cinn::passes {
namespace {

struct NamedPass {
  std::string_view name;
  Program (*rewrite)(const Program&, const Fetched&) = nullptr;
  bool fuses = false;
};

constexpr NamedPass kPasses[] = {
    {"AutoBroadcast", MakeBroadcastsExplicit},
    {"AutoCast", AutoCast},
    {"CastCollapsing", CollapseCasts},
    {"DeadCodeEliminate", RemoveDead},
    {"Decomposer", ExpandComposites},
    {"FillConstantFolding", ShareFills},
    {"FillConstantRewriter", FoldIntoFills},
    {"RemoveIdentity", RemoveNoOps},
    {"TransposeCollapsing", CollapseTransposes},
    {"TransposeFoldingInput", FoldMatmulOperands},
    {"TransposeFoldingOutput", FoldMatmulResults},
    {"delete_dropout_op_pass", RemoveInferenceDropouts},

    {.name = "FusionMergePass", .fuses = true},
    {.name = "OpFusionPass", .fuses = true},

    // Accepted, with no effect: the compiler does their work unasked, or has no need of it.
    {"AlterLayout"},
    {"BuildNonFusedGroupsPass"},
    {"CheckFusionAccuracyPass"},
    {"CommonSubexpressionEliminationPass"},
    {"ConstPropagate"},
    {"ConstantFolding"},
    {"DCE"},
    {"DenseMergePass"},
    {"DotMerger"},
    {"ExpandZeroDim"},
    {"GemmRewriter"},
    {"InferShape"},
    {"OpFusion"},
    {"ReduceSplit"},
    {"SingleGroupOptimizePass"},
    {"TransToCustomCallPass"},
};

const NamedPass& Find(const std::string& name) {
  const NamedPass* found = std::ranges::find(kPasses, name, &NamedPass::name);
  if (found != std::end(kPasses)) return *found;
  throw InvalidArgument(Cat("unknown pass '", name, "'; the passes are ",
                            Join(kPasses, ", ", std::mem_fn(&NamedPass::name))));
}

std::vector<std::string> DefaultNames() {
  std::vector<std::string> names = DefaultProgramPassNames();
  for (const std::string& name : DefaultGraphPassNames()) names.push_back(name);
  return names;
}

}  // namespace

std::vector<std::string> DefaultProgramPassNames() {
  return {
      "DeadCodeEliminate",  // First: an unused instruction would keep its operands from folding.
      "delete_dropout_op_pass",  // Before the passes that drop or fold the scales that it leaves.
      "AutoCast",
      "Decomposer",
      "RemoveIdentity",
      "CastCollapsing",       // After RemoveIdentity, which brings casts together.
      "TransposeCollapsing",  // Before folding, which takes one transpose at most.
      "TransposeFoldingInput",
      "TransposeFoldingOutput",
      "AutoBroadcast",
      "FillConstantRewriter",  // After AutoBroadcast, whose broadcasts of constants it folds.
      "FillConstantFolding",   // After the rewriter, which makes more constants equal.
      "DeadCodeEliminate",     // Decomposer also computes results that nothing reads.
  };
}

std::vector<std::string> DefaultGraphPassNames() {
  std::vector<std::string> names = FusionPassNames();
  names.insert(names.begin(), "TransToCustomCallPass");
  return names;
}

std::vector<std::string> FusionPassNames() { return {"OpFusionPass", "FusionMergePass"}; }

Pipeline::Pipeline(const std::vector<std::string>& names) {
  for (const std::string& name : names.empty() ? DefaultNames() : names) {
    const NamedPass& pass = Find(name);
    if (pass.rewrite != nullptr) rewrites_.push_back(pass.rewrite);
    fuses_ = fuses_ || pass.fuses;
  }
}

Program Pipeline::Rewrite(Program program, const Fetched& fetched) const {
  for (const auto rewrite : rewrites_) program = rewrite(program, fetched);
  return program;
}

}  // namespace cinn::passes
