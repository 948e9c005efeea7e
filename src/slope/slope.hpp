// Giving a surface of floats the slope that the options ask for.
#pragma once

#include "ground/surface.hpp"

namespace spillpoint::terrain {

/// Raises the ground to the lowest surface that slopes to an outlet everywhere.
void fill_sloping(const Workspace& work);

/// Lowers the ground until it slopes everywhere, to an outlet or to one of its pits. Each lowering
/// is added to `log`, unless that is null.
template <typename T>
void slope_by_lowering(const Workspace& work, std::vector<Lowering<T>>* log);

}  // namespace spillpoint::terrain
