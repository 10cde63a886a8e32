// Random bits from the counter-based generator Philox2x32-10, in ordinary primitives.
//
// An element's bits are a function of its position, so neither fusion, nor the schedule, nor the
// target changes them. A counter gives 64 bits, which neighbours share if each needs fewer.
#pragma once

#include <vector>

#include "cinn/graph/op_call.h"
#include "cinn/prim/builder.h"

namespace cinn::ops {

// The random source of one op, which has the attributes "seed" and "stream".
class Philox {
 public:
  // For the op's type rule.
  static void CheckAttributes(const OpCall& op);

  Philox(prim::Builder& b, const OpCall& op, Shape shape);

  // An even `count` of independent tensors of uint64, each with 32 random bits in an element's low
  // half. This and the functions below draw on the same bits: call only one.
  std::vector<prim::Value> Words(int count) const;

  // 32 random bits for each element, as uint32.
  prim::Value Bits() const;

  // Uniform in [0, 1): multiples of 2^-24 in float32, and of 2^-53 in float64.
  prim::Value Uniform(DType dtype) const;

  // Bools that are false with `probability`, which is in [0, 1). They come from Philox4x32-10,
  // eight to a counter.
  prim::Value FalseWith(double probability) const;

  // A source with one element for each two neighbours, in a single row.
  Philox OfPairs() const;

  // Gives one of each pair `first`, and the other `second`. Both are like the words of OfPairs().
  // The result is uint32.
  prim::Value Interleave(prim::Value first, prim::Value second) const;

 private:
  Shape shape_;
  prim::Value identity_;  // A uint64 of shape [] that tells this op's draw from any other.
};

}  // namespace cinn::ops
