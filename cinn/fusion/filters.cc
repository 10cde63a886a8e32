#include "cinn/fusion/filters.h"

#include <algorithm>
#include <numeric>

#include "cinn/fusion/cone.h"

namespace cinn::fusion {
namespace {

// A sum this short may stay in its own dtype, as a contraction's run does.
constexpr int64_t kMaxTerms = 384;

std::optional<Access> SoleLoad(const Stage& stage, int value) {
  const Stage cone = ConeOf(stage, value);
  const auto is_computed = [](const Value& one) {
    return std::holds_alternative<Map>(one.kind) || std::holds_alternative<Scalar>(one.kind);
  };
  const auto source = std::ranges::find_if_not(cone.values, is_computed);
  if (source == cone.values.end() || !std::all_of(source + 1, cone.values.end(), is_computed)) {
    return std::nullopt;
  }
  const auto* load = std::get_if<Access>(&source->kind);
  return load != nullptr ? std::optional(*load) : std::nullopt;
}

bool Slides(const Stage& stage, const FilterFactors& factors, std::span<const Axis> kept) {
  const std::optional<Access> cells = SoleLoad(stage, factors.cells);
  return cells && std::ranges::any_of(kept, [&](const Axis& windows) {
           return !stage.Varies(factors.weights, windows.id) &&
                  std::ranges::any_of(stage.reduced, [&](const Axis& taps) {
                    return OverlapOf(cells->offset, windows, taps).has_value();
                  });
         });
}

}  // namespace

std::optional<FilterFactors> FindFilter(const Stage& stage, int left, int right,
                                        std::span<const Axis> kept) {
  if (!IsFloat(stage.values[left].dtype) || NumPoints(stage.reduced) > kMaxTerms) {
    return std::nullopt;
  }
  for (const FilterFactors factors : {FilterFactors{left, right}, FilterFactors{right, left}}) {
    if (Slides(stage, factors, kept)) return factors;
  }
  return std::nullopt;
}

FilterFactors FactorsOf(const Stage& stage) {
  const std::span<const int> operands = stage.values[stage.results.front().value].operands();
  return {operands.front(), operands.back()};
}

Access CellsOf(const Stage& stage) { return ConeOf(stage, FactorsOf(stage).cells).loads().front(); }

// The two steps have no common factor, so a cell comes again `dilation` windows later.
int64_t Overlap::Cells(int64_t windows, int64_t taps) const {
  return windows * taps -
         std::max<int64_t>(windows - dilation, 0) * std::max<int64_t>(taps - stride, 0);
}

std::optional<Overlap> OverlapOf(const Index& offset, const Axis& windows, const Axis& taps) {
  if (windows.extent == 1 || !offset.IsLinearIn(windows.id) || !offset.IsLinearIn(taps.id)) {
    return std::nullopt;
  }
  const int64_t stride = std::abs(offset.Stride(windows.id));
  const int64_t dilation = std::abs(offset.Stride(taps.id));
  if (stride == 0 || dilation == 0) return std::nullopt;
  const int64_t unit = std::gcd(stride, dilation);
  const Overlap overlap{stride / unit, dilation / unit};
  if (overlap.dilation >= windows.extent || overlap.stride >= taps.extent) return std::nullopt;
  return overlap;
}

}  // namespace cinn::fusion
