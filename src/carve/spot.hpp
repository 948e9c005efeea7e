// Places within a sector, in the few bytes that sketches and orders can afford.
#pragma once

#include <cstdint>

#include "ground/surface.hpp"

#define SPILLPOINT_EACH_PLAN_HEIGHT(apply) apply(std::int64_t) apply(float) apply(double)

namespace spillpoint::terrain {

constexpr std::size_t sector_side = 512;
constexpr std::size_t sector_halo = 64;

/// The plan only compares and subtracts heights, so it takes the smallest of three types that
/// holds a working type.
template <typename T>
using PlanHeight =
    std::conditional_t<sizeof(T) == 2, float,
                       std::conditional_t<std::is_same_v<T, std::int32_t>, double, T>>;

/// A cell of a sector.
struct Spot {
  std::uint16_t row;
  std::uint16_t column;

  bool operator==(const Spot&) const = default;
  /// Its number in row order, in a sector of the full width.
  [[nodiscard]] std::uint32_t cell() const { return row * sector_side + column; }
};

inline Spot spot_at(std::size_t row, std::size_t column) {
  return {static_cast<std::uint16_t>(row), static_cast<std::uint16_t>(column)};
}

/// A cell of the terrain.
struct SectorSpot {
  std::size_t sector;
  Spot spot;
};

/// A cell of a sector, and the direction to one of its neighbours.
class SpotStep {
 public:
  SpotStep() = default;
  SpotStep(Spot spot, unsigned direction) : bits_(spot.cell() * 8 + direction) {}

  [[nodiscard]] Spot spot() const {
    return spot_at(bits_ / 8 / sector_side, bits_ / 8 % sector_side);
  }
  [[nodiscard]] unsigned direction() const { return bits_ % 8; }

  /// The neighbour must lie in the same sector.
  [[nodiscard]] SpotStep reversed() const {
    return {
        spot_at(spot().row + rows_down[direction()], spot().column + columns_right[direction()]),
        direction() ^ 1};
  }

 private:
  std::uint32_t bits_ = 0;
};

}  // namespace spillpoint::terrain
