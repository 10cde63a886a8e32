// Emits the work of one register tile of a contraction.
#pragma once

#include "cinn/lower/cpu/stage_emitter.h"
#include "cinn/schedule/cpu/contraction.h"

namespace cinn::lower {

class TileEmitter {
 public:
  // `columns` are the vectors of the first row. `registers` are enough for a whole tile.
  TileEmitter(const StageEmitter& emitter, std::span<const int> registers,
              std::span<const Point> rows, std::span<const Point> columns);

  void PrefetchSums(const Point& corner) const;
  // Adds up the products of one run in the registers, and adds that to the sums in memory.
  void AddRun(const Point& run) const;

 private:
  bool SpansPlanes() const;
  bool IsWhole() const;
  bool IsAlwaysZero(const Point& term) const;
  Point AtRow(Point point, size_t row) const;
  Point AtColumn(const Point& point, size_t column) const;
  int Register(size_t row, size_t column) const;

  void AddPlainRun(const Point& run) const;
  void AddOverlappedRun(const Point& run) const;
  void AddDepth(const Point& part) const;
  void AddProducts(std::span<const Point> steps) const;
  void SetToProducts(const Point& step) const;
  void StoreWithProducts(const Point& step, bool adds) const;
  // `store` learns whether earlier runs have left sums to add to.
  void EndRun(const Point& run, const std::function<void(bool adds)>& store) const;

  void LookAhead(const Point& step) const;
  std::vector<ir::Value> LoadVectors(const Point& step) const;
  ir::Value LoadScalar(const Index& offset) const;
  void StoreSum(ir::Value sum, const Point& point, bool adds) const;
  void ForEachSum(const Point& corner,
                  const std::function<void(int place, const Point&)>& visit) const;

  const StageEmitter& emitter_;
  ir::Builder& builder_;
  const schedule::ContractionSchedule& plan_;
  std::span<const int> registers_;
  std::span<const Point> rows_;
  std::span<const Point> columns_;
};

// The type of each of a tile's registers.
ir::Type RegisterType(const StageEmitter& emitter);

}  // namespace cinn::lower
