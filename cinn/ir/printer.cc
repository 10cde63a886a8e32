#include <bit>

#include "cinn/common/overloaded.h"
#include "cinn/common/text.h"
#include "cinn/ir/ir.h"

namespace cinn::ir {
namespace {

std::string Show(const Index& index) {
  return ToString(index, [](int variable) {
    return variable == kLane ? "lane" : variable == kThread ? "thread" : Cat("i", variable);
  });
}

std::string Where(LaneMask mask, int lanes) {
  if (mask == FirstLanes(lanes)) return "";
  const int count = std::popcount(mask);
  if (mask == FirstLanes(count)) return Cat(" where lane < ", count);
  return Cat(" where mask 0x", std::hex, mask);
}

class Printer {
 public:
  Printer(std::ostream& out, const Function& function)
      : out_(out), function_(function), names_(function.values.size()) {}

  void PrintFunction() {
    std::vector<std::string> arguments;
    std::string locals;
    for (int id = 0; id < function_.buffers.size(); ++id) {
      const Buffer& buffer = function_.buffers[id];
      const std::string text = Cat(BufferName(id), ": ", buffer.dtype, "[", buffer.size, "]");
      if (buffer.role == Buffer::Role::kScratch) {
        locals += Cat("  scratch ", text, "\n");
      } else {
        arguments.push_back(text);
      }
    }
    for (int id = 0; id < function_.registers.size(); ++id) {
      locals += Cat("  register r", id, ": ", function_.registers[id], "\n");
    }
    out_ << "kernel(" << Join(arguments) << "):\n" << locals;
    const For& tasks = function_.tasks;
    const std::string threads = function_.threads > 1 ? Cat(", thread < ", function_.threads) : "";
    Nest(Cat("parallel for i", tasks.variable, " < ", tasks.count, threads), tasks.body);
  }

 private:
  std::string BufferName(int id) const {
    constexpr const char* kPrefixes[] = {"in", "out", "tile"};
    return Cat(kPrefixes[static_cast<int>(function_.buffers[id].role)], id);
  }

  std::string Place(const Address& address, int lanes,
                    const std::optional<Displacement>& displacement = {}) const {
    const std::string moved =
        displacement ? Cat(displacement->stride, "*", names_[displacement->value], " + ") : "";
    return Cat(BufferName(address.buffer), "[", moved, Show(address.offset), "]",
               Where(address.mask, lanes));
  }

  std::string Describe(const Shuffle& shuffle) const {
    if (function_.values[shuffle.first].lanes == 1)
      return Cat("splat(", names_[shuffle.first], ")");
    const auto lane = [](int source) { return source < 0 ? std::string("_") : Cat(source); };
    return Cat("shuffle(", names_[shuffle.first], ", ", names_[shuffle.second], ", [",
               Join(shuffle.lanes, " ", lane), "])");
  }

  std::string Describe(const Expression& expression, Type type) const {
    const auto name = [&](ValueId value) { return names_[value]; };
    return std::visit(
        Overloaded{
            [](const Constant& constant) { return Cat(constant.value); },
            [](const IndexValue& value) { return Show(value.index); },
            [&](const Map& map) {
              return Cat(Name(map.op), "(", Join(map.operands, ", ", name), ")");
            },
            [&](const Shuffle& shuffle) { return Describe(shuffle); },
            [&](const Load& load) { return Place(load.address, type.lanes, load.displacement); },
            [](const Read& read) { return Cat("r", read.source); },
            [&](const Exchange& exchange) {
              return Cat(name(exchange.value), " in thread ", Show(exchange.source),
                         " of the warp");
            },
        },
        expression);
  }

  void Print(const Let& let) {
    const Type type = function_.values[let.value];
    // Constants read best where they are used.
    if (std::holds_alternative<Constant>(let.expression)) {
      names_[let.value] = Describe(let.expression, type);
      return;
    }
    names_[let.value] = Cat("v", next_name_++);
    Line(Cat(names_[let.value], ": ", type, " = ", Describe(let.expression, type)));
  }

  void Print(const Bind& bind) { Line(Cat("i", bind.variable, " = ", Show(bind.index))); }

  void Print(const Barrier& /*barrier*/) { Line("barrier"); }

  void Print(const Assign& assign) {
    Line(Cat("r", assign.destination, " = ", names_[assign.value]));
  }

  void Print(const Store& store) {
    Line(Cat(Place(store.address, function_.values[store.value].lanes), " = ", names_[store.value],
             store.is_streaming ? "  # streaming" : ""));
  }

  void Print(const Report& report) {
    Line(Cat("report ", names_[report.value], " to ", BufferName(report.buffer), " if ",
             names_[report.condition], Where(report.mask, function_.values[report.value].lanes)));
  }

  void Print(const Prefetch& prefetch) {
    Line(Cat("prefetch ", BufferName(prefetch.buffer), "[", prefetch.offset, "]"));
  }

  void Print(const For& loop) {
    Nest(Cat("for i", loop.variable, " < ", Show(loop.count)), loop.body);
  }

  void Print(const If& branch) {
    Nest(Cat("if ", Show(branch.index), branch.is_less ? " < " : " == ", branch.bound),
         branch.body);
  }

  void Nest(const std::string& header, const Block& body) {
    Line(header + ":");
    ++depth_;
    for (const Statement& statement : body) {
      std::visit([&](const auto& kind) { Print(kind); }, statement.kind);
    }
    --depth_;
  }

  void Line(const std::string& text) { out_ << std::string(2 * depth_, ' ') << text << "\n"; }

  std::ostream& out_;
  const Function& function_;
  std::vector<std::string> names_;
  int next_name_ = 0;
  size_t depth_ = 1;
};

}  // namespace

std::ostream& operator<<(std::ostream& out, Type type) {
  return type.lanes == 1 ? out << type.dtype : out << type.dtype << "x" << type.lanes;
}

std::ostream& operator<<(std::ostream& out, const Function& function) {
  Printer(out, function).PrintFunction();
  return out;
}

}  // namespace cinn::ir
