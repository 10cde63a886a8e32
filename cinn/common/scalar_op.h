// The operations on single elements. Primitives, kernels and the loop-nest IR share them.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "cinn/common/scalar.h"

namespace cinn {

// Operands have one dtype, which is also the result's, unless a comment says otherwise. Halves
// take part only in kCast, kBitcast and kSelect. Integers wrap; floats follow IEEE 754.
enum class ScalarOp : uint8_t {
  // Halves convert to and from float32 only. A float converts only to int32, int64 or uint64, and
  // then truncates, saturates and turns NaN into 0. Nothing converts to bool: compare instead.
  kCast,
  kBitcast,  // Between types of one size, except bool.
  kSelect,   // (bool, if true, if false)

  // Integers and floats.
  kNeg,
  kAbs,
  kAdd,
  kSub,
  kMul,
  kDiv,  // Integers truncate. The caller must rule out x / 0 and MIN / -1, which may trap.
  kRem,  // C's % or fmod, under the same condition.
  kMax,  // NaN if either operand is.
  kMin,
  kPow,  // C's pow. An integer exponent is read as unsigned.

  // Any dtype but the halves; the result is bool. With a NaN, only kNotEqual holds.
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,

  // Integers and bool.
  kNot,
  kAnd,
  kOr,
  kXor,

  // Integers. A shift by a count outside [0, width) gives a value that must be selected away.
  kShiftLeft,
  kShiftRight,  // Arithmetic for signed types.
  kCountLeadingZeros,
  kCountOnes,

  // Floats.
  kMulAdd,  // a * b + c, rounded once where the processor can. Only for use inside one op.
  // x * 2^n for a whole n, and 0 for (0, -inf). Only where the target has an instruction for it.
  kScaleByPowerOfTwo,
  kMaxOrEither,  // A quicker kMax. If one operand is NaN, it may give the other.
  kCopySign,
  kFloor,
  kCeil,
  kTrunc,
  kSqrt,
  kExpUpToZero,  // exp(x), for x not above 0. Always inline.
  // (x, gain, scale): exp(x * gain) * scale, for x not above 0, a positive constant and a constant
  // power of two not above 1. It is quicker, but rounds the gain once more. Always inline.
  kScaledExp,

  // Floats; as in the C math library.
  kExp,
  kLog,
  kLog2,
  kLog10,
  kErf,
  kSin,
  kCos,
  kTan,
  kSinh,
  kCosh,
  kTanh,
  kAsin,
  kAcos,
  kAtan,
  kAsinh,
  kAcosh,
  kAtanh,
  kCbrt,
  kAtan2,
};

// For a function of the C math library, the name of its float64 form.
std::string_view Name(ScalarOp op);

// Roughly the number of simple instructions that the op is worth.
int Cost(ScalarOp op);

// Why `op` cannot take `operands` to `result`; empty if it can.
std::string_view TypeProblem(ScalarOp op, std::span<const DType> operands, DType result);

// The result's dtype, for every op but the two casts.
DType ResultType(ScalarOp op, DType last_operand);

// The value from which a reduction by `combiner` starts.
Scalar Identity(ScalarOp combiner, DType dtype);

}  // namespace cinn
