#include "backends/llvm/scalar_ops.h"

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

#include <cmath>

#include "cinn/common/check.h"

namespace cinn::llvm_backend {
namespace {

using llvm::Value;
using Operands = llvm::ArrayRef<Value*>;
using enum ScalarOp;

#if defined(__x86_64__)
constexpr bool kHasVectorMathLibrary = true;
#else
constexpr bool kHasVectorMathLibrary = false;
#endif

class OperationEmitter {
 public:
  OperationEmitter(llvm::IRBuilder<>& builder, const Operation& operation, int vector_bytes)
      : b_(builder),
        op_(operation.op),
        operands_(operation.operands),
        x_(operands_.front()),
        y_(operands_.back()),
        from_(operation.from),
        to_(operation.result.dtype),
        lanes_(operation.result.lanes),
        vector_bytes_(vector_bytes) {}

  Value* Emit() {
    switch (op_) {
      case kCast: return IsFloat(from_) ? CastFloat() : CastInteger();
      case kBitcast: return b_.CreateBitCast(x_, TypeOf(to_));
      case kSelect: return b_.CreateSelect(x_, operands_[1], y_);
      default: return IsFloat(from_) ? EmitFloat() : EmitInteger();
    }
  }

 private:
  llvm::Type* TypeOf(DType dtype) const { return ValueType(b_.getContext(), {dtype, lanes_}); }
  Value* Integer(DType dtype, uint64_t bits) const {
    return llvm::ConstantInt::get(TypeOf(dtype), bits);
  }
  Value* Real(double number) const { return llvm::ConstantFP::get(TypeOf(from_), number); }
  Value* Intrinsic(llvm::Intrinsic::ID id) {
    return b_.CreateIntrinsic(id, {x_->getType()}, operands_);
  }

  Value* CastInteger() {
    if (!IsFloat(to_)) return b_.CreateIntCast(x_, TypeOf(to_), IsSigned(from_));
    return IsSigned(from_) ? b_.CreateSIToFP(x_, TypeOf(to_)) : b_.CreateUIToFP(x_, TypeOf(to_));
  }

  Value* CastFloat() {
    llvm::Type* half = x_->getType()->getWithNewType(b_.getHalfTy());
    if (from_ == kFloat16) return b_.CreateFPExt(b_.CreateBitCast(x_, half), TypeOf(to_));
    if (to_ == kFloat16) return b_.CreateBitCast(b_.CreateFPTrunc(x_, half), TypeOf(to_));
    if (from_ == kBFloat16) {
      return b_.CreateBitCast(b_.CreateShl(b_.CreateZExt(x_, TypeOf(kUInt32)), 16), TypeOf(to_));
    }
    if (to_ == kBFloat16) return RoundToBFloat16();
    return IsFloat(to_) ? b_.CreateFPCast(x_, TypeOf(to_)) : TruncateAndSaturate();
  }

  // To nearest even, by adding just under half a unit and the unit's own low bit.
  Value* RoundToBFloat16() {
    Value* bits = b_.CreateBitCast(x_, TypeOf(kUInt32));
    Value* low_bit = b_.CreateAnd(b_.CreateLShr(bits, 16), 1);
    Value* rounded = b_.CreateAdd(bits, b_.CreateAdd(low_bit, Integer(kUInt32, 0x7FFF)));
    Value* quiet_nan = b_.CreateOr(bits, 0x400000);
    Value* chosen = b_.CreateSelect(b_.CreateFCmpUNO(x_, x_), quiet_nan, rounded);
    return b_.CreateTrunc(b_.CreateLShr(chosen, 16), TypeOf(to_));
  }

  // LLVM's saturating intrinsics do the same, but one lane at a time.
  Value* TruncateAndSaturate() {
    const double past_highest = std::ldexp(1.0, 8 * SizeOf(to_) - (IsSigned(to_) ? 1 : 0));
    Value* result =
        IsSigned(to_) ? b_.CreateFPToSI(x_, TypeOf(to_)) : b_.CreateFPToUI(x_, TypeOf(to_));
    result = b_.CreateSelect(b_.CreateFCmpOGE(x_, Real(past_highest)),
                             Integer(to_, Scalar::Highest(to_).bits()), result);
    result = b_.CreateSelect(b_.CreateFCmpOLE(x_, Real(Scalar::Lowest(to_).ToDouble())),
                             Integer(to_, Scalar::Lowest(to_).bits()), result);
    return b_.CreateSelect(b_.CreateFCmpUNO(x_, x_), Integer(to_, 0), result);
  }

  Value* EmitInteger() {
    const bool is_signed = IsSigned(from_);
    switch (op_) {
      case kNeg: return b_.CreateNeg(x_);
      case kAbs:
        return is_signed ? b_.CreateBinaryIntrinsic(llvm::Intrinsic::abs, x_, b_.getFalse()) : x_;
      case kAdd: return b_.CreateAdd(x_, y_);
      case kSub: return b_.CreateSub(x_, y_);
      case kMul: return b_.CreateMul(x_, y_);
      case kDiv: return Divide();
      case kRem: return b_.CreateSub(x_, b_.CreateMul(Divide(), y_));
      case kMax: return Intrinsic(is_signed ? llvm::Intrinsic::smax : llvm::Intrinsic::umax);
      case kMin: return Intrinsic(is_signed ? llvm::Intrinsic::smin : llvm::Intrinsic::umin);
      case kPow: return IntegerPower();
      case kEqual: return b_.CreateICmpEQ(x_, y_);
      case kNotEqual: return b_.CreateICmpNE(x_, y_);
      case kLess: return is_signed ? b_.CreateICmpSLT(x_, y_) : b_.CreateICmpULT(x_, y_);
      case kLessEqual: return is_signed ? b_.CreateICmpSLE(x_, y_) : b_.CreateICmpULE(x_, y_);
      case kNot: return b_.CreateNot(x_);
      case kAnd: return b_.CreateAnd(x_, y_);
      case kOr: return b_.CreateOr(x_, y_);
      case kXor: return b_.CreateXor(x_, y_);
      case kShiftLeft: return b_.CreateShl(x_, y_);
      case kShiftRight: return is_signed ? b_.CreateAShr(x_, y_) : b_.CreateLShr(x_, y_);
      case kCountLeadingZeros:
        return b_.CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, x_, b_.getFalse());
      case kCountOnes: return Intrinsic(llvm::Intrinsic::ctpop);
      default: throw InternalError(Cat(Name(op_), " of ", from_));
    }
  }

  // Processors divide vectors of floats only. With twice the integers' bits that is exact.
  Value* Divide() {
    const bool is_signed = IsSigned(from_);
    if (SizeOf(from_) == 8 || lanes_ == 1 || llvm::isa<llvm::Constant>(y_)) {
      return is_signed ? b_.CreateSDiv(x_, y_) : b_.CreateUDiv(x_, y_);
    }
    const auto widen = [&](Value* value) {
      llvm::Type* real = TypeOf(SizeOf(from_) == 4 ? kFloat64 : kFloat32);
      return is_signed ? b_.CreateSIToFP(value, real) : b_.CreateUIToFP(value, real);
    };
    Value* quotient = b_.CreateFDiv(widen(x_), widen(y_));
    return is_signed ? b_.CreateFPToSI(quotient, TypeOf(to_))
                     : b_.CreateFPToUI(quotient, TypeOf(to_));
  }

  // Squares and multiplies until no lane has exponent bits left.
  Value* IntegerPower() {
    llvm::BasicBlock* before = b_.GetInsertBlock();
    auto* loop = llvm::BasicBlock::Create(b_.getContext(), "power", before->getParent());
    auto* after = llvm::BasicBlock::Create(b_.getContext(), "power.end", before->getParent());
    b_.CreateBr(loop);
    b_.SetInsertPoint(loop);
    const auto carried = [&](Value* first) {
      llvm::PHINode* phi = b_.CreatePHI(first->getType(), 2);
      phi->addIncoming(first, before);
      return phi;
    };
    llvm::PHINode* product = carried(Integer(to_, 1));
    llvm::PHINode* base = carried(x_);
    llvm::PHINode* exponent = carried(y_);
    Value* is_odd = b_.CreateTrunc(exponent, TypeOf(kBool));
    Value* result = b_.CreateSelect(is_odd, b_.CreateMul(product, base), product);
    Value* rest = b_.CreateLShr(exponent, 1);
    product->addIncoming(result, loop);
    base->addIncoming(b_.CreateMul(base, base), loop);
    exponent->addIncoming(rest, loop);
    Value* is_unfinished = b_.CreateIsNotNull(rest);
    b_.CreateCondBr(lanes_ > 1 ? b_.CreateOrReduce(is_unfinished) : is_unfinished, loop, after);
    b_.SetInsertPoint(after);
    return result;
  }

  Value* EmitFloat() {
    switch (op_) {
      case kNeg: return b_.CreateFNeg(x_);
      case kAbs: return Intrinsic(llvm::Intrinsic::fabs);
      case kAdd: return b_.CreateFAdd(x_, y_);
      case kSub: return b_.CreateFSub(x_, y_);
      case kMul: return b_.CreateFMul(x_, y_);
      case kDiv: return b_.CreateFDiv(x_, y_);
      case kRem: return b_.CreateFRem(x_, y_);
      case kMax: return Extremum(llvm::CmpInst::FCMP_OGT);
      case kMaxOrEither: return Winner(llvm::CmpInst::FCMP_OGT);
      case kMin: return Extremum(llvm::CmpInst::FCMP_OLT);
      case kEqual: return b_.CreateFCmpOEQ(x_, y_);
      case kNotEqual: return b_.CreateFCmpUNE(x_, y_);
      case kLess: return b_.CreateFCmpOLT(x_, y_);
      case kLessEqual: return b_.CreateFCmpOLE(x_, y_);
      case kMulAdd: return Intrinsic(llvm::Intrinsic::fmuladd);
      case kScaleByPowerOfTwo: return ScaleByPowerOfTwo();
      case kCopySign: return Intrinsic(llvm::Intrinsic::copysign);
      case kFloor: return Intrinsic(llvm::Intrinsic::floor);
      case kCeil: return Intrinsic(llvm::Intrinsic::ceil);
      case kTrunc: return Intrinsic(llvm::Intrinsic::trunc);
      case kSqrt: return Intrinsic(llvm::Intrinsic::sqrt);
      default: return CallMathLibrary();
    }
  }

  // One instruction, which yields x for equal operands or if either is NaN.
  Value* Winner(llvm::CmpInst::Predicate beats) {
    return b_.CreateSelect(b_.CreateFCmp(beats, y_, x_), y_, x_);
  }

  Value* Extremum(llvm::CmpInst::Predicate beats) {
    Value* best = Winner(beats);
    if (llvm::PatternMatch::match(y_, llvm::PatternMatch::m_NonNaN())) return best;
    return b_.CreateSelect(b_.CreateFCmpORD(y_, y_), best, y_);
  }

  Value* ScaleByPowerOfTwo() {
    Check(vector_bytes_ == 64, "only AVX-512 has an instruction that scales");
    constexpr int kCurrentRounding = 4;
    const int width = vector_bytes_ / SizeOf(from_);
    const auto instruction = from_ == kFloat32 ? llvm::Intrinsic::x86_avx512_mask_scalef_ps_512
                                               : llvm::Intrinsic::x86_avx512_mask_scalef_pd_512;
    Value* all_lanes = llvm::Constant::getAllOnesValue(b_.getIntNTy(width));
    return InPieces(operands_, width, [&](Operands piece) {
      return b_.CreateIntrinsic(
          instruction, {},
          {piece[0], piece[1], piece[0], all_lanes, b_.getInt32(kCurrentRounding)});
    });
  }

  // Always the float64 function at the full width, so float32 results are all but correctly rounded
  // and none depends on where in a loop it falls.
  Value* CallMathLibrary() {
    std::vector<Value*> wide;
    for (Value* operand : operands_) wide.push_back(b_.CreateFPExt(operand, TypeOf(kFloat64)));
    const int width = kHasVectorMathLibrary ? vector_bytes_ / 8 : 1;
    // The x86-64 vector function ABI names the instruction set, the lanes and each vector operand.
    const char instruction_set = width == 8 ? 'e' : width == 4 ? 'd' : 'b';
    const std::string name = width == 1 ? Cat(Name(op_))
                                        : Cat("_ZGV", instruction_set, "N", width,
                                              std::string(wide.size(), 'v'), "_", Name(op_));
    llvm::Type* type = ValueType(b_.getContext(), {kFloat64, width});
    const llvm::FunctionCallee function = b_.GetInsertBlock()->getModule()->getOrInsertFunction(
        name, llvm::FunctionType::get(type, std::vector(wide.size(), type), false));
    Value* result = InPieces(wide, width, [&](Operands piece) {
      llvm::CallInst* call = b_.CreateCall(function, piece);
      call->setDoesNotAccessMemory();
      call->setDoesNotThrow();
      call->addFnAttr(llvm::Attribute::WillReturn);
      return call;
    });
    return b_.CreateFPTrunc(result, TypeOf(to_));
  }

  // `count` lanes from `first` on. Where there are fewer, they repeat.
  Value* Slice(Value* value, int first, int count) {
    if (lanes_ == count) return value;
    if (lanes_ == 1) return b_.CreateVectorSplat(count, value);
    if (count == 1) return b_.CreateExtractElement(value, first);
    std::vector<int> picks(count);
    for (int lane = 0; lane < count; ++lane) picks[lane] = (first + lane) % lanes_;
    return b_.CreateShuffleVector(value, picks);
  }

  // Applies something that takes exactly `width` lanes.
  Value* InPieces(Operands operands, int width, llvm::function_ref<Value*(Operands)> apply) {
    std::vector<Value*> results;
    for (int first = 0; first < lanes_; first += width) {
      std::vector<Value*> piece;
      for (Value* operand : operands) piece.push_back(Slice(operand, first, width));
      Value* result = apply(piece);
      results.push_back(width == 1 ? b_.CreateVectorSplat(1, result) : result);
    }
    if (lanes_ == 1) return b_.CreateExtractElement(results.front(), uint64_t{0});
    if (results.size() > 1) return llvm::concatenateVectors(b_, results);
    if (lanes_ == width) return results.front();
    return b_.CreateShuffleVector(results.front(), llvm::createSequentialMask(0, lanes_, 0));
  }

  llvm::IRBuilder<>& b_;
  ScalarOp op_;
  Operands operands_;
  Value* x_;
  Value* y_;
  DType from_;
  DType to_;
  int lanes_;
  int vector_bytes_;
};

}  // namespace

llvm::Type* ValueType(llvm::LLVMContext& context, ir::Type type) {
  llvm::Type* element =
      llvm::Type::getIntNTy(context, type.dtype == kBool ? 1 : 8 * SizeOf(type.dtype));
  if (type.dtype == kFloat32) element = llvm::Type::getFloatTy(context);
  if (type.dtype == kFloat64) element = llvm::Type::getDoubleTy(context);
  return type.lanes == 1 ? element : llvm::FixedVectorType::get(element, type.lanes);
}

Value* EmitOperation(llvm::IRBuilder<>& builder, const Operation& operation, int vector_bytes) {
  return OperationEmitter(builder, operation, vector_bytes).Emit();
}

}  // namespace cinn::llvm_backend
