// Each running sum is taken in order, and many side by side to hide the latency of the additions.
// If there are too few for that, they are cut into pieces that depend only on the shape: one pass
// finds the pieces' totals, and a second adds what came before to the sums within each piece.
#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "backends/llvm/routines/elements.h"
#include "backends/llvm/routines/parallel.h"
#include "backends/llvm/routines/routines.h"
#include "cinn/common/arithmetic.h"
#include "cinn/runtime/make_launcher.h"

namespace cinn::llvm_backend {
namespace {

constexpr int kVectorColumns = 8;  // With fewer, each column is a chain of scalar additions.
constexpr int kChainsAtOnce = 4;
constexpr int64_t kMinStripColumns = 64;
constexpr int64_t kMaxStripColumns = 1024;
constexpr int64_t kEnoughTasks = 16;
// No power of two, so that pieces taken side by side fall in different sets of the cache.
constexpr int64_t kPieceElements = 16400;
constexpr double kCyclesPerElement = 2;

// The terms of x[outer, n, inner] in the order that they are added. An exclusive sum is the
// inclusive one of all but the last term, stored one step further on.
struct Layout {
  Layout(const prim::RunningSum& routine, const Shape& shape)
      : outer(shape[0]),
        inner(shape[2]),
        outer_stride(shape[1] * inner),
        terms(shape[1] - (routine.is_exclusive ? 1 : 0)),
        first(routine.is_reversed ? outer_stride - inner : 0),
        step(routine.is_reversed ? -inner : inner),
        result_shift(routine.is_exclusive ? step : 0) {
    const int64_t tasks = outer * (has_vectors() ? CeilDiv(inner, kMinStripColumns) : inner);
    const bool is_cut = tasks < kEnoughTasks && terms * inner >= 4 * kPieceElements;
    piece_terms = is_cut ? kPieceElements / inner : terms;
    pieces = is_cut ? CeilDiv(terms, piece_terms) : 1;
  }

  bool has_vectors() const { return inner >= kVectorColumns; }

  int64_t outer;
  int64_t inner;
  int64_t outer_stride;
  int64_t terms;
  int64_t first;
  int64_t step;
  int64_t result_shift;
  int64_t piece_terms;
  int64_t pieces;
};

// Walks through the strips of `width` columns, by piece, then outer position, then column.
class Cursor {
 public:
  Cursor(const Layout& layout, int64_t width, int64_t strip) : layout_(layout), width_(width) {
    const int64_t across = CeilDiv(layout.inner, width);
    column_ = strip % across * width;
    outer_ = strip / across % layout.outer;
    piece_ = strip / across / layout.outer;
  }

  void Advance() {
    column_ += width_;
    if (column_ < layout_.inner) return;
    column_ = 0;
    if (++outer_ < layout_.outer) return;
    outer_ = 0;
    ++piece_;
  }

  int64_t columns() const { return std::min(width_, layout_.inner - column_); }
  int64_t terms() const {
    return std::min(layout_.piece_terms, layout_.terms - piece_ * layout_.piece_terms);
  }
  // Of its first term in x.
  int64_t offset() const {
    return outer_ * layout_.outer_stride + layout_.first +
           piece_ * layout_.piece_terms * layout_.step + column_;
  }
  // In an array [pieces, outer, inner].
  int64_t carry_offset() const {
    return (piece_ * layout_.outer + outer_) * layout_.inner + column_;
  }

 private:
  const Layout& layout_;
  int64_t width_;
  int64_t piece_;
  int64_t outer_;
  int64_t column_;
};

enum class Pass : uint8_t { kTotals, kSums };

template <typename T>
class Scanner {
 public:
  Scanner(const Layout& layout, void* const* arguments)
      : layout_(layout),
        x_(arguments[0]),
        result_(static_cast<T*>(arguments[1])),
        threads_(ThreadsFor(layout.outer * layout.outer_stride,
                            kCyclesPerElement * layout.outer * layout.outer_stride)) {}

  void Run() {
    if (layout_.result_shift != 0) ClearFirstSums();
    if (layout_.terms == 0) return;
    if (layout_.pieces == 1) return RunPass<Pass::kSums>(0, 1);

    const int64_t sums = layout_.outer * layout_.inner;
    carries_.resize(layout_.pieces * sums);
    std::vector<Sum> totals(sums);
    // A few pieces for each thread at a time, so that the second pass finds them in the cache.
    const int64_t wave = CeilDiv(kChainsAtOnce * threads_, layout_.outer);
    for (int64_t first = 0; first < layout_.pieces; first += wave) {
      const int64_t end = std::min(first + wave, layout_.pieces);
      RunPass<Pass::kTotals>(first, end);
      for (int64_t piece = first; piece < end; ++piece) {
        for (int64_t i = 0; i < sums; ++i) {
          totals[i] += std::exchange(carries_[piece * sums + i], totals[i]);
        }
      }
      RunPass<Pass::kSums>(first, end);
    }
  }

 private:
  using Sum = SumOf<T>;

  void ClearFirstSums() const {
    for (int64_t outer = 0; outer < layout_.outer; ++outer) {
      std::fill_n(result_ + outer * layout_.outer_stride + layout_.first, layout_.inner, T{});
    }
  }

  template <Pass kPass>
  void RunPass(int64_t first_piece, int64_t end_piece) {
    const int64_t slabs = (end_piece - first_piece) * layout_.outer;
    if (!layout_.has_vectors()) {
      const int64_t first = first_piece * layout_.outer * layout_.inner;
      const int64_t count = slabs * layout_.inner;
      ParallelFor(CeilDiv(count, kChainsAtOnce), threads_, [&](int64_t begin, int64_t end, int) {
        ScanChains<kPass>(first + begin * kChainsAtOnce,
                          first + std::min(end * kChainsAtOnce, count));
      });
      return;
    }
    const int64_t share = CeilDiv(layout_.inner, CeilDiv(threads_, slabs));
    const int64_t width = std::min(RoundUp(share, kMinStripColumns), kMaxStripColumns);
    const int64_t across = CeilDiv(layout_.inner, width);
    ParallelFor(slabs * across, threads_, [&](int64_t begin, int64_t end, int) {
      Cursor strip(layout_, width, first_piece * layout_.outer * across + begin);
      for (int64_t task = begin; task < end; ++task, strip.Advance()) ScanStrip<kPass>(strip);
    });
  }

  template <Pass kPass>
  void ScanChains(int64_t begin, int64_t end) {
    Cursor chain(layout_, 1, begin);
    // Those of the last piece may be shorter.
    const int64_t last_piece = (layout_.pieces - 1) * layout_.outer * layout_.inner;
    while (begin < end) {
      const int64_t alike = (begin < last_piece ? std::min(end, last_piece) : end) - begin;
      if (alike >= kChainsAtOnce) {
        ScanSideBySide<kPass>(chain, std::make_index_sequence<kChainsAtOnce>());
      } else {
        ScanSideBySide<kPass>(chain, std::make_index_sequence<1>());
      }
      begin += alike >= kChainsAtOnce ? kChainsAtOnce : 1;
    }
  }

  // Takes the next chain for each of `kChain`. The folds keep each one's sum in a register.
  template <Pass kPass, size_t... kChain>
  void ScanSideBySide(Cursor& chain, std::index_sequence<kChain...>) {
    constexpr size_t kCount = sizeof...(kChain);
    const int64_t step = layout_.step;
    const int64_t end = chain.terms() * step;
    const int64_t carry_offset = chain.carry_offset();
    std::array<int64_t, kCount> offsets;
    ((offsets[kChain] = chain.offset(), chain.Advance()), ...);
    const std::array x = {(x_ + offsets[kChain])...};
    const std::array<T*, kCount> result = {(result_ + layout_.result_shift + offsets[kChain])...};
    const std::array<Sum, kCount> carries = {Carry(carry_offset + kChain)...};
    std::array<Sum, kCount> sums = {};
    for (int64_t i = 0; i != end; i += step) {
      ((sums[kChain] += x[kChain][i]), ...);
      if constexpr (kPass == Pass::kSums) {
        ((result[kChain][i] = static_cast<T>(carries[kChain] + sums[kChain])), ...);
      }
    }
    if constexpr (kPass == Pass::kTotals) ((carries_[carry_offset + kChain] = sums[kChain]), ...);
  }

  template <Pass kPass>
  void ScanStrip(const Cursor& strip) {
    const int64_t columns = strip.columns();
    std::array<Sum, kMaxStripColumns> sums;
    std::array<Sum, kMaxStripColumns> carries;
    for (int64_t column = 0; column < columns; ++column) {
      sums[column] = 0;
      carries[column] = Carry(strip.carry_offset() + column);
    }
    for (int64_t left = strip.terms(), offset = strip.offset(); left > 0; --left) {
      const Unaligned<T> x = x_ + offset;
      T* const result = result_ + layout_.result_shift + offset;
      int64_t i = 0;
      for (; i + kVectorColumns <= columns; i += kVectorColumns) {
        AddTerms<kPass, kVectorColumns>(x + i, &carries[i], &sums[i], result + i);
      }
      for (; i < columns; ++i) AddTerms<kPass, 1>(x + i, &carries[i], &sums[i], result + i);
      offset += layout_.step;
    }
    if constexpr (kPass == Pass::kTotals) {
      std::copy_n(sums.data(), columns, &carries_[strip.carry_offset()]);
    }
  }

  // A fixed count and no overlap are what the compiler needs to vectorise it.
  template <Pass kPass, int kColumns>
  static void AddTerms(Unaligned<T> x, const Sum* __restrict carries, Sum* __restrict sums,
                       T* __restrict result) {
#pragma GCC unroll 8
    for (int i = 0; i < kColumns; ++i) {
      sums[i] += x[i];
      if constexpr (kPass == Pass::kSums) result[i] = static_cast<T>(carries[i] + sums[i]);
    }
  }

  Sum Carry(int64_t offset) const { return carries_.empty() ? Sum{} : carries_[offset]; }

  const Layout& layout_;
  Unaligned<T> x_;
  T* result_;
  int threads_;
  // [pieces, outer, inner]: first each piece's total, and then that of the pieces before it.
  std::vector<Sum> carries_;
};

}  // namespace

RoutineCode CompileRoutine(const prim::RunningSum& routine, const prim::Call& call) {
  const Layout layout(routine, call.result.shape);
  return VisitAddend(call.result.dtype, [&]<typename T>(T) -> RoutineCode {
    return {MakeLauncher(
        [layout](void* const* arguments, Stream) { Scanner<T>(layout, arguments).Run(); })};
  });
}

}  // namespace cinn::llvm_backend
