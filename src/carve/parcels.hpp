// The vector kernel of the carve's sketch. It picks a few waypoints in each parcel, and gives every
// cell the cost of a cheap way to one of them that stays inside the parcel.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "ground/surface.hpp"
#include "support/target.hpp"

namespace spillpoint::terrain {

constexpr std::size_t parcel_side = 16;

/// Several parcels, interleaved so that each has one lane of a vector.
struct ParcelBatch {
  static constexpr std::size_t lanes = 8;
  static constexpr std::size_t columns = lanes * parcel_side;
  /// There are enough for a rim on which low cells and walls alternate, as they can in a maze.
  static constexpr std::size_t most_waypoints = 2 * parcel_side;
  /// A parcel is padded all round with cells that no way can cross.
  static constexpr std::size_t pitch = parcel_side + 2;

  template <typename Field>
  using Plane = std::array<std::array<Field, lanes>, pitch * pitch>;

  static constexpr std::size_t place_of(std::size_t row, std::size_t column) {
    return (row + 1) * pitch + column + 1;
  }

  struct Choice {
    std::uint16_t place;
    /// For all but a parcel's first waypoint: the one that owned its cell before, and the cost.
    std::uint8_t parent;
    float cost_from_parent;
  };

  alignas(32) Plane<float> costs;
  /// Which of the parcel's waypoints each cost leads to.
  Plane<std::uint8_t> owners;
  std::array<std::array<Choice, most_waypoints>, lanes> waypoints;
  std::array<std::uint8_t, lanes> counts;
};

/// Takes the cells of one batch. It sets `tolls` to what each costs, which is its height above the
/// parcel's lowest, and needs them to be impassable in the padding. The toll is negative for a
/// missing cell, which is free to cross because a real cut ends beside it.
///
/// The first waypoint is the lowest cell. A low cell of the rim that is walled off from the
/// waypoints so far becomes another, so the sketch sees both a thin dam and a winding gorge.
template <typename T>
void choose_waypoints(Target target, GridView<const T> heights, Mask marks, bool has_diagonals,
                      ParcelBatch::Plane<float>& tolls, ParcelBatch& batch);

}  // namespace spillpoint::terrain
