#include "cinn/ops/philox.h"

#include <array>
#include <cmath>
#include <cstdint>
#include <utility>

#include "cinn/common/arithmetic.h"

namespace cinn::ops {
namespace {

using prim::Value;

// The generators' constants.
constexpr int kRounds = 10;
constexpr uint64_t kMultiplier = 0xd256d193;
constexpr uint64_t kKeyStep = 0x9e3779b9;
constexpr std::array<uint64_t, 2> kWideMultipliers = {0xd2511f53, 0xcd9e8d57};
constexpr uint64_t kUpperKeyStep = 0xbb67ae85;

// 2^64 divided by the golden ratio. The multiples of it that are near in number lie far apart.
constexpr uint64_t kSpread = 0x9e3779b97f4a7c15;

constexpr uint64_t kLowHalf = 0xffffffff;

constexpr int64_t kMaxStream = int64_t{1} << 62;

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

// Philox4x32, for a counter whose upper half is 0. Its two products hide each other's latency. Each
// result holds two words.
std::array<Value, 2> EncryptWide(Value counter, Value key) {
  std::array<Value, 4> words = {counter, counter >> 32, counter.Like(0), counter.Like(0)};
  const Value upper_key = key >> 32;
  for (uint64_t round = 0; round < kRounds; ++round) {
    const Value first = (words[0] & kLowHalf) * kWideMultipliers[0];
    const Value second = (words[2] & kLowHalf) * kWideMultipliers[1];
    words = {(second >> 32) ^ (words[1] ^ (key + round * kKeyStep)), second,
             (first >> 32) ^ (words[3] ^ (upper_key + round * kUpperKeyStep)), first};
  }
  return {(words[0] & kLowHalf) | (words[1] << 32), (words[2] & kLowHalf) | (words[3] << 32)};
}

// A wide counter decides eight neighbours in a row, each by 15 bits of its own in a field of 16.
constexpr int64_t kDecisionsPerCounter = 8;
constexpr uint64_t kEachField = 0x0001000100010001;
constexpr uint64_t kFieldLimit = 0x8000;
// Where Decide leaves them.
constexpr std::array<int, kDecisionsPerCounter> kDecisionBits = {0, 16, 4, 20, 1, 17, 5, 21};

// A uint32, so that its users run in narrow lanes. Each decision is 0 with `probability`.
//
// Fifteen bits alone would round the probability coarsely. So the threshold is rounded up for just
// the right share of counters, which their multiples of kSpread pick evenly. Two elements then have
// a covariance of at most 2^-32.
Value Decide(Value counter, Value key, double probability) {
  double whole = 0;
  const double fraction = std::modf(probability * kFieldLimit, &whole);
  const Value rounds_up = counter * kSpread < static_cast<uint64_t>(fraction * 0x1p64);
  // Adding this carries into the top bit of each field that reaches the threshold.
  const uint64_t headroom = (kFieldLimit - static_cast<uint64_t>(whole)) * kEachField;
  const Value addend = Select(rounds_up, headroom - kEachField, counter.Like(headroom));
  const auto carries = [&](Value fields) {
    return ((fields & ((kFieldLimit - 1) * kEachField)) + addend) & (kFieldLimit * kEachField);
  };
  const auto [first, second] = EncryptWide(counter, key);
  const Value spread_out = (carries(first) >> 15) | (carries(second) >> 14);
  return counter.builder().Cast(spread_out | (spread_out >> 28), kUInt32);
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
  // A builder counts on from the greatest stream that it holds.
  if (op.Int("stream") > kMaxStream) {
    throw op.Error("stream", "must be at most 2^62, got ", op.Int("stream"));
  }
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

// Each row starts on a counter of its own, so that any length of row fuses with its users.
Value Philox::FalseWith(double probability) const {
  prim::Builder& b = identity_.builder();
  if (NumElements(shape_) == 0) return b.Fill({kBool, shape_}, 0);
  Shape rows = shape_;
  while (!rows.empty() && rows.back() == 1) rows.pop_back();
  if (rows.empty()) rows.push_back(1);
  Shape counters = rows;
  counters.back() = CeilDiv(rows.back(), kDecisionsPerCounter);
  const Value index = b.Cast(b.Reshape(b.Iota(NumElements(counters)), counters), kUInt64);
  const Value decisions = Decide(index + identity_ * kSpread, identity_, probability);

  Tensor selectors({kUInt32, {kDecisionsPerCounter}});
  for (int64_t i = 0; i < kDecisionsPerCounter; ++i) selectors.Set(i, 1 << kDecisionBits[i]);
  std::vector<Index> position = prim::AxisVariables(rows);
  const Value selector =
      b.View(b.Literal(selectors), rows, {position.back() % kDecisionsPerCounter});
  position.back() = position.back() / kDecisionsPerCounter;
  return b.Reshape(NotEqual(b.View(decisions, rows, position) & selector, 0), shape_);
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
