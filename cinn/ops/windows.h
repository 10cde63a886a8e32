// How windows slide over a batch of images, for convolution and pooling.
#pragma once

#include <array>

#include "cinn/graph/op_call.h"

namespace cinn::ops {

// Where the axes of a rank-4 tensor are. The batch is always axis 0.
struct ImageLayout {
  int channel;
  std::array<int, 2> spatial;  // Height, then width.

  bool has_channels_last() const { return channel == 3; }

  // The four in the layout's order.
  template <typename T>
  std::vector<T> Arrange(const T& batch, const T& channels, const T& height, const T& width) const {
    if (has_channels_last()) return {batch, height, width, channels};
    return {batch, channels, height, width};
  }
};

// Reads "NCHW", "NHWC" or "AnyLayout" from attribute `key`.
ImageLayout LayoutOf(const OpCall& op, std::string_view key);

// Throws unless the operand has rank 4.
void CheckIsImage(const OpCall& op, int operand);

// Attribute `key`, which must have one of `lengths`, and entries from `least` to 2^31 - 1. That
// limit keeps the product of any two within 64 bits.
const std::vector<int64_t>& WindowAttr(const OpCall& op, std::string_view key,
                                       std::initializer_list<size_t> lengths, int64_t least);

// The windows along one axis. Cell k of window i is at i * stride + k * dilation - before.
struct Windows {
  int64_t input = 0;  // The extent of the axis.
  int64_t size = 1;   // Cells in a window.
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;  // Padding.
  int64_t after = 0;
  int64_t count = 0;  // The extent of the result. Set by PlaceWindows.

  // From the first cell of a window to its last.
  int64_t span() const { return (size - 1) * dilation + 1; }
  // How far the last window reaches past the input. Beyond `after` only under Rounding::kUp.
  int64_t overhang() const;
};

// Whether a last window that sticks out of the padding counts.
enum class Rounding : uint8_t { kDown, kUp };

// Applies attribute "padding_algorithm" to the explicit padding, and counts the windows. Stride,
// dilation and padding come from WindowAttr. Errors about the size name `size_argument`.
Windows PlaceWindows(const OpCall& op, std::string_view size_argument, Windows windows,
                     Rounding rounding = Rounding::kDown);

}  // namespace cinn::ops
