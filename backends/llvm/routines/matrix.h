// A view of a matrix in the host's memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "cinn/compile/triangular_system.h"

namespace cinn::llvm_backend {

// Its elements need not be aligned.
template <typename T>
struct Matrix {
  void* data;
  MatrixLayout layout;
  int64_t rows;
  int64_t columns;

  std::byte* Address(int64_t row, int64_t column) const {
    return static_cast<std::byte*>(data) + layout.At(row, column) * int64_t{sizeof(T)};
  }
  T Get(int64_t row, int64_t column) const {
    T value;
    std::memcpy(&value, Address(row, column), sizeof(T));
    return value;
  }
  void Set(int64_t row, int64_t column, T value) const {
    std::memcpy(Address(row, column), &value, sizeof(T));
  }

  Matrix Rows(int64_t first, int64_t count) const {
    return {data, layout.From(first, 0), count, columns};
  }
  Matrix Columns(int64_t first, int64_t count) const {
    return {data, layout.From(0, first), rows, count};
  }
  // The square on the diagonal.
  Matrix Square(int64_t first, int64_t count) const {
    return {data, layout.From(first, first), count, count};
  }
  Matrix Transposed() const { return {data, layout.Transposed(), columns, rows}; }
  Matrix WithRowsReversed() const { return {data, layout.WithRowsReversed(rows), rows, columns}; }
  Matrix WithColumnsReversed() const {
    return {data, layout.WithColumnsReversed(columns), rows, columns};
  }
  // The like matrix that begins `elements` later.
  Matrix Shifted(int64_t elements) const {
    Matrix shifted = *this;
    shifted.layout.start += elements;
    return shifted;
  }
};

}  // namespace cinn::llvm_backend
