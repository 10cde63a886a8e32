#include "cinn/ops/philox.h"

#include <array>
#include <cstdint>
#include <utility>

#include "cinn/common/arithmetic.h"

namespace cinn::ops {
namespace {

using prim::Value;

// The generator's constants.
constexpr int kRounds = 10;
constexpr uint64_t kMultiplier = 0xd256d193;
constexpr uint64_t kKeyStep = 0x9e3779b9;

// 2^64 divided by the golden ratio. The multiples of it that are near in number lie far apart.
constexpr uint64_t kSpread = 0x9e3779b97f4a7c15;

constexpr uint64_t kLowHalf = 0xffffffff;

// Words stay in the low halves of 64-bit lanes, where one instruction gives a whole product. Only a
// factor needs its high half cleared, and that instruction does so for nothing.
std::array<Value, 2> Encrypt(Value counter, Value key) {
  Value left = counter;
  Value right = counter >> 32;
  for (uint64_t round = 0; round < kRounds; ++round) {
    const Value product = (left & kLowHalf) * kMultiplier;
    left = (product >> 32) ^ (right ^ (key + round * kKeyStep));
    right = product;
  }
  return {left & kLowHalf, right & kLowHalf};
}

Value IdentityOf(prim::Builder& b, const OpCall& op) {
  const uint64_t seed = op.Number("seed").CastTo(kUInt64).bits();
  const uint64_t offset = static_cast<uint64_t>(op.Int("stream")) * kSpread;
  return seed != 0 ? b.Fill({kUInt64, {}}, seed + offset) : b.RandomKey() + offset;
}

}  // namespace

void Philox::CheckAttributes(const OpCall& op) {
  const Scalar seed = op.Number("seed");
  if (IsFloat(seed.dtype())) throw op.Error("seed", "must be an integer, got ", seed);
  op.Int("stream");
}

Philox::Philox(prim::Builder& b, const OpCall& op, Shape shape)
    : shape_(std::move(shape)), identity_(IdentityOf(b, op)) {}

std::vector<Value> Philox::Words(int count) const {
  prim::Builder& b = identity_.builder();
  const int64_t elements = NumElements(shape_);
  const Value index = b.Cast(b.Reshape(b.Iota(elements), shape_), kUInt64);
  // The key has room for half of the identity, so all of it also picks the first counter.
  const Value first_counter = identity_ * kSpread;
  std::vector<Value> words;
  for (int64_t pair = 0; pair < count / 2; ++pair) {
    const auto [left, right] = Encrypt(index + (first_counter + pair * elements), identity_);
    words.insert(words.end(), {left, right});
  }
  return words;
}

Value Philox::Bits() const {
  const std::vector<Value> words = OfPairs().Words(2);
  return Interleave(words[0], words[1]);
}

// Of all integers, int32 converts to a float in one instruction on every processor.
Value Philox::Uniform(DType dtype) const {
  prim::Builder& b = identity_.builder();
  const auto top_bits = [&](Value word, int count) {
    return b.Cast(b.Cast(word >> (32 - count), kInt32), dtype);
  };
  if (dtype == kFloat32) return top_bits(Bits(), 24) * 0x1p-24;
  const std::vector<Value> words = Words(2);
  return MulAdd(top_bits(words[0], 27), 0x1p-27, top_bits(words[1], 26) * 0x1p-53);
}

Philox Philox::OfPairs() const {
  Philox pairs = *this;
  pairs.shape_ = {CeilDiv(NumElements(shape_), 2)};
  return pairs;
}

// As one value, the two are computed by one stage.
Value Philox::Interleave(Value first, Value second) const {
  prim::Builder& b = identity_.builder();
  if (NumElements(shape_) == 0) return b.Fill({kUInt32, shape_}, 0);
  const Index flat = Flatten(prim::AxisVariables(shape_), shape_);
  const Value both = b.View(first | (second << 32), shape_, {flat / 2});
  const Value shift = b.Cast(b.View(b.Iota(64), shape_, {flat % 2 * 32}), kUInt64);
  return b.Cast(both >> shift, kUInt32);
}

}  // namespace cinn::ops
