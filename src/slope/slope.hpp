// Giving a surface of floats the slope that the options ask for.
#pragma once

#include "ground/surface.hpp"

namespace spillpoint::terrain {

/// Raises the ground to the lowest surface that slopes to an outlet everywhere.
void fill_sloping(const Workspace& work);
/// The same, but where that would throw SlopeOutOfRange, it returns false. Cells that the slope
/// cannot reach are then infinite.
bool try_fill_sloping(const Workspace& work);

/// How many steps above its level fill a cell is first taken to be. Few ways over a flat are
/// longer.
inline std::uint32_t first_guess_steps(Extent terrain) {
  return std::clamp<std::size_t>(std::max(terrain.rows, terrain.columns), 1 << 12, 1 << 22);
}

/// Lowers the ground until it slopes everywhere, to an outlet or to one of its pits. Each lowering
/// is added to `log`, unless that is null.
template <typename T>
void slope_by_lowering(const Workspace& work, std::vector<Lowering<T>>* log);

}  // namespace spillpoint::terrain
