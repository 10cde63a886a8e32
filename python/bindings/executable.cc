#include "python/bindings/executable.h"

#include <structmember.h>

#include <algorithm>
#include <array>
#include <memory_resource>
#include <optional>

#include "cinn/common/text.h"
#include "cinn/runtime/execution_plan.h"
#include "cinn/runtime/step_times.h"
#include "python/bindings/arrays.h"
#include "python/bindings/casters.h"
#include "python/bindings/errors.h"
#include "python/bindings/gil.h"
#include "python/bindings/inputs.h"
#include "python/bindings/streams.h"

namespace cinn::python {
namespace {

namespace py = pybind11;

constexpr const char* kDoc = R"(A compiled program, made by `cinn.compile`.

Call it with one NumPy array or DLPack tensor for each input, by position or by name. It returns a
tuple of new arrays, one for each output, or of Tensors on the GPU if any input is there. Many
threads may call it at once. It can be pickled, and is compiled again where it is unpickled.)";

constexpr const char* kOnStreamDoc = R"(on_stream($self, stream, /)
--

The same executable, with its calls queued on the CUDA stream that has this integer handle.)";

constexpr const char* kProfileDoc = R"(profile($self, /, *inputs, **named)
--

Calls it six times with these inputs, and returns a Profile: each kernel's ops, time, GB/s and
GFLOP/s.)";

struct ExecutableObject {
  PyObject base;
  vectorcallfunc call;
  Executable executable;
  Stream stream;
  std::shared_ptr<const Program> source;
};

PyTypeObject* executable_type = nullptr;

Executable& Unwrap(PyObject* self) { return reinterpret_cast<ExecutableObject*>(self)->executable; }

std::shared_ptr<const Program>& SourceOf(PyObject* self) {
  return reinterpret_cast<ExecutableObject*>(self)->source;
}

using Arguments = std::span<PyObject* const>;

// A lone surrogate gives bytes that are in no name.
std::string BytesOf(PyObject* text) {
  const auto bytes =
      py::reinterpret_steal<py::bytes>(PyUnicode_AsEncodedString(text, "utf-8", "surrogatepass"));
  if (!bytes) throw py::error_already_set();
  return bytes;
}

// Puts the arguments of a call in the order of `names`. The values of `keywords`, a tuple or null,
// follow the positional ones in memory.
std::vector<PyObject*> MatchArguments(const std::vector<std::string>& names, Arguments positional,
                                      PyObject* keywords) {
  const auto error = [&](const auto&... problem) {
    return MalformedCall(Cat(problem..., "; the inputs are (", Join(names), ")"));
  };
  if (positional.size() > names.size()) {
    throw error("expected ", names.size(), " inputs, got ", positional.size());
  }
  std::vector<PyObject*> matched(names.size(), nullptr);
  std::ranges::copy(positional, matched.begin());

  const Py_ssize_t num_keywords = keywords == nullptr ? 0 : PyTuple_GET_SIZE(keywords);
  for (Py_ssize_t i = 0; i < num_keywords; ++i) {
    const std::string keyword = BytesOf(PyTuple_GET_ITEM(keywords, i));
    const auto found = std::ranges::find(names, keyword);
    if (found == names.end()) throw error("there is no input '", keyword, "'");
    PyObject*& slot = matched[found - names.begin()];
    if (slot != nullptr) throw error("input '", keyword, "' is given twice");
    slot = positional.data()[positional.size() + i];
  }

  if (const auto missing = std::ranges::find(matched, nullptr); missing != matched.end()) {
    throw error("input '", names[missing - matched.begin()], "' is missing");
  }
  return matched;
}

Argument InputAt(const Executable& executable, size_t position) {
  return {ExecutableInternals::Plan(executable).inputs[position], ShapeRule::kExact, "input",
          executable.input_names()[position]};
}

py::tuple RunOnHost(const Executable& executable, Arguments arguments) {
  const ExecutionPlan& plan = ExecutableInternals::Plan(executable);
  // The lists below stay on the stack unless there are dozens of arrays.
  std::array<std::byte, 512> stack;
  std::pmr::monotonic_buffer_resource memory(stack.data(), stack.size());
  std::pmr::vector<py::object> inputs(arguments.size(), &memory);
  std::pmr::vector<const void*> input_data(arguments.size(), &memory);
  std::pmr::vector<void*> output_data(plan.outputs.size(), &memory);

  for (size_t i = 0; i < arguments.size(); ++i) {
    Array input = ReadArray(arguments[i], InputAt(executable, i));
    input_data[i] = input.data;
    inputs[i] = std::move(input.owner);
  }
  py::tuple outputs(plan.outputs.size());
  for (size_t i = 0; i < plan.outputs.size(); ++i) {
    Array output = NewArray(plan.outputs[i], plan.output_skews[i]);
    output_data[i] = output.data;
    PyTuple_SET_ITEM(outputs.ptr(), i, output.owner.release().ptr());
  }

  std::optional<ReleasedGil> released;
  if (!plan.is_brief) released.emplace();
  plan.Run(input_data.data(), output_data.data());
  released.reset();
  return outputs;
}

py::tuple RunOnDevice(const Executable& executable, Stream stream, Arguments arguments) {
  Inputs inputs(executable.target(), stream);
  for (size_t i = 0; i < arguments.size(); ++i) inputs.Add(arguments[i], InputAt(executable, i));
  const std::vector<Tensor> results = [&] {
    const ReleasedGil released;
    return executable.Run(inputs.tensors(), stream);
  }();
  py::tuple outputs(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    outputs[i] = results[i].target().is_cuda() ? py::cast(results[i]) : ViewAsArray(results[i]);
  }
  return outputs;
}

py::tuple Run(PyObject* self, Arguments arguments) {
  const auto& [base, call, executable, stream, source] = *reinterpret_cast<ExecutableObject*>(self);
  if (ExecutableInternals::Plan(executable).device == nullptr)
    return RunOnHost(executable, arguments);
  return RunOnDevice(executable, stream, arguments);
}

PyObject* Call(PyObject* self, PyObject* const* arguments, size_t count, PyObject* keywords) {
  try {
    const std::vector<std::string>& names = Unwrap(self).input_names();
    const Arguments positional(arguments, PyVectorcall_NARGS(count));
    if (keywords == nullptr && positional.size() == names.size()) [[likely]] {
      return Run(self, positional).release().ptr();
    }
    return Run(self, MatchArguments(names, positional, keywords)).release().ptr();
  } catch (const std::exception&) {
    SetErrorFromCurrentException();
    return nullptr;
  }
}

py::object MakeProfile(const ExecutableObject& self, Arguments arguments) {
  const Executable& executable = self.executable;
  Inputs inputs(executable.target(), self.stream);
  for (size_t i = 0; i < arguments.size(); ++i) inputs.Add(arguments[i], InputAt(executable, i));
  const std::vector<double> seconds = [&] {
    const ReleasedGil released;
    return TimeSteps(executable, inputs.tensors(), self.stream);
  }();
  py::list rows;
  for (const Step& step : ExecutableInternals::Plan(executable).steps) {
    rows.append(py::make_tuple(step.ops, seconds[rows.size()], step.work.bytes, step.work.flops));
  }
  return py::module_::import("cinn._profile").attr("make_profile")(rows);
}

PyObject* Profile(PyObject* self, PyObject* const* arguments, Py_ssize_t count,
                  PyObject* keywords) {
  try {
    const std::vector<PyObject*> matched =
        MatchArguments(Unwrap(self).input_names(), Arguments(arguments, count), keywords);
    return MakeProfile(*reinterpret_cast<ExecutableObject*>(self), matched).release().ptr();
  } catch (const std::exception&) {
    SetErrorFromCurrentException();
    return nullptr;
  }
}

PyObject* OnStream(PyObject* self, PyObject* stream) {
  try {
    if (!Unwrap(self).target().is_cuda()) {
      throw InvalidArgument(
          "on_stream: the program was compiled for the host, which has no streams");
    }
    py::detail::make_caster<int64_t> handle;
    if (!handle.load(stream, /*convert=*/false)) {
      throw py::type_error(
          Cat("on_stream: 'stream' must be an integer handle, such as PyTorch's "
              "stream.cuda_stream or CuPy's stream.ptr, got ",
              Py_TYPE(stream)->tp_name));
    }
    return WrapExecutable(Unwrap(self), SourceOf(self),
                          ToStream(static_cast<int64_t&>(handle), "on_stream"))
        .release()
        .ptr();
  } catch (const std::exception&) {
    SetErrorFromCurrentException();
    return nullptr;
  }
}

PyObject* Reduce(PyObject* self, PyObject* /*unused*/) {
  try {
    const py::object reduce = py::module_::import("cinn._pickling").attr("reduce_executable");
    return reduce(*SourceOf(self), ToString(Unwrap(self).target())).release().ptr();
  } catch (const std::exception&) {
    SetErrorFromCurrentException();
    return nullptr;
  }
}

// What cannot change is its own copy.
PyObject* Itself(PyObject* self, PyObject* /*unused*/) { return Py_NewRef(self); }

// A CPython function that returns `Read(executable)`.
template <auto Read, typename... Unused>
PyObject* Getter(PyObject* self, Unused... /*unused*/) {
  try {
    return py::cast(std::invoke(Read, Unwrap(self))).release().ptr();
  } catch (const std::exception&) {
    SetErrorFromCurrentException();
    return nullptr;
  }
}

std::string Describe(const Executable& executable) {
  std::vector<std::string> inputs;
  for (const TensorType& type : executable.input_types()) {
    inputs.push_back(Cat(executable.input_names()[inputs.size()], ": ", type));
  }
  return Cat("<cinn.Executable (", Join(inputs), ") -> (", Join(executable.output_types()), ")>");
}

py::list ListOperands(const std::vector<StepOperand>& operands) {
  py::list list;
  for (const auto& [space, id, type] : operands) {
    list.append(py::make_tuple(static_cast<int>(space), id, Cat(type), type.num_bytes()));
  }
  return list;
}

py::list ListEnds(const std::vector<std::string>& names, const std::vector<TensorType>& types) {
  py::list list;
  for (size_t i = 0; i < types.size(); ++i) list.append(py::make_tuple(names[i], Cat(types[i])));
  return list;
}

// As cinn._dataflow reads it.
PyObject* GetDataflow(PyObject* self, void* /*unused*/) {
  try {
    const ExecutionPlan& plan = ExecutableInternals::Plan(Unwrap(self));
    py::list steps;
    for (const Step& step : plan.steps) {
      steps.append(py::make_tuple(step.ops, ListOperands(step.reads), ListOperands(step.writes)));
    }
    const py::list inputs = ListEnds(Unwrap(self).input_names(), plan.inputs);
    const py::list outputs = ListEnds(SourceOf(self)->output_names(), plan.outputs);
    return py::make_tuple(inputs, outputs, steps).release().ptr();
  } catch (const std::exception&) {
    SetErrorFromCurrentException();
    return nullptr;
  }
}

PyObject* DrawForNotebook(PyObject* self, PyObject* /*unused*/) {
  try {
    const py::object draw = py::module_::import("cinn._picture").attr("draw_for_notebook");
    return draw(py::handle(self)).release().ptr();
  } catch (const std::exception&) {
    SetErrorFromCurrentException();
    return nullptr;
  }
}

void Deallocate(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  std::destroy_at(&Unwrap(self));
  std::destroy_at(&SourceOf(self));
  type->tp_free(self);
  Py_DECREF(type);  // Each instance of a heap type holds a reference to it.
}

}  // namespace

void BindExecutable(py::module_& module) {
  static PyGetSetDef properties[] = {
      {.name = "input_names",
       .get = Getter<&Executable::input_names, void*>,
       .doc = "The ids of the inputs, in the order that a call takes them."},
      {.name = "num_kernels",
       .get = Getter<&Executable::num_kernels, void*>,
       .doc = "The number of kernels that one call launches."},
      {.name = "workspace_bytes",
       .get = Getter<&Executable::workspace_bytes, void*>,
       .doc = "The bytes that one call needs for values passed between kernels."},
      {.name = "_dataflow", .get = GetDataflow},
      {},
  };
  static PyMethodDef methods[] = {
      {"on_stream", OnStream, METH_O, kOnStreamDoc},
      {"profile", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(Profile)),
       METH_FASTCALL | METH_KEYWORDS, kProfileDoc},
      {"__reduce__", Reduce, METH_NOARGS},
      {"__copy__", Itself, METH_NOARGS},
      {"__deepcopy__", Itself, METH_O},
      {"_repr_svg_", DrawForNotebook, METH_NOARGS, "A picture of the kernels, for notebooks."},
      {},
  };
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(ExecutableObject, call), READONLY},
      {},
  };
  PyType_Slot slots[] = {
      {Py_tp_doc, const_cast<char*>(kDoc)},
      {Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
      {Py_tp_repr, reinterpret_cast<void*>(Getter<Describe>)},
      {Py_tp_dealloc, reinterpret_cast<void*>(Deallocate)},
      {Py_tp_getset, properties},
      {Py_tp_methods, methods},
      {Py_tp_members, members},
      {},
  };
  PyType_Spec spec = {
      .name = "cinn.Executable",
      .basicsize = sizeof(ExecutableObject),
      .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_IMMUTABLETYPE |
               Py_TPFLAGS_DISALLOW_INSTANTIATION,
      .slots = slots,
  };
  PyObject* type = PyType_FromSpec(&spec);
  if (type == nullptr) throw py::error_already_set();
  executable_type = reinterpret_cast<PyTypeObject*>(type);
  module.attr("Executable") = py::handle(type);
}

py::object WrapExecutable(Executable executable, std::shared_ptr<const Program> source,
                          Stream stream) {
  ExecutableObject* self = PyObject_New(ExecutableObject, executable_type);
  if (self == nullptr) throw py::error_already_set();
  self->call = Call;
  self->stream = stream;
  std::construct_at(&self->executable, std::move(executable));
  std::construct_at(&self->source, std::move(source));
  return py::reinterpret_steal<py::object>(&self->base);
}

}  // namespace cinn::python
