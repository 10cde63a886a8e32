#include "cinn/frontend/net_builder.h"

#include <set>
#include <string_view>
#include <unordered_map>

#include "cinn/autodiff/grad.h"
#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/graph/names.h"
#include "cinn/graph/op_call.h"
#include "cinn/graph/program_builder.h"
#include "cinn/ops/table.h"
#include "cinn/runtime/frozen.h"

namespace cinn {
namespace {

bool HoldsExactly(DType dtype, Scalar value) {
  const Scalar converted = value.CastTo(dtype);
  // The round trip finds lost digits, and the comparison a wrapped sign.
  const bool survives = converted.CastTo(value.dtype()) == value || value.ToDouble() == 0;
  return survives && converted.ToDouble() == value.ToDouble();
}

std::string_view ContentsOf(const Tensor& tensor) {
  return {static_cast<const char*>(tensor.data()), static_cast<size_t>(tensor.type().num_bytes())};
}

// Of the length and a few hundred bytes, so that large weights are not read whole.
size_t Fingerprint(std::string_view contents) {
  constexpr size_t kSampleBytes = 512;
  const std::hash<std::string_view> hash;
  return contents.size() + hash(contents.substr(0, kSampleBytes)) +
         3 * hash(contents.substr(contents.size() / 2, kSampleBytes));
}

}  // namespace

// What the copies of a NetBuilder share. Every ProgramBuilder that users can reach is one.
struct NetBuilder::Recorder : ProgramBuilder {
  using ProgramBuilder::ProgramBuilder;

  int64_t NextStream() const { return streams.empty() ? 0 : *streams.rbegin() + 1; }

  // An unrolled loop may record the same weights at each step. They are then held and packed once.
  Tensor Intern(const Tensor& value) {
    Tensor& known = constants.try_emplace(Fingerprint(ContentsOf(value)), value).first->second;
    const bool is_same = known.type() == value.type() &&
                         (known.data() == value.data() || ContentsOf(known) == ContentsOf(value));
    if (!is_same) known = value;
    return known;
  }

  std::set<int64_t> streams;                     // Of the random ops.
  std::unordered_map<size_t, Tensor> constants;  // The latest with each fingerprint.
};

NetBuilder::NetBuilder(std::string name) : builder_(std::make_shared<Recorder>(std::move(name))) {
  CheckNameLength("NetBuilder", "name", builder_->name());
}

NetBuilder NetBuilder::Of(const Variable& variable) {
  auto builder = std::static_pointer_cast<Recorder>(ProgramBuilder::Of(variable));
  if (builder == nullptr) {
    throw InvalidArgument(
        Cat("variable '", variable, "' did not come from a NetBuilder that still exists"));
  }
  return NetBuilder(std::move(builder));
}

const std::string& NetBuilder::name() const { return builder_->name(); }

Program NetBuilder::Build(bool in_reverse) const { return builder_->Build(in_reverse); }

void NetBuilder::AppendInstruction(const Instruction& instruction) {
  if (!instruction.attrs().contains("stream")) {
    builder_->Append(instruction);
    return;
  }
  // A random op keeps its values, unless another one here already draws them.
  Attributes attrs = instruction.attrs();
  int64_t stream = OpCall(instruction.def(), instruction.inputs(), attrs).Int("stream");
  if (builder_->streams.contains(stream)) stream = builder_->NextStream();
  attrs["stream"] = Scalar(stream);
  builder_->Append(ProgramBuilder::Assemble(instruction.def(), instruction.inputs(),
                                            std::move(attrs), instruction.outputs()));
  builder_->streams.insert(stream);
}

std::vector<Variable> NetBuilder::RecordSeveral(std::string_view op, std::vector<Variable> operands,
                                                Attributes attrs) {
  return builder_->Record(ops::Find(op), std::move(operands), std::move(attrs));
}

Variable NetBuilder::Record(std::string_view op, std::vector<Variable> operands, Attributes attrs,
                            const std::string& result_id) {
  return builder_->Record(ops::Find(op), std::move(operands), std::move(attrs), result_id).front();
}

// Inputs and constants.

Variable NetBuilder::CreateInput(DType dtype, const Shape& shape, const std::string& id_hint) {
  if (const std::string problem = ShapeProblem(shape); !problem.empty()) {
    throw InvalidArgument(Cat("create_input: argument 'shape' ", problem, ": ", ToString(shape)));
  }
  CheckNameLength("create_input", "id_hint", id_hint);
  return CreateInput(builder_->NewVariable(id_hint, {dtype, shape}));
}

Variable NetBuilder::CreateInput(const Variable& variable) { return builder_->AddInput(variable); }

Variable NetBuilder::Constant(const Tensor& value, const std::string& name) {
  const bool is_frozen = IsFrozen(TensorInternals::Memory(value));
  return Record("constant", {}, {{"value", builder_->Intern(is_frozen ? value : value.Clone())}},
                name);
}

Variable NetBuilder::Constant(Scalar value, const std::string& name) {
  return FillConstant({1}, value, name);
}

Variable NetBuilder::FillConstant(const Shape& shape, Scalar value, const std::string& name,
                                  DType dtype) {
  return Record("fill_constant", {}, {{"shape", shape}, {"value", value}, {"dtype", dtype}}, name);
}

Variable NetBuilder::FillConstant(const Shape& shape, Scalar value, const std::string& name) {
  return FillConstant(shape, value, name, value.dtype());
}

Variable NetBuilder::ScalarLike(const Variable& x, Scalar value) {
  if (!IsFloat(x.dtype()) && !HoldsExactly(x.dtype(), value)) {
    throw InvalidArgument(Cat("cannot combine ", value, " with '", x, "', which is ", x.type(),
                              ": ", x.dtype(),
                              " cannot hold that number; cast the variable first"));
  }
  return FillConstant({}, value, "", x.dtype());
}

Variable NetBuilder::Arange(Scalar start, Scalar stop, Scalar step, DType dtype) {
  return Record("arange", {}, {{"start", start}, {"stop", stop}, {"step", step}, {"dtype", dtype}});
}

// Gradients.

std::vector<Variable> NetBuilder::Grad(const std::vector<Variable>& outputs,
                                       const std::vector<Variable>& inputs) {
  return Grad(outputs, inputs, std::vector<std::optional<Variable>>(outputs.size()));
}

std::vector<Variable> NetBuilder::Grad(const std::vector<Variable>& outputs,
                                       const std::vector<Variable>& inputs,
                                       const std::vector<std::optional<Variable>>& grad_outputs) {
  return autodiff::Grad(*builder_, outputs, inputs, grad_outputs);
}

// Random numbers.

// The stream keeps two ops with one seed from drawing the same values, or being merged.
std::vector<Variable> NetBuilder::RecordRandom(std::string_view op, std::vector<Variable> operands,
                                               Attributes attrs) {
  attrs.emplace("stream", Scalar(builder_->NextStream()));
  std::vector<Variable> results = RecordSeveral(op, std::move(operands), std::move(attrs));
  builder_->streams.insert(builder_->NextStream());
  return results;
}

Variable NetBuilder::GaussianRandom(const Shape& shape, double mean, double std, Scalar seed,
                                    DType dtype) {
  const Attributes attrs = {
      {"shape", shape}, {"mean", mean}, {"std", std}, {"seed", seed}, {"dtype", dtype}};
  return RecordRandom("gaussian_random", {}, attrs).front();
}

Variable NetBuilder::UniformRandom(const Shape& shape, double min, double max, Scalar seed,
                                   DType dtype, int64_t diag_num, int64_t diag_step,
                                   double diag_val) {
  const Attributes attrs = {{"shape", shape},         {"min", min},          {"max", max},
                            {"seed", seed},           {"dtype", dtype},      {"diag_num", diag_num},
                            {"diag_step", diag_step}, {"diag_val", diag_val}};
  return RecordRandom("uniform_random", {}, attrs).front();
}

Variable NetBuilder::RandInt(const Shape& shape, int64_t min, int64_t max, Scalar seed,
                             DType dtype) {
  const Attributes attrs = {
      {"shape", shape}, {"min", min}, {"max", max}, {"seed", seed}, {"dtype", dtype}};
  return RecordRandom("randint", {}, attrs).front();
}

std::vector<Variable> NetBuilder::Dropout(const Variable& x, double dropout_prob,
                                          const std::string& dropout_implementation, bool is_test,
                                          Scalar seed) {
  return RecordRandom("dropout", {x},
                      {{"dropout_prob", dropout_prob},
                       {"dropout_implementation", dropout_implementation},
                       {"is_test", is_test},
                       {"seed", seed}});
}

}  // namespace cinn
