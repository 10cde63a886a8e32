#include "cinn/saving/decode.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/graph/op_def.h"
#include "cinn/graph/program_builder.h"
#include "cinn/ops/table.h"
#include "cinn/saving/crc32.h"
#include "cinn/saving/format.h"
#include "cinn/saving/utf8.h"

namespace cinn::saving {
namespace {

template <typename... Parts>
InvalidArgument Refusal(const Parts&... parts) {
  return InvalidArgument(Cat(parts...));
}

// Reads the format's fields from the bytes between the header and the last checksum. A list grows
// as its items arrive, so a false count allocates nothing.
class FieldReader {
 public:
  FieldReader(int64_t size, const Source& source) : remaining_(size), source_(&source) {}

  int64_t remaining() const { return remaining_; }

  // Comes before any allocation of a size that the file gives.
  void Require(int64_t bytes) const {
    if (bytes > remaining_)
      throw Refusal("it needs ", bytes, " bytes, and ", remaining_, " remain");
  }

  void Raw(void* data, int64_t bytes) {
    Require(bytes);
    for (int64_t start = 0; start < bytes; start += kPieceBytes) {
      const std::span piece(static_cast<char*>(data) + start, std::min(bytes - start, kPieceBytes));
      (*source_)(piece);
      checksum_ = Crc32({piece.data(), piece.size()}, checksum_);
    }
    remaining_ -= bytes;
  }

  template <typename Value>
  Value Number() {
    Value value{};
    Raw(&value, sizeof(value));
    return value;
  }

  uint32_t Count() { return Number<uint32_t>(); }

  // A string, or a vector of numbers.
  template <typename Sequence>
  Sequence Packed() {
    const int64_t count = Count();
    const int64_t bytes = count * sizeof(typename Sequence::value_type);
    Require(bytes);
    Sequence items(count, 0);
    Raw(items.data(), bytes);
    return items;
  }

  template <typename ReadItem>
  auto List(ReadItem read_item) {
    std::vector<decltype(read_item())> items;
    for (const uint32_t count = Count(); items.size() < count;) items.push_back(read_item());
    return items;
  }

  std::string Text() { return Packed<std::string>(); }

  std::string Label() {
    std::string name = Text();
    if (name.size() > kMaxNameBytes) {
      throw Refusal("a name has ", name.size(), " bytes, and may have ", kMaxNameBytes);
    }
    if (!IsUtf8(name)) throw Refusal("the name '", name, "' is not UTF-8");
    return name;
  }

  DType ElementType() {
    const int code = Number<uint8_t>();
    if (code >= kSavedDTypes.size()) throw Refusal("no dtype has the code ", code);
    return kSavedDTypes[code];
  }

  TensorType Type() {
    TensorType type{ElementType(), Packed<Shape>()};
    if (const std::string problem = ShapeProblem(type.shape); !problem.empty()) {
      throw Refusal("a shape ", problem);
    }
    return type;
  }

  // Reads all that remains, and then the checksum.
  bool EndsWithItsChecksum() {
    std::string skipped(std::min(remaining_, kPieceBytes), '\0');
    while (remaining_ > 0) Raw(skipped.data(), std::min(remaining_, kPieceBytes));
    std::array<char, kChecksumBytes> stored{};
    (*source_)(stored);
    return std::bit_cast<uint32_t>(stored) == checksum_;
  }

 private:
  int64_t remaining_;
  const Source* source_;
  uint32_t checksum_ = 0;
};

// A split is the one op whose results can far outnumber the bytes of its arguments, and its rule
// makes a type for each.
void CheckPartsAreListed(const OpCall& call, int64_t listed) {
  if (call.def().name != "split") return;
  const std::vector<int64_t>& asked = call.Ints("num_or_sections");
  if (asked.size() != 1 || asked.front() <= listed) return;
  throw call.Error("num_or_sections", "asks for ", asked.front(), " parts, but ", listed,
                   " results are listed");
}

void CheckResults(const OpCall& call, const std::vector<Variable>& results) {
  CheckPartsAreListed(call, std::ssize(results));
  const Types types = InferTypes(call);
  if (std::ranges::equal(types, results, {}, {}, &Variable::type)) return;
  throw Refusal(call.def().name, " gives (", Join(types), "), but its results are listed as (",
                Join(results, ", ", std::mem_fn(&Variable::type)), ")");
}

class ProgramReader {
 public:
  explicit ProgramReader(FieldReader& in) : in_(&in) {}

  // Errors say which part was being read.
  Program Read() try {
    ReadTensors();
    const std::vector<Variable> inputs = ReadParts("input", [&] { return ReadInput(); });
    Program program(inputs, ReadParts("instruction", [&] { return ReadInstruction(); }));
    std::vector<std::string> names;
    std::vector<Variable> outputs = ReadParts("output", [&] {
      names.push_back(in_->Label());
      return ReadReference(variables_, "variable");
    });
    program.SetOutputs(std::move(outputs), std::move(names));
    part_ = "the list of outputs";
    position_.reset();
    if (in_->remaining() > 0) throw Refusal(in_->remaining(), " more bytes follow it");
    return program;
  } catch (const InvalidArgument& error) {
    throw Refusal("in ", part_, position_ ? Cat(" ", *position_) : "", ": ", error.what());
  }

 private:
  template <typename ReadPart>
  auto ReadParts(std::string_view part, ReadPart read_part) -> std::vector<decltype(read_part())> {
    part_ = part;
    position_ = 0;
    return in_->List([&] {
      auto item = read_part();
      ++*position_;
      return item;
    });
  }

  // Each one's elements go straight to where they stay.
  void ReadTensors() {
    const Types types = ReadParts("tensor", [&] { return in_->Type(); });
    for (const TensorType& type : types) {
      position_ = tensors_.size();
      in_->Require(type.num_bytes());
      in_->Raw(tensors_.emplace_back(type).data(), type.num_bytes());
    }
  }

  Variable ReadDefinition() {
    std::string id = in_->Label();
    if (id.empty()) throw Refusal("a variable has an empty id");
    return Variable(std::move(id), in_->Type());
  }

  template <typename Item>
  Item ReadReference(const std::vector<Item>& defined, std::string_view kind) {
    const uint32_t position = in_->Count();
    if (position < defined.size()) return defined[position];
    throw Refusal("it refers to ", kind, " ", position, ", but only ", defined.size(),
                  " are defined before it");
  }

  Variable ReadInput() { return variables_.emplace_back(builder_.AddInput(ReadDefinition())); }

  Instruction ReadInstruction() {
    const OpDef& def = ops::Find(in_->Text());
    std::vector<Variable> operands =
        in_->List([&] { return ReadReference(variables_, "variable"); });
    Attributes attrs = ReadAttributes();
    std::vector<Variable> results = in_->List([&] { return ReadDefinition(); });
    CheckResults(OpCall(def, operands, attrs), results);
    variables_.insert(variables_.end(), results.begin(), results.end());
    return ProgramBuilder::Assemble(def, std::move(operands), std::move(attrs), std::move(results));
  }

  Attributes ReadAttributes() {
    Attributes attrs;
    for (const uint32_t count = in_->Count(); attrs.size() < count;) {
      const std::string key = in_->Text();
      if (!attrs.emplace(key, ReadAttribute()).second) {
        throw Refusal("attribute '", key, "' is given twice");
      }
    }
    return attrs;
  }

  Attribute ReadAttribute() {
    const auto kind = in_->Number<AttributeKind>();
    switch (kind) {
      case AttributeKind::kScalar: return ReadScalar();
      case AttributeKind::kDType: return in_->ElementType();
      case AttributeKind::kText: return in_->Text();
      case AttributeKind::kInts: return in_->Packed<std::vector<int64_t>>();
      case AttributeKind::kDoubles: return in_->Packed<std::vector<double>>();
      case AttributeKind::kTexts: return in_->List([&] { return in_->Text(); });
      case AttributeKind::kTensor: return ReadReference(tensors_, "tensor");
    }
    throw Refusal("no kind of attribute has the code ", static_cast<int>(kind));
  }

  Scalar ReadScalar() {
    const DType dtype = in_->ElementType();
    uint64_t bits = 0;
    in_->Raw(&bits, SizeOf(dtype));
    if (dtype == kBool && bits > 1) throw Refusal("a bool is ", bits, ", and not 0 or 1");
    return Scalar::FromBits(dtype, bits);
  }

  FieldReader* in_;
  ProgramBuilder builder_{"loaded"};  // Checks the inputs' names, and fixes their types.
  std::vector<Tensor> tensors_;
  std::vector<Variable> variables_;
  std::string_view part_;
  std::optional<size_t> position_;
};

// Every version has this header, so a newer one is told from a damaged one.
void CheckHeader(std::string_view subject, int64_t size, const Source& source) {
  if (size == 0) throw Refusal(subject, " is empty");
  std::string header(std::min(size, kHeaderBytes), '\0');
  source(header);
  if (!kSignature.starts_with(header.substr(0, kSignature.size()))) {
    throw Refusal(subject, " is not a saved program: it does not start with cinn's signature");
  }
  if (size < kHeaderBytes) throw Refusal(subject, " is truncated: it has only ", size, " bytes");

  size_t offset = kSignature.size();
  const auto next = [&]<typename Value>(Value value) {
    std::memcpy(&value, header.data() + std::exchange(offset, offset + sizeof(value)),
                sizeof(value));
    return value;
  };
  const uint32_t version = next(uint32_t{});
  const uint64_t length = next(uint64_t{});
  if (next(uint32_t{}) != Crc32(header.substr(0, kHeaderBytes - kChecksumBytes))) {
    throw Refusal(subject, " is damaged: the checksum of its header does not match");
  }
  if (version > kVersion) {
    throw Refusal(subject, " has format version ", version, ", and this release of cinn reads ",
                  "versions up to ", kVersion, "; install a newer one");
  }
  if (version == 0 || length < kHeaderBytes + kChecksumBytes) {
    throw Refusal(subject, " is invalid: its header gives version ", version, " and ", length,
                  " bytes");
  }
  if (size < length) {
    throw Refusal(subject, " is truncated: it has ", size, " of its ", length, " bytes");
  }
  if (size > length) {
    throw Refusal(subject, " is damaged: ", size - length, " more bytes follow its end");
  }
}

}  // namespace

Program Decode(std::string_view subject, int64_t size, const Source& source) {
  CheckHeader(subject, size, source);
  FieldReader in(size - kHeaderBytes - kChecksumBytes, source);
  // Damage can look like any other fault, so the checksum speaks first.
  const auto check_is_intact = [&] {
    if (!in.EndsWithItsChecksum()) {
      throw Refusal(subject, " is damaged: its checksum does not match");
    }
  };
  std::optional<Program> program;
  try {
    program = ProgramReader(in).Read();
  } catch (const InvalidArgument& error) {
    check_is_intact();
    throw Refusal(subject, " is invalid: ", error.what());
  }
  check_is_intact();
  return *std::move(program);
}

Program Decode(std::string_view subject, std::string_view bytes) {
  return Decode(subject, std::ssize(bytes), [&](std::span<char> piece) {
    bytes.remove_prefix(bytes.copy(piece.data(), piece.size()));
  });
}

}  // namespace cinn::saving
