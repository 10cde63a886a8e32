#include <algorithm>
#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/frontend/compile.h"
#include "cinn/frontend/devices.h"
#include "cinn/frontend/passes.h"
#include "cinn/frontend/runner.h"
#include "cinn/frontend/saving.h"
#include "cinn/passes/inspection.h"
#include "cinn/passes/passes.h"
#include "cinn/saving/decode.h"
#include "cinn/saving/encode.h"
#include "python/bindings/being_compiled.h"
#include "python/bindings/bindings.h"
#include "python/bindings/casters.h"
#include "python/bindings/executable.h"
#include "python/bindings/gil.h"
#include "python/bindings/inputs.h"
#include "python/bindings/scope.h"

namespace cinn::python {
namespace {

namespace py = pybind11;
using py::literals::operator""_a;
using Variables = std::vector<Variable>;

// Calls Compile, Explain or the like without the GIL. `target` is a copy, since Python can
// change the original.
template <typename Result, typename... Extra>
Result CallCompiler(Result (*function)(const Program&, const Variables&, const Variables&,
                                       const Target&, Extra...),
                    const Program& program, const Variables& inputs, const Variables& outputs,
                    Target target, Extra... extra) {
  const BeingCompiled listed(program);
  const ReleasedGil released;
  return function(program, inputs, outputs, target, extra...);
}

struct Compiled {
  Executable executable;
  std::shared_ptr<const Program> source;
};

// The source holds no constant that the outputs do not need, and no instruction that Python holds.
Compiled CompileKeepingSource(const Program& program, const Variables& inputs,
                              const Variables& outputs, const Target& target) {
  Executable executable = Compile(program, inputs, outputs, target);
  const Program needed = passes::RemoveDead(program, {outputs.begin(), outputs.end()}).Clone();
  auto source = std::make_shared<Program>(inputs, needed.instructions());
  // The names are for pictures.
  const bool has_names = outputs == program.outputs();
  source->SetOutputs(outputs, has_names ? program.output_names() : std::vector<std::string>());
  return {std::move(executable), std::move(source)};
}

std::vector<Tensor> BuildAndGetOutput(const Program& program, Target target,
                                      const Variables& feed_list,
                                      const std::vector<py::object>& feed_datas,
                                      const Variables& fetch_list,
                                      const std::vector<std::string>& passes, Scope* scope) {
  if (feed_datas.size() != feed_list.size()) {
    throw InvalidArgument(Cat("build_and_get_output: argument 'feed_datas': expected ",
                              feed_list.size(), " arrays for (", Join(feed_list), "), got ",
                              feed_datas.size()));
  }
  Inputs inputs(target, Stream());
  for (size_t i = 0; i < feed_list.size(); ++i) {
    const Variable& input = feed_list[i];
    inputs.Add(feed_datas[i], {input.type(), ShapeRule::kSameElementCount, "input", input.id()});
  }
  const std::vector<Tensor>& fed = inputs.tensors();

  const Runner run = CallCompiler<Runner, const std::vector<std::string>&>(
      CompileWithPasses, program, feed_list, fetch_list, target, passes);
  std::vector<Tensor> fetched = [&] {
    const ReleasedGil released;
    return run(fed);
  }();

  if (scope != nullptr) {
    for (size_t i = 0; i < fed.size(); ++i) {
      scope->tensors.insert_or_assign(feed_list[i].id(), CopyTo(fed[i], HostTarget()));
    }
    for (size_t i = 0; i < fetched.size(); ++i) {
      scope->tensors.insert_or_assign(fetch_list[i].id(), fetched[i]);
    }
  }
  return fetched;
}

using Ids = std::variant<std::set<std::string>, std::vector<std::string>>;

// Every variable that has one of the ids, which are only labels and may repeat.
Variables VariablesWithIds(const Program& program, const Ids& ids) {
  const auto wanted = std::visit(
      [](const auto& listed) { return std::set<std::string>(listed.begin(), listed.end()); }, ids);
  std::set<std::string> missing = wanted;
  Variables found;
  const auto search = [&](const Variables& variables) {
    for (const Variable& variable : variables) {
      if (wanted.contains(variable.id())) found.push_back(variable);
      missing.erase(variable.id());
    }
  };
  search(program.inputs());
  for (const Instruction& instruction : program.instructions()) search(instruction.outputs());
  if (!missing.empty()) {
    throw InvalidArgument(Cat("apply_pass: argument 'fetch_ids' holds '", *missing.begin(),
                              "', which is the id of no variable in this program"));
  }
  return found;
}

int64_t ApplyPass(Program& program, const Ids& fetch_ids, Target target,
                  const std::vector<std::string>& passes) {
  const Variables fetched = VariablesWithIds(program, fetch_ids);
  Program rewritten = program;
  const int64_t groups = [&] {
    const BeingCompiled listed(program);
    const ReleasedGil released;
    return ApplyPasses(rewritten, fetched, target, passes);
  }();
  if (BeingCompiled::Includes(program)) {
    throw Error("apply_pass: another thread is compiling this program");
  }
  program = std::move(rewritten);
  return groups;
}

// Whether fusion may change the instruction's results, by combining floats in another order.
bool DependsOnOrder(const Instruction& instruction) {
  return std::ranges::any_of(passes::PrimitivesOf(instruction).nodes, [](const prim::Node& node) {
    const auto* reduce = node.As<prim::Reduce>();
    if (reduce == nullptr) return node.As<prim::Contract>() != nullptr;
    return IsFloat(node.type.dtype) && !reduce->is_ordered;
  });
}

// An op keeps a text attribute that it does not read as it came, and that may be any bytes.
template <typename Printable>
py::str Listing(const Printable& printable) {
  return py::bytes(Cat(printable)).attr("decode")("utf-8", "backslashreplace");
}

Instruction InstructionAt(const Program& program, int64_t position) {
  const auto size = static_cast<int64_t>(program.size());
  if (position < -size || position >= size) {
    throw py::index_error(Cat("no instruction ", position, " in a program of ", size));
  }
  return program[position < 0 ? position + size : position];
}

using AttributeValue = std::variant<Scalar, std::string, std::vector<int64_t>, std::vector<double>,
                                    std::vector<std::string>>;

void SetAttribute(Instruction& instruction, const Label& key, const AttributeValue& value) {
  if (BeingCompiled::Includes(instruction)) {
    throw Error("set_attr: another thread is compiling this instruction");
  }
  // These raise for bytes that could not be read back as text.
  if (const auto* text = std::get_if<std::string>(&value)) py::cast(*text);
  if (const auto* texts = std::get_if<std::vector<std::string>>(&value)) py::cast(*texts);
  Attribute attribute = std::visit([](const auto& held) { return Attribute(held); }, value);
  // Python spells a dtype as a string.
  const auto old = instruction.attrs().find(key);
  if (old != instruction.attrs().end() && std::holds_alternative<DType>(old->second)) {
    if (const auto* name = std::get_if<std::string>(&value)) attribute = ParseDType(*name);
  }
  instruction.SetAttr(key, std::move(attribute));
}

template <typename Value>
std::optional<Value> ConvertAttribute(const Attribute& attribute) {
  if constexpr (std::is_arithmetic_v<Value>) {
    const auto* number = std::get_if<Scalar>(&attribute);
    if (number == nullptr) return std::nullopt;
    if constexpr (std::is_floating_point_v<Value>) return number->ToDouble();
    if (!IsFloat(number->dtype())) return number->ToInt64();
  } else {
    if (const auto* value = std::get_if<Value>(&attribute)) return *value;
    if constexpr (std::is_same_v<Value, std::string>) {
      if (const auto* dtype = std::get_if<DType>(&attribute)) return std::string(Name(*dtype));
    } else if (const auto* integers = std::get_if<std::vector<int64_t>>(&attribute)) {
      // Ints count as floats, and an empty list is stored as one of ints.
      if constexpr (std::is_same_v<Value, std::vector<double>>) {
        return Value(integers->begin(), integers->end());
      }
      if (integers->empty()) return Value();
    }
  }
  return std::nullopt;
}

template <typename Value>
void BindAttributeGetter(py::class_<Instruction>& instruction, const char* name, const char* kind) {
  const auto get = [name, kind](const Instruction& self, const std::string& key) {
    const Attribute& attribute = self.GetAttr(key);
    if (std::optional<Value> value = ConvertAttribute<Value>(attribute)) return *std::move(value);
    throw py::type_error(Cat(name, ": attribute '", key, "' of ", self.op_type(), " is ",
                             ToString(attribute), ", not ", kind));
  };
  instruction.def(name, get, "key"_a, Cat("An attribute that is ", kind, ".").c_str());
}

void BindInstruction(py::module_& module) {
  py::class_<Instruction> instruction(module, "Instruction", "One recorded op.");
  instruction
      .def(
          "get_op_type", [](const Instruction& self) { return self.op_type(); }, "The op's name.")
      .def(
          "get_inputs", [](const Instruction& self) { return self.inputs(); }, "The operands.")
      .def(
          "get_outputs", [](const Instruction& self) { return self.outputs(); }, "The results.")
      .def("set_attr", SetAttribute, "key"_a, "value"_a,
           "Sets an attribute, unless that would change the type of a result.")
      .def("__str__", Listing<Instruction>);
  BindAttributeGetter<int64_t>(instruction, "get_attr_int32", "an int");
  BindAttributeGetter<double>(instruction, "get_attr_fp32", "a float");
  BindAttributeGetter<std::string>(instruction, "get_attr_str", "a string");
  BindAttributeGetter<std::vector<int64_t>>(instruction, "get_attr_int32s", "a list of ints");
  BindAttributeGetter<std::vector<double>>(instruction, "get_attr_fp32s", "a list of floats");
  BindAttributeGetter<std::vector<std::string>>(instruction, "get_attr_strs", "a list of strings");
}

std::filesystem::path ReadPath(std::string_view method, py::handle path) {
  try {
    return std::string(py::bytes(py::module_::import("os").attr("fsencode")(path)));
  } catch (const py::error_already_set& error) {
    if (error.matches(PyExc_UnicodeError)) {
      throw InvalidArgument(Cat(method, ": argument 'path' cannot be encoded as a file's name"));
    }
    if (!error.matches(PyExc_TypeError)) throw;
    throw py::type_error(Cat(method, ": argument 'path' must be a str, bytes or os.PathLike, got ",
                             Py_TYPE(path.ptr())->tp_name));
  }
}

void Save(const Program& program, py::handle path) {
  const std::filesystem::path file = ReadPath("save", path);
  const Program unchanging = program.Clone();
  const ReleasedGil released;
  SaveProgram(unchanging, file);
}

Program Load(py::handle path) {
  const std::filesystem::path file = ReadPath("load", path);
  const ReleasedGil released;
  return LoadProgram(file);
}

py::object EncodeAsBytes(const Program& program) {
  const saving::Encoding encoding(program);
  auto bytes =
      py::reinterpret_steal<py::object>(PyBytes_FromStringAndSize(nullptr, encoding.size()));
  if (!bytes) throw py::error_already_set();
  {
    char* end = PyBytes_AS_STRING(bytes.ptr());
    const ReleasedGil released;
    encoding.WriteTo([&](std::string_view piece) { end = std::ranges::copy(piece, end).out; });
  }
  return bytes;
}

Program DecodeBytes(const py::bytes& saved) {
  const std::string_view bytes = saved;
  const ReleasedGil released;
  return saving::Decode("the pickled program", bytes);
}

void BindSaving(py::module_& module, py::class_<Program>& program) {
  program
      .def("save", Save, "path"_a,
           "Writes the program, with its constants and its outputs, to a file.\n\n"
           "The file appears whole, or `path` stays as it was.")
      .def_static("load", Load, "path"_a,
                  "Reads what `save` wrote, in this release or an earlier one. It runs no code.\n\n"
                  "A file that is truncated, damaged or invalid raises ValueError.")
      .def("__reduce__",
           [](py::handle self) {
             return py::module_::import("cinn._pickling").attr("reduce_program")(self);
           })
      .def("__copy__", [](const Program& self) { return self.Clone(); })
      .def("__deepcopy__", [](const Program& self, py::handle /*memo*/) { return self.Clone(); });
  module.def("_encode", EncodeAsBytes);
  module.def("_decode", DecodeBytes);
}

}  // namespace

void BindProgram(py::module_& module) {
  BindInstruction(module);

  py::class_<Program> program_class(module, "Program",
                                    "Inputs and instructions, from `NetBuilder.build`.");
  BindSaving(module, program_class);
  program_class
      .def(
          "size", [](const Program& self) { return self.size(); }, "The number of instructions.")
      .def(
          "get_inputs", [](const Program& self) { return self.inputs(); },
          "The inputs, in the order of their creation.")
      .def(
          "get_outputs", [](const Program& self) { return self.outputs(); },
          "The outputs given to `build`, or else the results that no instruction reads.")
      .def(
          "get_output_names", [](const Program& self) { return self.output_names(); },
          "A name for each output: its key in the dict given to `build`, or else its id.")
      .def("build_and_get_output", BuildAndGetOutput, "target"_a, "feed_list"_a, "feed_datas"_a,
           "fetch_list"_a, "passes"_a = py::list(), "scope"_a = py::none(),
           "Runs the program once, and returns a Tensor for each variable of `fetch_list`.\n\n"
           "`feed_datas[i]` must have the dtype and the element count of `feed_list[i]`. A "
           "program that was compiled recently is not compiled again. A list of `passes` with no "
           "fusion pass runs one instruction at a time. The program itself does not change.")
      .def("apply_pass", ApplyPass, "fetch_ids"_a, "target"_a, "passes"_a = py::list(),
           "Rewrites the program in place, and returns its number of kernel groups.\n\n"
           "The variables in `fetch_ids` stay; if it is empty, all that no instruction reads. "
           "So do the outputs given to `build`. "
           "Empty `passes` means the default ones. Nothing is compiled, and no GPU is needed.")
      .def("__getitem__", InstructionAt)
      .def("__str__", Listing<Program>);

  module.def("get_default_program_pass", DefaultProgramPasses,
             "The names of the default passes that rewrite a program, in order.");
  module.def("get_default_graph_pass", DefaultGraphPasses,
             "The names of the default passes that follow those on the program.");
  module.def("get_default_opfusion_pass", DefaultFusionPasses,
             "The names of the passes that turn fusion on.");

  module.def("_isolate", passes::Isolate);
  module.def("_depends_on_order", DependsOnOrder);
  module.def("_compile", [](const Program& program, const Variables& inputs,
                            const Variables& outputs, const Target& target) {
    auto [executable, source] =
        CallCompiler(CompileKeepingSource, program, inputs, outputs, target);
    return WrapExecutable(std::move(executable), std::move(source));
  });
  module.def(
      "_explain", [](const Program& program, const Variables& inputs, const Variables& outputs,
                     const Target& target, const std::string& stage) {
        return CallCompiler(Explain, program, inputs, outputs, target, std::string_view(stage));
      });
}

}  // namespace cinn::python
