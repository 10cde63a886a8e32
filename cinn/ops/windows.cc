#include "cinn/ops/windows.h"

#include <algorithm>

#include "cinn/common/arithmetic.h"

namespace cinn::ops {
namespace {

void ApplyPaddingAlgorithm(const OpCall& op, Windows& windows) {
  const std::string& algorithm = op.Text("padding_algorithm");
  if (algorithm == "EXPLICIT") return;
  int64_t total = 0;
  if (algorithm == "SAME") {
    const int64_t last_start = (CeilDiv(windows.input, windows.stride) - 1) * windows.stride;
    total = std::max<int64_t>(last_start + windows.span() - windows.input, 0);
  } else if (algorithm != "VALID") {
    throw op.Error("padding_algorithm", R"(must be "EXPLICIT", "VALID" or "SAME", got ")",
                   algorithm, '"');
  }
  windows.before = total / 2;
  windows.after = total - windows.before;
}

}  // namespace

ImageLayout LayoutOf(const OpCall& op, std::string_view key) {
  const std::string& name = op.Text(key);
  if (name == "NCHW" || name == "AnyLayout") return {.channel = 1, .spatial = {2, 3}};
  if (name == "NHWC") return {.channel = 3, .spatial = {1, 2}};
  throw op.Error(key, R"(must be "NCHW", "NHWC" or "AnyLayout", got ")", name, '"');
}

void CheckIsImage(const OpCall& op, int operand) {
  if (op.Type(operand).rank() == 4) return;
  throw op.Error(op.OperandName(operand), "must have 4 dimensions, got ", op.Type(operand));
}

const std::vector<int64_t>& WindowAttr(const OpCall& op, std::string_view key,
                                       std::initializer_list<size_t> lengths, int64_t least) {
  const std::vector<int64_t>& entries = op.Ints(key);
  if (std::ranges::count(lengths, entries.size()) == 0) {
    throw op.Error(key, "must have ", Join(lengths, " or "), " entries, got ", ToString(entries));
  }
  const auto is_outside = [&](int64_t entry) {
    return entry < least || entry > kMaxWindowAttribute;
  };
  if (std::ranges::any_of(entries, is_outside)) {
    throw op.Error(key, "must have entries from ", least, " to ", kMaxWindowAttribute, ", got ",
                   ToString(entries));
  }
  return entries;
}

int64_t Windows::overhang() const {
  return std::max<int64_t>((count - 1) * stride + span() - before - input, 0);
}

Windows PlaceWindows(const OpCall& op, std::string_view size_argument, Windows windows,
                     Rounding rounding) {
  const auto refusal = [&](const auto&... why) {
    return op.Error(size_argument, "gives a window of ", windows.size, " cells",
                    windows.dilation == 1 ? "" : Cat(" at dilation ", windows.dilation), why...);
  };
  if (windows.size < 1) throw refusal("; it needs at least one");
  if (windows.size > kMaxElements / windows.dilation) throw refusal(", which spans more than 2^48");
  ApplyPaddingAlgorithm(op, windows);

  const int64_t padded = windows.before + windows.input + windows.after;
  const auto divide = rounding == Rounding::kUp ? CeilDiv : FloorDiv;
  windows.count = std::max<int64_t>(divide(padded - windows.span(), windows.stride) + 1, 0);
  if (windows.count == 0 && windows.input > 0) {
    throw refusal(", which does not fit in an extent of ", windows.input, " padded to ", padded);
  }
  return windows;
}

}  // namespace cinn::ops
