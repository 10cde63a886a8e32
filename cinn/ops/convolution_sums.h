// A convolution and its two gradients, as contractions of views. None copies a window.
#pragma once

#include "cinn/ops/windows.h"
#include "cinn/prim/builder.h"

namespace cinn::ops {

// The forward convolution y = x * w.
struct Convolution {
  ImageLayout layout;
  int64_t batch = 0;
  int64_t groups = 1;
  int64_t in_channels = 0;  // Of one group.
  int64_t out_channels = 0;
  std::array<Windows, 2> windows;

  Shape x_shape() const;
  Shape w_shape() const;
  Shape y_shape() const;
};

prim::Value Convolve(const Convolution& conv, prim::Value x, prim::Value w);
prim::Value FilterGradient(const Convolution& conv, prim::Value x, prim::Value dy);
prim::Value DataGradient(const Convolution& conv, prim::Value w, prim::Value dy);

}  // namespace cinn::ops
