/// @file
/// How large a program and its parts may be. Past a limit, recording throws InvalidArgument.
#pragma once

#include <cstdint>

namespace cinn {

/// The most dimensions a tensor may have.
inline constexpr int kMaxRank = 32;
/// The most elements a tensor may have, counting a dimension of 0 as 1.
inline constexpr int64_t kMaxElements = int64_t{1} << 48;
/// The most variables a builder may hold: its inputs, and each result of each op.
inline constexpr int64_t kMaxVariables = int64_t{1} << 21;
/// The most parts of one split.
inline constexpr int64_t kMaxSplitParts = int64_t{1} << 20;
/// The largest size, stride, dilation or padding of a window.
inline constexpr int64_t kMaxWindowAttribute = (int64_t{1} << 31) - 1;
/// The longest name of a builder or a variable.
inline constexpr int64_t kMaxNameBytes = int64_t{1} << 16;
/// The longest list that Python may pass as an argument. A lazy one, such as a range, costs the
/// caller nothing however long it is.
inline constexpr int64_t kMaxListItems = kMaxVariables;
/// The most numbers in a constant that Python gives as nested lists, which may share their items.
inline constexpr int64_t kMaxNestedNumbers = int64_t{1} << 28;

}  // namespace cinn
