// Compiles RMS normalisation, runs it, and checks the result against a plain loop in double.
#include <cinn/cinn.h>

#include <cmath>
#include <cstdlib>
#include <iostream>
#include <random>
#include <span>
#include <vector>

namespace {

constexpr int64_t kRows = 64;
constexpr int64_t kColumns = 1000;
constexpr double kEpsilon = 1e-6;

cinn::Executable CompileRmsNorm() {
  cinn::NetBuilder net("rms_norm");
  const cinn::Variable x = net.CreateInput(cinn::kFloat32, {kRows, kColumns}, "x");
  const cinn::Variable weight = net.CreateInput(cinn::kFloat32, {kColumns}, "weight");
  const cinn::Variable mean_square = net.ReduceSum(x * x, {-1}, /*keepdim=*/true) / kColumns;
  const cinn::Variable y = x * net.Rsqrt(mean_square + kEpsilon) * weight;

  const cinn::Program program = net.Build();
  std::cout << program;
  return cinn::Compile(program, {x, weight}, {y});
}

std::vector<float> RandomValues(int64_t count, std::mt19937& engine) {
  std::normal_distribution<float> normal;
  std::vector<float> values(count);
  for (float& value : values) value = normal(engine);
  return values;
}

int64_t CountMismatches(std::span<const float> x, std::span<const float> weight,
                        std::span<const float> y) {
  int64_t mismatches = 0;
  for (int64_t start = 0; start < kRows * kColumns; start += kColumns) {
    double sum = 0;
    for (const double value : x.subspan(start, kColumns)) sum += value * value;
    const double rms = std::sqrt(sum / kColumns + kEpsilon);
    for (int64_t column = 0; column < kColumns; ++column) {
      const double expected = x[start + column] / rms * weight[column];
      const bool is_close = std::abs(y[start + column] - expected) <= 1e-5 * std::abs(expected);
      if (!is_close) ++mismatches;
    }
  }
  return mismatches;
}

}  // namespace

int main() try {
  const cinn::Executable rms_norm = CompileRmsNorm();

  std::mt19937 engine(1);  // NOLINT(bugprone-random-generator-seed): runs must repeat.
  std::vector<float> x = RandomValues(kRows * kColumns, engine);
  std::vector<float> weight = RandomValues(kColumns, engine);
  const std::vector<cinn::Tensor> results = rms_norm.Run({
      cinn::Tensor::Borrow({cinn::kFloat32, {kRows, kColumns}}, x.data()),
      cinn::Tensor::Borrow({cinn::kFloat32, {kColumns}}, weight.data()),
  });

  const int64_t mismatches = CountMismatches(x, weight, results[0].elements<float>());
  std::cout << "kernels: " << rms_norm.num_kernels() << ", mismatches: " << mismatches << "\n";
  return mismatches == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const cinn::Error& error) {
  std::cerr << error.what() << "\n";
  return EXIT_FAILURE;
}
