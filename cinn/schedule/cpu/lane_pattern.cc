#include "cinn/schedule/cpu/lane_pattern.h"

#include <algorithm>

namespace cinn::schedule {
namespace {

constexpr int kMaxWindows = 8;

}  // namespace

bool LanePattern::is_uniform() const {
  return std::ranges::count(distances, 0) == std::ssize(distances);
}

bool LanePattern::is_contiguous() const {
  for (int64_t lane = 0; lane < distances.size(); ++lane) {
    if (distances[lane] != lane) return false;
  }
  return true;
}

std::optional<std::vector<int64_t>> LanePattern::Windows(int lanes) const {
  std::vector<int64_t> sorted = distances;
  std::ranges::sort(sorted);
  std::vector<int64_t> starts;
  for (const int64_t distance : sorted) {
    if (starts.empty() || distance >= starts.back() + lanes) starts.push_back(distance);
  }
  const auto most = std::clamp<size_t>(distances.size() / 2, 1, kMaxWindows);
  if (starts.size() > most) return std::nullopt;
  return starts;
}

std::optional<LanePattern> FindLanePattern(const Index& offset, int lane, int count) {
  Index varying;
  for (const Index::Term& term : offset.terms()) {
    if (Index(term).DependsOn(lane)) varying = varying.PlusTerms(Index(term));
  }
  bool has_other_variables = false;
  LanePattern pattern;
  for (int64_t position = 0; position < count; ++position) {
    pattern.distances.push_back(varying.Evaluate([&](int variable) {
      has_other_variables = has_other_variables || variable != lane;
      return position;
    }));
  }
  if (has_other_variables) return std::nullopt;
  const int64_t first = pattern.distances.front();
  for (int64_t& distance : pattern.distances) distance -= first;
  pattern.base = offset.PlusTerms(varying * -1).PlusTerms(first);
  return pattern;
}

}  // namespace cinn::schedule
