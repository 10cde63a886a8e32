#include "cinn/saving/encode.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/saving/crc32.h"
#include "cinn/saving/format.h"
#include "cinn/saving/utf8.h"

namespace cinn::saving {
namespace {

// Appends the format's fields to a string.
class FieldWriter {
 public:
  explicit FieldWriter(std::string& bytes) : bytes_(&bytes) {}

  void Raw(const void* data, size_t size) { bytes_->append(static_cast<const char*>(data), size); }

  template <typename Value>
  void Number(Value value) {
    Raw(&value, sizeof(value));
  }

  // Also a position in a list.
  void Count(size_t count) {
    if (count > UINT32_MAX) {
      throw InvalidArgument(Cat("save: the program has a list or a text of ", count,
                                " items, and the format allows ", UINT32_MAX));
    }
    Number(static_cast<uint32_t>(count));
  }

  template <typename Value>
  void Numbers(const std::vector<Value>& values) {
    Count(values.size());
    for (const Value value : values) Number(value);
  }

  void Text(std::string_view text) {
    Count(text.size());
    bytes_->append(text);
  }

  void Label(std::string_view name) {
    if (!IsUtf8(name)) throw InvalidArgument(Cat("save: the name '", name, "' is not UTF-8"));
    Text(name);
  }

  void ElementType(DType dtype) {
    Number(static_cast<uint8_t>(std::ranges::find(kSavedDTypes, dtype) - kSavedDTypes.begin()));
  }

  void Type(const TensorType& type) {
    ElementType(type.dtype);
    Numbers(type.shape);
  }

 private:
  std::string* bytes_;
};

// Writes what follows the tensors, and lists those that it refers to.
class GraphWriter {
 public:
  GraphWriter(std::string& bytes, std::vector<Tensor>& tensors) : out_(bytes), tensors_(&tensors) {}

  void Write(const Program& program) {
    WriteDefinitions(program.inputs());
    out_.Count(program.size());
    for (const Instruction& instruction : program.instructions()) WriteInstruction(instruction);

    const std::vector<Variable> outputs = program.outputs();
    const std::vector<std::string> names = program.output_names();
    out_.Count(outputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      out_.Label(names[i]);
      out_.Count(variable_positions_.at(outputs[i]));
    }
  }

 private:
  void WriteDefinitions(const std::vector<Variable>& variables) {
    out_.Count(variables.size());
    for (const Variable& variable : variables) {
      variable_positions_.emplace(variable, variable_positions_.size());
      out_.Label(variable.id());
      out_.Type(variable.type());
    }
  }

  void WriteInstruction(const Instruction& instruction) {
    out_.Text(instruction.op_type());
    out_.Count(instruction.inputs().size());
    for (const Variable& operand : instruction.inputs()) {
      out_.Count(variable_positions_.at(operand));
    }
    out_.Count(instruction.attrs().size());
    for (const auto& [key, value] : instruction.attrs()) {
      out_.Text(key);
      std::visit([&](const auto& held) { WriteAttribute(held); }, value);
    }
    WriteDefinitions(instruction.outputs());
  }

  void WriteAttribute(Scalar number) {
    const uint64_t bits = number.bits();
    out_.Number(AttributeKind::kScalar);
    out_.ElementType(number.dtype());
    out_.Raw(&bits, SizeOf(number.dtype()));
  }

  void WriteAttribute(DType dtype) {
    out_.Number(AttributeKind::kDType);
    out_.ElementType(dtype);
  }

  void WriteAttribute(const std::string& text) {
    out_.Number(AttributeKind::kText);
    out_.Text(text);
  }

  void WriteAttribute(const std::vector<int64_t>& numbers) {
    out_.Number(AttributeKind::kInts);
    out_.Numbers(numbers);
  }

  void WriteAttribute(const std::vector<double>& numbers) {
    out_.Number(AttributeKind::kDoubles);
    out_.Numbers(numbers);
  }

  void WriteAttribute(const std::vector<std::string>& texts) {
    out_.Number(AttributeKind::kTexts);
    out_.Count(texts.size());
    for (const std::string& text : texts) out_.Text(text);
  }

  // Constants that share their elements, such as tied weights, share them in the file too.
  void WriteAttribute(const Tensor& tensor) {
    const auto [entry, is_new] = tensor_positions_.try_emplace(
        {reinterpret_cast<uintptr_t>(tensor.data()), tensor.dtype(), tensor.shape()},
        tensors_->size());
    if (is_new) tensors_->push_back(tensor);
    out_.Number(AttributeKind::kTensor);
    out_.Count(entry->second);
  }

  FieldWriter out_;
  std::vector<Tensor>* tensors_;
  std::map<std::tuple<uintptr_t, DType, Shape>, size_t> tensor_positions_;
  std::unordered_map<Variable, size_t> variable_positions_;
};

void CheckInputNamesDiffer(const Program& program) {
  std::set<std::string_view> names;
  for (const Variable& input : program.inputs()) {
    if (names.insert(input.id()).second) continue;
    throw InvalidArgument(Cat("save: the program has two inputs named '", input, "'"));
  }
}

std::string Header(uint64_t file_bytes) {
  std::string header(kSignature);
  FieldWriter out(header);
  out.Number(kVersion);
  out.Number(file_bytes);
  out.Number(Crc32(header));
  return header;
}

}  // namespace

Encoding::Encoding(const Program& program) {
  CheckInputNamesDiffer(program);
  GraphWriter(graph_, tensors_).Write(program);
  FieldWriter types(tensor_types_);
  types.Count(tensors_.size());
  for (const Tensor& tensor : tensors_) types.Type(tensor.type());
}

int64_t Encoding::size() const {
  int64_t bytes = kHeaderBytes + std::ssize(tensor_types_) + std::ssize(graph_) + kChecksumBytes;
  for (const Tensor& tensor : tensors_) bytes += tensor.type().num_bytes();
  return bytes;
}

void Encoding::WriteTo(const Sink& sink) const {
  uint32_t checksum = 0;
  const auto write_summed = [&](std::string_view bytes) {
    for (size_t start = 0; start < bytes.size(); start += kPieceBytes) {
      const std::string_view piece = bytes.substr(start, kPieceBytes);
      checksum = Crc32(piece, checksum);
      sink(piece);
    }
  };
  sink(Header(size()));
  write_summed(tensor_types_);
  for (const Tensor& tensor : tensors_) {
    const auto* elements = static_cast<const char*>(tensor.data());
    write_summed({elements, elements + tensor.type().num_bytes()});
  }
  write_summed(graph_);

  std::string trailer;
  FieldWriter(trailer).Number(checksum);
  sink(trailer);
}

}  // namespace cinn::saving
