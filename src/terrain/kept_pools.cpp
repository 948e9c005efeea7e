#include "terrain/kept_pools.hpp"

#include <cmath>

#include "carve/channels.hpp"
#include "pools/profile_pools.hpp"
#include "pools/survey.hpp"
#include "support/threads.hpp"
#include "terrain/verbs.hpp"

namespace spillpoint::terrain {

Cells KeptPools::copy(const Ground& ground) {
  if (ground.options.wants_slope())
    throw std::invalid_argument(
        "spillpoint: the tree of pools is for level water, and takes no slope");
  if (!fits_doubles(ground))
    throw std::invalid_argument(
        "spillpoint: pools need floats, which cannot hold integers past 2^53");
  const Cells cells = take_cells(arena_, ground.cells.type.as_float(), ground.cells.extent());
  copy_cells(ground.cells, cells);
  ground_.cells = cells;
  for (Value& nodata : options_.nodata) nodata = cells.type.rounded(nodata);
  if (!ground.missing.empty())
    ground_.missing = copy_of(ground.missing, arena_).as<const std::uint8_t>();
  return cells;
}

KeptPools::KeptPools(const Ground& ground) : options_(ground.options) {
  const Crew crew;
  const Cells cells = copy(ground);
  options_.units.cell = [shapes = options_.units.cells(0, ground.cells.rows)](std::size_t row) {
    return shapes[row];
  };
  if (ground.cells.empty()) {
    measured_ = std::make_unique<ProfilePools>(profile::Strung(), RealUnits(), &ground_);
    return;
  }
  if (!ground.sinks.empty()) ground_.sinks = copy_of(ground.sinks, arena_).as<const std::uint8_t>();
  if (ground.channels != nullptr) {
    ground.channels->read(ground_, 0, 0);
    ground.channels->carve(options_);
    ground.channels->lower(cells, 0, 0);
  }
  const ClosedCells closed = find_closed_cells(ground_, all_sides, {}).value();
  ground_.sinks = find_sinks(ground_, closed, arena_);
  measured_ = std::make_unique<TerrainPools>(ground_, closed.walls, true);
}

KeptPools::KeptPools(const Ground& ground, profile::Strung points, double width)
    : options_(ground.options) {
  copy(ground);
  const std::size_t count = ground.cells.extent().cells();
  ground_.cells = {ground_.cells.type, ground_.cells.data, {1, count}, count};
  ground_.missing = {};
  const Units& units = options_.units;
  const RealUnits real = {options_.is_downward() ? -units.scale : units.scale, units.offset, width,
                          units.z_factor};
  measured_ = std::make_unique<ProfilePools>(std::move(points), real, &ground_);
}

Water KeptPools::pour(std::optional<double> depth, std::span<const double> runoff) const {
  if (!depth) return Water::brimming(measured_->tree());
  if (!(*depth >= 0) || std::isinf(*depth))
    throw std::invalid_argument("spillpoint: the rain must be finite and not negative");
  const Crew crew;
  const Extent size = ground_.cells.extent();
  if (runoff.empty()) return measured_->rain(*depth, {});
  if (runoff.size() != size.cells())
    throw std::invalid_argument("spillpoint: the rain's runoff differs from the ground in size");
  return measured_->rain(*depth, {runoff.data(), size.rows, size.columns});
}

void KeptPools::raise(const Water& water, void* result, std::size_t cells) const {
  const Extent size = ground_.cells.extent();
  if (cells != size.cells())
    throw std::invalid_argument("spillpoint: the result differs from the ground in size");
  if (cells > 0)
    measured_->raise(water,
                     {ground_.cells.type, static_cast<std::byte*>(result), size, size.columns});
}

}  // namespace spillpoint::terrain
