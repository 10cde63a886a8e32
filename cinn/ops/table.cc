#include "cinn/ops/table.h"

#include <map>

#include "cinn/common/check.h"
#include "cinn/ops/families.h"
#include "cinn/runtime/fork_delay.h"

namespace cinn::ops {
namespace {

constexpr std::span<const OpDef> (*kFamilies[])() = {
    ActivationOps, AssemblyOps,      BinaryOps,      CastOps,     ConstantOps,  ConvolutionOps,
    DerivativeOps, DropoutOps,       ElementwiseOps, ExtremumOps, GatherOps,    LinearSystemOps,
    MatmulOps,     NormalizationOps, OrderingOps,    PoolingOps,  QuantizedOps, RandomOps,
    ReductionOps,  ResizeOps,        ScatterOps,     UnaryOps,    ViewOps,
};

using Table = std::map<std::string_view, const OpDef*>;

Table MakeTable() {
  Table table;
  for (const auto family : kFamilies) {
    for (const OpDef& def : family()) {
      Check(table.emplace(def.name, &def).second, "two ops are named ", def.name);
    }
  }
  return table;
}

const Table& AllOps() {
  const ForkDelay delay;
  static const Table table = MakeTable();
  return table;
}

}  // namespace

const OpDef& Find(std::string_view name) {
  const auto found = AllOps().find(name);
  if (found == AllOps().end()) throw InvalidArgument(Cat("unknown op '", name, "'"));
  return *found->second;
}

std::vector<std::string_view> Names() {
  std::vector<std::string_view> names;
  for (const auto& [name, def] : AllOps()) names.push_back(name);
  return names;
}

}  // namespace cinn::ops
