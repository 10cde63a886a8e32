#include "backends/cuda/codegen.h"

#include <algorithm>
#include <set>

#include "backends/cuda/expressions.h"
#include "cinn/common/text.h"
#include "cinn/compile/backend.h"

namespace cinn::cuda_backend {
namespace {

// A vector is as many C++ expressions as it has lanes, each a name or a literal.
using Lanes = std::vector<std::string>;

// Any byte but 0 is true, and C++ promises that only for a char.
std::string_view StoredType(DType dtype) { return TypeName(dtype == kBool ? kUInt8 : dtype); }

class KernelPrinter {
 public:
  KernelPrinter(const ir::Function& function, Helpers& helpers)
      : function_(function), helpers_(helpers), values_(function.values.size()) {}

  std::string Print(const std::string& name) && {
    PrintLocals();
    // 64 bits, because adding the grid's size may overflow an int.
    const ir::For& tasks = function_.tasks;
    Nest(Cat("for (long long task = blockIdx.x; task < ", tasks.count, "; task += gridDim.x)"),
         [&] {
           const Index task = Index::Variable(tasks.variable, tasks.count.constant());
           if (!task.is_constant())
             Line("const ", IndexType(task), " i", tasks.variable, " = task;");
           Print(tasks.body);
         });
    return Cat("extern \"C\" __global__ void __launch_bounds__(", function_.threads, ") ", name,
               "(\n    ", Join(Parameters(), ",\n    "), ") {\n", out_.str(), "}\n");
  }

 private:
  template <typename... Parts>
  void Line(const Parts&... parts) {
    ((out_ << std::string(2 * depth_, ' ')) << ... << parts) << "\n";
  }

  void Nest(const std::string& header, const std::function<void()>& body) {
    Line(header, " {");
    ++depth_;
    body();
    --depth_;
    Line("}");
  }

  std::vector<std::string> Parameters() const {
    std::vector<std::string> parameters;
    for (int id = 0; id < function_.buffers.size(); ++id) {
      const ir::Buffer& buffer = function_.buffers[id];
      if (buffer.role == ir::Buffer::Role::kScratch) continue;
      const bool is_input = buffer.role == ir::Buffer::Role::kInput;
      // Threads that read each other's results are aliases of a kind.
      const bool is_read_back = !is_input && loaded_.contains(id);
      parameters.push_back(Cat(is_input ? "const " : "", StoredType(buffer.dtype),
                               is_read_back ? "* b" : "* __restrict__ b", id));
    }
    return parameters;
  }

  void PrintLocals() {
    for (int id = 0; id < function_.buffers.size(); ++id) {
      const ir::Buffer& buffer = function_.buffers[id];
      if (buffer.role != ir::Buffer::Role::kScratch) continue;
      Line("__shared__ __align__(16) ", StoredType(buffer.dtype), " b", id, "[", buffer.size, "];");
    }
    for (int id = 0; id < function_.registers.size(); ++id) {
      Line(TypeName(function_.registers[id].dtype), " ", Join(RegisterLanes(id)), ";");
    }
    Line("const int thread = threadIdx.x;");
  }

  static std::string LaneName(const std::string& vector, int lanes, int lane) {
    return lanes == 1 ? vector : Cat(vector, "_", lane);
  }

  Lanes RegisterLanes(int id) const {
    Lanes names(function_.registers[id].lanes);
    for (int lane = 0; lane < names.size(); ++lane) {
      names[lane] = LaneName(Cat("r", id), static_cast<int>(names.size()), lane);
    }
    return names;
  }

  std::string NewName() { return Cat("v", next_name_++); }

  Lanes Define(ir::Type type, const std::function<std::string(int lane)>& expression) {
    const std::string vector = NewName();
    Lanes names;
    for (int lane = 0; lane < type.lanes; ++lane) {
      names.push_back(LaneName(vector, type.lanes, lane));
      Line("const ", TypeName(type.dtype), " ", names.back(), " = ", expression(lane), ";");
    }
    return names;
  }

  std::string Text(const Index& index) { return IndexExpression(index, helpers_); }

  std::string Element(const ir::Address& address, int lane) {
    return Cat("b", address.buffer, "[", Text(address.offset.Substitute(ir::kLane, lane)), "]");
  }

  std::string Element(const ir::Load& load, int lane) {
    if (!load.displacement) return Element(load.address, lane);
    const Lanes& index = values_[load.displacement->value];
    return Cat("b", load.address.buffer, "[", index[index.size() == 1 ? 0 : lane], " * ",
               load.displacement->stride, "ll + (",
               Text(load.address.offset.Substitute(ir::kLane, lane)), ")]");
  }

  static bool IsActive(const ir::Address& address, int lane) {
    return (address.mask >> lane & 1) != 0;
  }

  // The type through which one instruction moves all lanes; empty if they are not an aligned
  // vector.
  std::string PackFor(const ir::Address& address, ir::Type type) {
    const Index start = address.offset - Index::Variable(ir::kLane, type.lanes);
    if (type.lanes == 1 || address.mask != ir::FirstLanes(type.lanes) ||
        start.DependsOn(ir::kLane) || !start.IsMultipleOf(type.lanes)) {
      return "";
    }
    return Cat(helpers_.Use("Pack"), "<", StoredType(type.dtype), ", ", type.lanes, ">");
  }

  std::string PackFor(const ir::Load& load, ir::Type type) {
    const auto& moved = load.displacement;
    if (moved && (values_[moved->value].size() > 1 || moved->stride % type.lanes != 0)) return "";
    return PackFor(load.address, type);
  }

  static Lanes Print(const ir::Constant& constant, ir::Type type) {
    return Lanes(type.lanes, Literal(constant.value));
  }

  Lanes Print(const ir::IndexValue& value, ir::Type type) {
    return Define(type, [&](int lane) { return Text(value.index.Substitute(ir::kLane, lane)); });
  }

  Lanes Print(const ir::Map& map, ir::Type type) {
    const DType from = function_.values[map.operands.back()].dtype;
    return Define(type, [&](int lane) {
      std::vector<std::string> operands;
      operands.reserve(map.operands.size());
      for (const ir::ValueId operand : map.operands) operands.push_back(values_[operand][lane]);
      return Operation(map.op, operands, from, type.dtype, helpers_);
    });
  }

  Lanes Print(const ir::Shuffle& shuffle, ir::Type /*type*/) {
    Lanes both = values_[shuffle.first];
    both.insert(both.end(), values_[shuffle.second].begin(), values_[shuffle.second].end());
    Lanes picked;
    for (const int lane : shuffle.lanes) picked.push_back(both[std::max(lane, 0)]);
    return picked;
  }

  // The same elements, with the lanes in the opposite order.
  static ir::Address Mirrored(ir::Address address, int lanes) {
    const Index opposite = Index(lanes - 1) - Index::Variable(ir::kLane, lanes);
    address.offset = address.offset.Substitute(ir::kLane, opposite);
    return address;
  }

  Lanes LoadPack(const std::string& pack, const ir::Load& load, ir::Type type) {
    const std::string name = NewName();
    Line("const ", pack, " ", name, " = *reinterpret_cast<const ", pack, "*>(&", Element(load, 0),
         ");");
    Lanes lanes;
    for (int lane = 0; lane < type.lanes; ++lane) {
      const std::string element = Cat(name, ".lane[", lane, "]");
      lanes.push_back(type.dtype == kBool ? Cat("bool(", element, ")") : element);
    }
    return lanes;
  }

  Lanes Print(const ir::Load& load, ir::Type type) {
    const ir::Address& address = load.address;
    loaded_.insert(address.buffer);
    if (const std::string pack = PackFor(load, type); !pack.empty()) {
      return LoadPack(pack, load, type);
    }
    const ir::Load mirrored{Mirrored(address, type.lanes), load.displacement};
    if (const std::string pack = PackFor(mirrored, type); !pack.empty()) {
      Lanes lanes = LoadPack(pack, mirrored, type);
      std::ranges::reverse(lanes);
      return lanes;
    }
    return Define(type,
                  [&](int lane) { return IsActive(address, lane) ? Element(load, lane) : "0"; });
  }

  Lanes Print(const ir::Read& read, ir::Type type) {
    const Lanes sources = RegisterLanes(read.source);
    return Define(type, [&](int lane) { return sources[lane]; });
  }

  Lanes Print(const ir::Exchange& exchange, ir::Type type) {
    const char* widen = SizeOf(type.dtype) < 4 ? "(int)" : "";
    return Define(type, [&](int lane) {
      return Cat("__shfl_sync(0xffffffff, ", widen, values_[exchange.value][lane], ", ",
                 Text(exchange.source), ")");
    });
  }

  void Print(const ir::Let& let) {
    const ir::Type type = function_.values[let.value];
    values_[let.value] =
        std::visit([&](const auto& expression) { return Print(expression, type); }, let.expression);
  }

  void Print(const ir::Bind& bind) {
    Line("const ", IndexType(bind.index), " i", bind.variable, " = ", Text(bind.index), ";");
  }

  void Print(const ir::Assign& assign) {
    const Lanes destinations = RegisterLanes(assign.destination);
    for (size_t lane = 0; lane < destinations.size(); ++lane) {
      Line(destinations[lane], " = ", values_[assign.value][lane], ";");
    }
  }

  void Print(const ir::Store& store) {
    const Lanes& lanes = values_[store.value];
    const std::string pack = PackFor(store.address, function_.values[store.value]);
    if (!pack.empty()) {
      Line("*reinterpret_cast<", pack, "*>(&", Element(store.address, 0), ") = {{", Join(lanes),
           "}};");
      return;
    }
    for (int lane = 0; lane < lanes.size(); ++lane) {
      if (IsActive(store.address, lane))
        Line(Element(store.address, lane), " = ", lanes[lane], ";");
    }
  }

  void Print(const ir::Report& report) {
    const Lanes& conditions = values_[report.condition];
    for (int lane = 0; lane < conditions.size(); ++lane) {
      if ((report.mask >> lane & 1) == 0) continue;
      Line("if (", conditions[lane], ") b", report.buffer, "[0] = ", values_[report.value][lane],
           ";");
    }
  }

  // Other warps fill the time that a load takes.
  void Print(const ir::Prefetch& /*prefetch*/) {}

  void Print(const ir::Barrier& /*barrier*/) { Line("__syncthreads();"); }

  void Print(const ir::For& loop) {
    const std::string variable = Cat("i", loop.variable);
    Line("#pragma unroll 1");
    Nest(Cat("for (", IndexType(loop.count), " ", variable, " = 0; ", variable, " < ",
             Text(loop.count), "; ++", variable, ")"),
         [&] { Print(loop.body); });
  }

  void Print(const ir::If& branch) {
    Nest(Cat("if (", Text(branch.index), branch.is_less ? " < " : " == ", branch.bound, ")"),
         [&] { Print(branch.body); });
  }

  void Print(const ir::Block& block) {
    for (const ir::Statement& statement : block) {
      std::visit([&](const auto& kind) { Print(kind); }, statement.kind);
    }
  }

  const ir::Function& function_;
  Helpers& helpers_;
  std::vector<Lanes> values_;
  std::set<int> loaded_;
  TextStream out_;
  size_t depth_ = 1;
  int next_name_ = 0;
};

}  // namespace

std::string EmitSource(std::span<const ir::Function> functions) {
  Helpers helpers;
  std::vector<std::string> kernels;
  for (const ir::Function& function : functions) {
    kernels.push_back(KernelPrinter(function, helpers).Print(KernelName(kernels.size())));
  }
  return helpers.Definitions() + Join(kernels, "\n");
}

}  // namespace cinn::cuda_backend
