// Giving a surface of floats the slope that the options ask for.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "ground/surface.hpp"

namespace spillpoint::terrain {

/// Raises the ground to the lowest surface that slopes to an outlet everywhere. Deep pits must be
/// among its sinks already.
void fill_sloping(const Workspace& work);
/// The same, but where that throws SlopeOutOfRange, this returns false.
bool try_fill_sloping(const Workspace& work);

/// How many steps above its level fill a cell starts. A cell ends one step up for each cell on its
/// way across a flat, and few such ways are longer than the terrain's side.
inline std::uint32_t first_guess_steps(Extent terrain) {
  return std::clamp<std::size_t>(std::max(terrain.rows, terrain.columns), 1 << 12, 1 << 22);
}

/// Lowers the ground until it slopes everywhere, to an outlet or to one of its pits. Unless `log`
/// is null, it gets each height that a cell asks of its receiver, in no fixed order. The lowest
/// counts.
template <typename T>
void slope_by_lowering(const Workspace& work, std::vector<Lowering<T>>* log);

/// What the next block must know of a rim cell, to lower its own cells as the whole terrain would.
struct FlowNote {
  static constexpr std::uint32_t no_way_off = UINT32_MAX;

  bool operator==(const FlowNote&) const = default;

  double height = HUGE_VAL;  // Before the lowering.
  /// The height to which it lowers its receiver, if that lies in the next block.
  double demand = HUGE_VAL;
  /// How far it is from a way off its flat.
  std::uint32_t steps = no_way_off;
  std::uint32_t direction = 0;  // To that receiver.
};

/// The same for a window of the workspace, given the notes of the cells around it. Returns those of
/// its own rim. Both are in the order of each_rim_cell. Only the last visit throws SlopeOutOfRange.
template <typename T>
std::vector<FlowNote> slope_block_by_lowering(const Workspace& work, const Window& block,
                                              std::span<const FlowNote> ring, bool is_last_visit,
                                              std::vector<Lowering<T>>* log);

}  // namespace spillpoint::terrain
