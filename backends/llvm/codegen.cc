#include "backends/llvm/codegen.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include <map>

#include "backends/llvm/host_launcher.h"
#include "backends/llvm/register_tiles.h"
#include "backends/llvm/scalar_ops.h"
#include "cinn/common/text.h"

namespace cinn::llvm_backend {
namespace {

using llvm::Value;

class KernelEmitter {
 public:
  KernelEmitter(llvm::Function& entry, const ir::Function& function, int vector_bytes)
      : entry_(entry),
        function_(function),
        vector_bytes_(vector_bytes),
        b_(NewBlock("entry")),
        values_(function.values.size()) {}

  void Emit() {
    BindBuffers(entry_.getArg(0), entry_.getArg(3));
    for (const ir::Type type : function_.registers)
      registers_.push_back(b_.CreateAlloca(TypeOf(type)));
    EmitTasks(function_.tasks, entry_.getArg(1), entry_.getArg(2));
    // Streaming stores are not ordered with the release that ends a parallel job.
    if (has_streamed_) b_.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent);
    b_.CreateRetVoid();
  }

 private:
  struct Buffer {
    Value* start;
    llvm::MDNode* alias_class;  // Tells LLVM that no other buffer overlaps this one.
  };

  llvm::BasicBlock* NewBlock(const char* name) const {
    return llvm::BasicBlock::Create(entry_.getContext(), name, &entry_);
  }

  llvm::Type* TypeOf(ir::Type type) const { return ValueType(entry_.getContext(), type); }
  llvm::Type* StoredType(ir::Type type) const {
    return TypeOf({type.dtype == kBool ? kUInt8 : type.dtype, type.lanes});
  }

  void BindBuffers(Value* arguments, Value* scratch) {
    llvm::MDBuilder metadata(entry_.getContext());
    llvm::MDNode* root = metadata.createTBAARoot("buffers");
    const std::vector<int64_t> scratch_offsets = ScratchOffsets(function_);
    int argument = 0;
    for (size_t id = 0; id < function_.buffers.size(); ++id) {
      const std::string name = "b" + std::to_string(id);
      Value* start = function_.buffers[id].role == ir::Buffer::Role::kScratch
                         ? b_.CreateConstGEP1_64(b_.getInt8Ty(), scratch, scratch_offsets[id], name)
                         : static_cast<Value*>(b_.CreateLoad(
                               b_.getPtrTy(),
                               b_.CreateConstGEP1_64(b_.getPtrTy(), arguments, argument++), name));
      llvm::MDNode* type = metadata.createTBAAScalarTypeNode(name, root);
      buffers_.push_back({start, metadata.createTBAAStructTagNode(type, type, 0)});
    }
  }

  // Indices.

  Value* Splat(Value* value, int lanes) {
    return lanes == 1 || value->getType()->isVectorTy() ? value
                                                        : b_.CreateVectorSplat(lanes, value);
  }

  // A vector of `lanes` if it depends on the lane, and otherwise a scalar.
  Value* EmitAtom(const Atom& atom, int lanes) {
    if (atom.is_variable()) {
      return atom.variable == ir::kLane ? b_.CreateStepVector(TypeOf({kInt64, lanes}))
                                        : variables_.at(atom.variable);
    }
    Value* operand = EmitIndex(atom.operand, lanes);
    Value* bound = llvm::ConstantInt::getSigned(operand->getType(), atom.bound);
    if (atom.kind == Atom::Kind::kMin) {
      return b_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, operand, bound);
    }
    // Vectors of 64-bit integers are divided one lane at a time.
    const bool narrows = operand->getType()->isVectorTy() && atom.operand.range().max <= UINT32_MAX;
    llvm::Type* type = narrows ? TypeOf({kUInt32, lanes}) : operand->getType();
    const auto op =
        atom.kind == Atom::Kind::kMod ? llvm::Instruction::URem : llvm::Instruction::UDiv;
    return b_.CreateZExt(
        b_.CreateBinOp(op, b_.CreateTrunc(operand, type), b_.CreateTrunc(bound, type)),
        operand->getType());
  }

  Value* EmitIndex(const Index& index, int lanes = 1) {
    Value* sum = nullptr;
    const auto add = [&](Value* term) {
      const bool is_vector =
          term->getType()->isVectorTy() || (sum != nullptr && sum->getType()->isVectorTy());
      const int width = is_vector ? lanes : 1;
      sum = sum == nullptr ? term : b_.CreateAdd(Splat(sum, width), Splat(term, width));
    };
    for (const auto& [atom, coefficient] : index.terms()) {
      Value* term = EmitAtom(*atom, lanes);
      Value* factor = llvm::ConstantInt::getSigned(term->getType(), coefficient);
      add(coefficient == 1 ? term : b_.CreateMul(term, factor));
    }
    if (index.constant() != 0 || sum == nullptr) add(b_.getInt64(index.constant()));
    return sum;
  }

  // Memory.

  // The address of one element. Terms are added from the outermost loop's in, so that those which
  // a loop does not change can move out of it.
  Value* Pointer(int buffer, const Index& offset) {
    llvm::Type* element = StoredType({function_.buffers[buffer].dtype});
    Value* pointer = buffers_[buffer].start;
    const auto advance = [&](const Index& by) {
      if (by != 0) pointer = b_.CreateGEP(element, pointer, EmitIndex(by));
    };
    Index rest = offset.PlusTerms(-offset.constant());
    const Index innermost = TermsWith(rest, innermost_variable_);
    advance(rest.PlusTerms(innermost * -1));
    advance(innermost);
    advance(offset.constant());
    return pointer;
  }

  static Index TermsWith(const Index& index, int variable) {
    Index terms;
    for (const Index::Term& term : index.terms()) {
      if (Index(term).DependsOn(variable)) terms = terms.PlusTerms(Index(term));
    }
    return terms;
  }

  Value* Emit(const ir::Displacement& displacement) {
    Value* index = values_[displacement.value];
    return b_.CreateMul(index, llvm::ConstantInt::getSigned(index->getType(), displacement.stride));
  }

  // One pointer if the lanes are consecutive, and otherwise one for each.
  Value* Pointers(const ir::Address& address, int lanes,
                  const std::optional<ir::Displacement>& displacement = {}) {
    llvm::Type* element = StoredType({function_.buffers[address.buffer].dtype});
    const Index varying = TermsWith(address.offset, ir::kLane);
    const Index common = address.offset.PlusTerms(varying * -1);
    Value* base = Pointer(address.buffer, common);
    Value* moved = displacement ? Emit(*displacement) : nullptr;
    const bool is_scattered = moved != nullptr && moved->getType()->isVectorTy();
    if (moved != nullptr && !is_scattered) base = b_.CreateGEP(element, base, moved);
    if (!is_scattered && varying == Index::Variable(ir::kLane, lanes)) return base;

    Value* distances = Splat(EmitIndex(varying, lanes), lanes);
    Range range = varying.range();
    if (is_scattered) {
      distances = varying == 0 ? moved : b_.CreateAdd(distances, moved);
      range = {-common.range().max, function_.buffers[address.buffer].size - common.range().min};
    }
    if (range.min >= INT32_MIN && range.max <= INT32_MAX) {
      distances = b_.CreateTrunc(distances, TypeOf({kInt32, lanes}));
    }
    return b_.CreateGEP(element, base, distances);
  }

  Value* Mask(ir::LaneMask mask, int lanes) {
    std::vector<llvm::Constant*> bits(lanes);
    for (int lane = 0; lane < lanes; ++lane) bits[lane] = b_.getInt1((mask >> lane & 1) != 0);
    return llvm::ConstantVector::get(bits);
  }

  llvm::Instruction* Tagged(llvm::Instruction* access, int buffer) const {
    access->setMetadata(llvm::LLVMContext::MD_tbaa, buffers_[buffer].alias_class);
    return access;
  }

  // Users' arrays need no alignment.
  static constexpr llvm::Align kUnaligned{};

  Value* Emit(const ir::Load& load, ir::Type type) {
    const ir::Address& address = load.address;
    llvm::Type* stored = StoredType(type);
    Value* pointer = Pointers(address, type.lanes, load.displacement);
    Value* zeros = llvm::Constant::getNullValue(stored);
    llvm::Instruction* access = nullptr;
    if (pointer->getType()->isVectorTy()) {
      access =
          b_.CreateMaskedGather(stored, pointer, kUnaligned, Mask(address.mask, type.lanes), zeros);
    } else if (address.mask != ir::FirstLanes(type.lanes)) {
      access =
          b_.CreateMaskedLoad(stored, pointer, kUnaligned, Mask(address.mask, type.lanes), zeros);
    } else {
      access = b_.CreateAlignedLoad(stored, pointer, kUnaligned);
    }
    Tagged(access, address.buffer);
    return type.dtype == kBool ? b_.CreateIsNotNull(access) : access;
  }

  void Emit(const ir::Store& store) {
    const ir::Address& address = store.address;
    const ir::Type type = function_.values[store.value];
    Value* value = b_.CreateZExt(values_[store.value], StoredType(type));
    Value* pointer = Pointers(address, type.lanes);
    llvm::Instruction* access = nullptr;
    if (pointer->getType()->isVectorTy()) {
      access = b_.CreateMaskedScatter(value, pointer, kUnaligned, Mask(address.mask, type.lanes));
    } else if (address.mask != ir::FirstLanes(type.lanes)) {
      access = b_.CreateMaskedStore(value, pointer, kUnaligned, Mask(address.mask, type.lanes));
    } else if (store.is_streaming) {
      const int bytes = type.lanes * SizeOf(type.dtype);
      access = b_.CreateAlignedStore(value, pointer, llvm::Align(std::min(bytes, vector_bytes_)));
      access->setMetadata(
          llvm::LLVMContext::MD_nontemporal,
          llvm::MDNode::get(b_.getContext(), llvm::ConstantAsMetadata::get(b_.getInt32(1))));
      has_streamed_ = true;
    } else {
      access = b_.CreateAlignedStore(value, pointer, kUnaligned);
    }
    Tagged(access, address.buffer);
  }

  void Emit(const ir::Report& report) {
    const int lanes = function_.values[report.value].lanes;
    Value* failed = b_.CreateAnd(b_.CreateBitCast(values_[report.condition], b_.getIntNTy(lanes)),
                                 b_.getIntN(lanes, report.mask));
    const auto store = [&] {
      Value* value = values_[report.value];
      if (lanes > 1) {
        value = b_.CreateExtractElement(
            value, b_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, failed, b_.getTrue()));
      }
      llvm::StoreInst* access =
          b_.CreateAlignedStore(value, buffers_[report.buffer].start, llvm::Align(sizeof(int64_t)));
      access->setAtomic(llvm::AtomicOrdering::Unordered);
      Tagged(access, report.buffer);
    };
    EmitIf(b_.CreateIsNotNull(failed), store,
           llvm::MDBuilder(b_.getContext()).createUnlikelyBranchWeights());
  }

  void Emit(const ir::Prefetch& prefetch) {
    const bool is_written = function_.buffers[prefetch.buffer].role != ir::Buffer::Role::kInput;
    constexpr int kKeepInAllCaches = 3;
    constexpr int kDataCache = 1;
    b_.CreateIntrinsic(llvm::Intrinsic::prefetch, {b_.getPtrTy()},
                       {Pointer(prefetch.buffer, prefetch.offset), b_.getInt32(is_written ? 1 : 0),
                        b_.getInt32(kKeepInAllCaches), b_.getInt32(kDataCache)});
  }

  // Other expressions.

  Value* Emit(const ir::Constant& constant, ir::Type type) {
    const Scalar& value = constant.value;
    const ir::Type bits{value.dtype() == kBool ? kBool : UnsignedOfSize(SizeOf(value.dtype())),
                        type.lanes};
    return b_.CreateBitCast(llvm::ConstantInt::get(TypeOf(bits), value.bits()), TypeOf(type));
  }

  Value* Emit(const ir::IndexValue& value, ir::Type type) {
    return Splat(EmitIndex(value.index, type.lanes), type.lanes);
  }

  Value* Emit(const ir::Map& map, ir::Type type) {
    llvm::SmallVector<Value*, 3> operands;
    for (const ir::ValueId operand : map.operands) operands.push_back(values_[operand]);
    const DType from = function_.values[map.operands.back()].dtype;
    return EmitOperation(b_, {map.op, operands, from, type}, vector_bytes_);
  }

  Value* Emit(const ir::Shuffle& shuffle, ir::Type type) {
    Value* first = values_[shuffle.first];
    Value* second = values_[shuffle.second];
    const int width = function_.values[shuffle.first].lanes;
    if (width == 1 && first == second) return Splat(first, type.lanes);
    if (width == 1) {
      first = b_.CreateVectorSplat(1, first);
      second = b_.CreateVectorSplat(1, second);
    }
    const int pick = std::max(0, shuffle.lanes.front());
    if (type.lanes == 1)
      return b_.CreateExtractElement(pick < width ? first : second, pick % width);
    return b_.CreateShuffleVector(Settled(first), Settled(second), shuffle.lanes);
  }

  // Whether LLVM must not look from a shuffle into this operand of it.
  static bool NeedsFence(const Value* value) {
    // It searches chains of shuffles for shorter ones, at a cost that soars with their depth.
    if (const auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(value)) {
      return !shuffle->changesLength() && value->getType()->isFPOrFPVectorTy();
    }
    // It narrows arithmetic to the lanes that are picked. With AVX-512, LLVM 19 then finds no
    // instruction for some widenings from 32 to 64 bits.
    const auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
    return instruction != nullptr && !instruction->hasMetadata(llvm::LLVMContext::MD_tbaa) &&
           value->getType()->getPrimitiveSizeInBits() % 128 == 0;
  }

  // A fence emits no instruction. It takes only floats.
  Value* Settled(Value* value) {
    if (!NeedsFence(value)) return value;
    Value*& settled = fences_[{value, b_.GetInsertBlock()}];
    if (settled == nullptr) {
      llvm::Type* type = value->getType();
      const int words = static_cast<int>(type->getPrimitiveSizeInBits() / 32);
      llvm::Type* floats = type->isFPOrFPVectorTy() ? type : TypeOf({kFloat32, words});
      Value* fence = b_.CreateArithmeticFence(b_.CreateBitCast(value, floats), floats);
      settled = b_.CreateBitCast(fence, type);
    }
    return settled;
  }

  Value* Emit(const ir::Read& read, ir::Type type) {
    return b_.CreateLoad(TypeOf(type), registers_[read.source]);
  }

  // A task has one thread here, so it has nobody to ask or to wait for.
  Value* Emit(const ir::Exchange& exchange, ir::Type /*type*/) { return values_[exchange.value]; }
  void Emit(const ir::Barrier& /*barrier*/) {}

  // Other statements.

  void Emit(const ir::Bind& bind) { variables_[bind.variable] = EmitIndex(bind.index); }

  void Emit(const ir::Let& let) {
    const ir::Type type = function_.values[let.value];
    values_[let.value] =
        std::visit([&](const auto& expression) { return Emit(expression, type); }, let.expression);
  }

  void Emit(const ir::Assign& assign) {
    b_.CreateStore(values_[assign.value], registers_[assign.destination]);
  }

  void EmitIf(Value* condition, llvm::function_ref<void()> body, llvm::MDNode* weights = nullptr) {
    llvm::BasicBlock* then = NewBlock("then");
    llvm::BasicBlock* after = NewBlock("then.end");
    b_.CreateCondBr(condition, then, after, weights);
    b_.SetInsertPoint(then);
    body();
    b_.CreateBr(after);
    after->moveAfter(b_.GetInsertBlock());
    b_.SetInsertPoint(after);
  }

  void Emit(const ir::If& branch) {
    const auto relation = branch.is_less ? llvm::CmpInst::ICMP_SLT : llvm::CmpInst::ICMP_EQ;
    EmitIf(b_.CreateICmp(relation, EmitIndex(branch.index), b_.getInt64(branch.bound)),
           [&] { Emit(branch.body); });
  }

  void Emit(const ir::For& loop) {
    Value* count = EmitIndex(loop.count);
    const auto run = [&] { EmitLoop(loop, b_.getInt64(0), count); };
    if (loop.count.range().min > 0) {
      run();
    } else {
      EmitIf(b_.CreateICmpSGT(count, b_.getInt64(0)), run);
    }
  }

  // Around a single task, a loop would only make LLVM hoist values out of it and then spill them.
  void EmitTasks(const ir::For& tasks, Value* begin, Value* end) {
    if (tasks.count != 1) return EmitLoop(tasks, begin, end);
    variables_[tasks.variable] = b_.getInt64(0);
    innermost_variable_ = tasks.variable;
    Emit(tasks.body);
  }

  // Runs at least once.
  void EmitLoop(const ir::For& loop, Value* begin, Value* end) {
    llvm::BasicBlock* before = b_.GetInsertBlock();
    llvm::BasicBlock* body = NewBlock("for");
    b_.CreateBr(body);
    b_.SetInsertPoint(body);
    llvm::PHINode* variable = b_.CreatePHI(b_.getInt64Ty(), 2, "i" + llvm::Twine(loop.variable));
    variable->addIncoming(begin, before);
    variables_[loop.variable] = variable;
    const int enclosing = std::exchange(innermost_variable_, loop.variable);
    Emit(loop.body);
    innermost_variable_ = enclosing;

    Value* next = b_.CreateAdd(variable, b_.getInt64(1), "", /*HasNUW=*/true, /*HasNSW=*/true);
    variable->addIncoming(next, b_.GetInsertBlock());
    llvm::BasicBlock* after = NewBlock("for.end");
    b_.CreateCondBr(b_.CreateICmpNE(next, end), body, after);
    b_.SetInsertPoint(after);
  }

  void Emit(const ir::Block& block) {
    for (const ir::Statement& statement : block) {
      std::visit([&](const auto& kind) { Emit(kind); }, statement.kind);
    }
  }

  llvm::Function& entry_;
  const ir::Function& function_;
  int vector_bytes_;
  llvm::IRBuilder<> b_;
  std::vector<Value*> values_;
  std::vector<Value*> registers_;
  std::vector<Buffer> buffers_;
  std::map<int, Value*> variables_;
  std::map<std::pair<Value*, llvm::BasicBlock*>, Value*> fences_;
  int innermost_variable_ = ir::kLane;
  bool has_streamed_ = false;
};

}  // namespace

void EmitKernel(llvm::Module& module, const ir::Function& function, const std::string& name,
                int vector_bytes) {
  llvm::IRBuilder<> types(module.getContext());
  auto* signature = llvm::FunctionType::get(
      types.getVoidTy(),
      {types.getPtrTy(), types.getInt64Ty(), types.getInt64Ty(), types.getPtrTy()},
      /*isVarArg=*/false);
  auto* entry = llvm::Function::Create(signature, llvm::Function::ExternalLinkage, name, module);
  entry->setDoesNotThrow();
  // Otherwise LLVM splits 512-bit vectors in two on some processors that have them.
  for (const char* attribute : {"prefer-vector-width", "min-legal-vector-width"}) {
    entry->addFnAttr(attribute, Cat(8 * vector_bytes));
  }
  KernelEmitter(*entry, function, vector_bytes).Emit();
  PinRegisterTiles(*entry, vector_bytes);
}

}  // namespace cinn::llvm_backend
