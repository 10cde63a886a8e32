#include "cinn/lower/cpu/memory.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "cinn/schedule/cpu/lane_pattern.h"

namespace cinn::lower {
namespace {

using schedule::CpuInfo;
using schedule::LanePattern;

// The narrowest streaming store of a vector.
constexpr int kMinStreamedBytes = 16;

ir::Address Consecutive(int buffer, const Index& start, int lanes, ir::LaneMask mask) {
  return {buffer, start + Index::Variable(ir::kLane, lanes), mask};
}

// For each lane, its position in the window that begins at `start`; -1 if it is outside.
std::vector<int> PositionsIn(const LanePattern& pattern, int64_t start, int lanes) {
  std::vector<int> positions(lanes, -1);
  for (size_t lane = 0; lane < pattern.distances.size(); ++lane) {
    const int64_t position = pattern.distances[lane] - start;
    if (position >= 0 && position < lanes) positions[lane] = static_cast<int>(position);
  }
  return positions;
}

// In an output, another thread could be writing those elements.
bool CanReadBetweenLanes(const ir::Buffer& source) {
  return source.role != ir::Buffer::Role::kOutput;
}

// If the lanes are one field of neighbouring records, the vectors that hold exactly those records.
// The loads of the other fields then find the same ones.
std::optional<std::vector<int64_t>> WholeRecords(const ir::Buffer& source,
                                                 const LanePattern& pattern, int lanes) {
  const int64_t fields = pattern.distances[1];
  if (!CanReadBetweenLanes(source) || pattern.distances.size() != lanes || fields < 2 ||
      source.size % fields != 0) {
    return std::nullopt;
  }
  for (int lane = 0; lane < lanes; ++lane) {
    if (pattern.distances[lane] != lane * fields) return std::nullopt;
  }
  const Index field = pattern.base % fields;
  if (!field.is_constant()) return std::nullopt;
  std::vector<int64_t> starts(fields);
  for (int64_t window = 0; window < fields; ++window)
    starts[window] = window * lanes - field.constant();
  return starts;
}

// Where a whole vector can be read in place of the window at `start`.
std::optional<int64_t> WholeWindowStart(const ir::Buffer& source, const LanePattern& pattern,
                                        int64_t start, int lanes, const CpuInfo& cpu) {
  if (!CanReadBetweenLanes(source)) return std::nullopt;
  if (pattern.base.range().max + start + lanes <= source.size) return start;
  if (SizeOf(source.dtype) >= cpu.min_masked_bytes) return std::nullopt;
  // A mask would cost an instruction for each element. What lies between two lanes is readable.
  const auto [lowest, highest] = std::ranges::minmax(pattern.distances);
  const int64_t last_start = highest + 1 - lanes;
  if (last_start < lowest) return std::nullopt;
  return std::min(start, last_start);
}

// With an odd number of fields, no two lanes have the same position in their windows. So the
// windows can be blended as they lie, and one permutation then puts the lanes in order.
ir::Value BlendAndPermute(ir::Builder& builder, int buffer, const LanePattern& pattern,
                          const std::vector<int64_t>& records, int lanes) {
  std::optional<ir::Value> blended;
  std::vector<int> order(lanes);
  for (const int64_t start : records) {
    const std::vector<int> positions = PositionsIn(pattern, start, lanes);
    std::vector<int> picks(lanes);
    std::iota(picks.begin(), picks.end(), 0);
    for (int lane = 0; lane < lanes; ++lane) {
      if (positions[lane] < 0) continue;
      order[lane] = positions[lane];
      picks[positions[lane]] += lanes;
    }
    const ir::Value window = builder.Load(
        Consecutive(buffer, pattern.base + start, lanes, ir::FirstLanes(lanes)), lanes);
    blended = blended ? builder.Shuffle(*blended, window, std::move(picks)) : window;
  }
  return builder.Shuffle(*blended, *blended, std::move(order));
}

ir::Value LoadWindows(ir::Builder& builder, int buffer, const LanePattern& pattern,
                      const std::vector<int64_t>& starts, int lanes, const CpuInfo& cpu) {
  const auto records = WholeRecords(builder.buffer(buffer), pattern, lanes);
  // AVX2 permutes one vector at a time, where AVX-512 takes two.
  if (records && records->size() % 2 == 1 && cpu.vector_bytes == 32) {
    return BlendAndPermute(builder, buffer, pattern, *records, lanes);
  }
  std::optional<ir::Value> gathered;
  std::vector<int> picks(lanes, 0);  // Where each lane is in `gathered`.
  for (const int64_t wanted : records.value_or(starts)) {
    const auto whole_start =
        records ? wanted : WholeWindowStart(builder.buffer(buffer), pattern, wanted, lanes, cpu);
    const int64_t start = whole_start.value_or(wanted);
    const std::vector<int> positions = PositionsIn(pattern, start, lanes);
    const Index first = pattern.base + start;
    ir::LaneMask mask = whole_start ? ir::FirstLanes(lanes) : 0;
    for (int lane = 0; lane < lanes; ++lane) {
      if (positions[lane] < 0) continue;
      mask |= ir::LaneMask{1} << positions[lane];
      picks[lane] = positions[lane] + (gathered ? lanes : 0);
    }
    const ir::Value window = builder.Load(Consecutive(buffer, first, lanes, mask), lanes);
    if (!gathered && starts.size() > 1) {
      gathered = window;
      continue;
    }
    gathered = builder.Shuffle(gathered.value_or(window), window, picks);
    std::iota(picks.begin(), picks.end(), 0);
  }
  return *gathered;
}

// Stores the first `count` lanes as narrower vectors.
void StoreUnmasked(ir::Builder& builder, int buffer, const Index& start, ir::Value value,
                   int count) {
  for (int first = 0; first < count;) {
    const auto width = static_cast<int>(std::bit_floor<unsigned>(count - first));
    std::vector<int> picks(width);
    std::iota(picks.begin(), picks.end(), first);
    builder.Store(Consecutive(buffer, start + first, width, ir::FirstLanes(width)),
                  builder.Shuffle(value, value, std::move(picks)));
    first += width;
  }
}

void StoreUnderMask(ir::Builder& builder, int buffer, const Index& start, ir::Value value,
                    ir::LaneMask mask, const CpuInfo& cpu) {
  const int lanes = value.type().lanes;
  const int count = std::popcount(mask);
  if (cpu.has_fast_masked_stores || count == lanes || mask != ir::FirstLanes(count)) {
    builder.Store(Consecutive(buffer, start, lanes, mask), value);
  } else {
    StoreUnmasked(builder, buffer, start, value, count);
  }
}

void StoreWindow(ir::Builder& builder, int buffer, const LanePattern& pattern, int64_t start,
                 ir::Value value, const CpuInfo& cpu) {
  const int lanes = value.type().lanes;
  const std::vector<int> positions = PositionsIn(pattern, start, lanes);
  std::vector<int> picks(lanes, -1);
  ir::LaneMask mask = 0;
  for (int lane = 0; lane < lanes; ++lane) {
    if (positions[lane] < 0) continue;
    picks[positions[lane]] = lane;
    mask |= ir::LaneMask{1} << positions[lane];
  }
  value = builder.Shuffle(value, value, std::move(picks));
  StoreUnderMask(builder, buffer, pattern.base + start, value, mask, cpu);
}

}  // namespace

ir::Value Load(ir::Builder& builder, const fusion::Access& access, const Point& point,
               const CpuInfo& cpu) {
  const Index offset = point.Locate(access.offset);
  const ir::LaneMask mask = ir::FirstLanes(point.active);
  if (const auto pattern = schedule::FindLanePattern(offset, ir::kLane, point.active)) {
    if (pattern->is_uniform()) return builder.Load({access.buffer, pattern->base}, 1);
    if (pattern->is_contiguous()) {
      return builder.Load(Consecutive(access.buffer, pattern->base, point.lanes, mask),
                          point.lanes);
    }
    if (const auto starts = pattern->Windows(point.lanes)) {
      return LoadWindows(builder, access.buffer, *pattern, *starts, point.lanes, cpu);
    }
  }
  return builder.Load({access.buffer, offset, mask}, point.lanes);
}

void Store(ir::Builder& builder, const fusion::Access& access, const Point& point, ir::Value value,
           const CpuInfo& cpu, bool may_stream) {
  const Index offset = point.Locate(access.offset);
  if (point.active == 1) {
    builder.Store({access.buffer, offset},
                  value.type().lanes == 1 ? value : builder.Shuffle(value, value, {0}));
    return;
  }
  const int lanes = point.lanes;
  const ir::LaneMask mask = ir::FirstLanes(point.active);
  value = builder.Splat(value, lanes);
  const auto pattern = schedule::FindLanePattern(offset, ir::kLane, point.active);
  const bool is_contiguous = pattern && pattern->is_contiguous();
  if (is_contiguous && point.active < lanes) {
    StoreUnderMask(builder, access.buffer, pattern->base, value, mask, cpu);
  } else if (is_contiguous) {
    const bool streams = may_stream && pattern->base.IsMultipleOf(lanes) &&
                         lanes * SizeOf(value.type().dtype) >= kMinStreamedBytes;
    builder.Store(Consecutive(access.buffer, pattern->base, lanes, mask), value, streams);
  } else if (const auto starts = pattern ? pattern->Windows(lanes) : std::nullopt) {
    for (const int64_t start : *starts)
      StoreWindow(builder, access.buffer, *pattern, start, value, cpu);
  } else {
    builder.Store({access.buffer, offset, mask}, value);
  }
}

}  // namespace cinn::lower
