// Loads a saved program, compiles it for this machine and runs it, without Python.
//
// Usage: run_saved PROGRAM < NUMBERS
// NUMBERS holds the elements of each input in turn, in row-major order.
#include <cinn/cinn.h>

#include <cstdlib>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

template <typename Number>
cinn::Scalar ReadNumber(const cinn::Variable& input) {
  Number number = 0;
  if (std::cin >> number) return number;
  throw std::runtime_error("expected another number for input '" + input.id() + "'");
}

cinn::Tensor ReadInput(const cinn::Variable& input) {
  auto* read = ReadNumber<int64_t>;
  if (cinn::IsUnsigned(input.dtype())) read = ReadNumber<uint64_t>;
  if (cinn::IsFloat(input.dtype())) read = ReadNumber<double>;
  cinn::Tensor tensor(input.type());
  for (int64_t i = 0; i < input.type().num_elements(); ++i) tensor.Set(i, read(input));
  return tensor;
}

void Print(const std::string& name, const cinn::Tensor& tensor) {
  std::cout << name << ": " << tensor.type() << " =";
  for (int64_t i = 0; i < tensor.type().num_elements(); ++i) std::cout << " " << tensor.At(i);
  std::cout << "\n";
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: run_saved PROGRAM < NUMBERS");
  const cinn::Program program = cinn::LoadProgram(argv[1]);
  const cinn::Executable executable = cinn::Compile(program, program.outputs());

  std::vector<cinn::Tensor> inputs;
  inputs.reserve(program.inputs().size());
  for (const cinn::Variable& input : program.inputs()) inputs.push_back(ReadInput(input));
  const std::vector<cinn::Tensor> results = executable.Run(inputs);

  const std::vector<std::string> names = program.output_names();
  for (size_t i = 0; i < results.size(); ++i) Print(names[i], results[i]);
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return EXIT_FAILURE;
}
