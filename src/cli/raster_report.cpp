#include "cli/raster_report.hpp"

#include <fmt/format.h>

#include <cmath>
#include <memory>

#include "terrain/outlines.hpp"

namespace spillpoint::cli {
namespace {

raster::Corner centre_of(terrain::Cell cell, const raster::Description& raster) {
  const std::size_t row = cell / raster.columns;
  return {cell % raster.columns + 0.5, row + 0.5};
}

terrain::Feature in_real_units(terrain::Feature feature, const raster::Description& raster) {
  feature.level = feature.level * raster.scale + raster.offset;
  feature.max_depth *= std::abs(raster.scale);
  feature.volume *= std::abs(raster.scale) * raster.geometry.z_factor;
  return feature;
}

/// From the grid to the CRS, where outer rings run anticlockwise.
void put_on_map(raster::Record& record, bool is_outline, const raster::Geometry& geometry) {
  const auto& transform = geometry.transform;
  const bool is_mirrored = transform[1] * transform[5] < transform[2] * transform[4];
  for (auto& polygon : record.shape) {
    for (auto& ring : polygon) {
      for (raster::Corner& corner : ring) corner = geometry.place(corner);
      if (is_outline && is_mirrored) std::ranges::reverse(ring);
    }
  }
}

}  // namespace

raster::Layer to_layer(const Features& features, const raster::Description& raster,
                       const Summary& summary, bool with_shapes) {
  const auto* pools = std::get_if<terrain::Pools>(&features);
  const auto* cuts = std::get_if<terrain::Cuts>(&features);
  const std::vector<terrain::Feature>& list =
      pools != nullptr ? pools->list : std::get<terrain::Cuts>(features).list;
  const std::string& unit = raster.geometry.unit;
  raster::Layer layer = {.has_outlines = pools != nullptr, .count = list.size()};
  std::shared_ptr<terrain::Outlines> outlines;
  if (pools != nullptr) {
    layer.name = "pools";
    layer.numbers = {"level",    "max_depth", "area",    "volume",
                     "lowest_x", "lowest_y",  "spill_x", "spill_y"};
    layer.units = {{"area_unit", unit.empty() ? "" : unit + "²"}};
    if (with_shapes)
      outlines = std::make_shared<terrain::Outlines>(*pools, raster.rows, raster.columns);
  } else {
    layer.name = "cuts";
    layer.numbers = {"pit_height", "max_depth", "length", "volume",
                     "pit_x",      "pit_y",     "end_x",  "end_y"};
    layer.units = {{"length_unit", unit}};
  }
  layer.units.insert(layer.units.begin(), {"height_unit", summary.height_unit});
  layer.units.emplace_back("volume_unit", summary.volume_unit);

  layer.record = [=, &list, &raster](std::size_t index) {
    const terrain::Feature one = in_real_units(list[index], raster);
    const auto [origin_x, origin_y] = raster.geometry.place(centre_of(one.origin, raster));
    const auto [end_x, end_y] = raster.geometry.place(centre_of(one.end, raster));
    raster::Record record = {
        one.cells,
        {one.level, one.max_depth, one.extent, one.volume, origin_x, origin_y, end_x, end_y},
        {}};
    if (outlines) record.shape = outlines->trace(one.number);
    if (with_shapes && cuts != nullptr) {
      auto& line = record.shape.emplace_back().emplace_back();
      for (const terrain::Cell cell : cuts->lines[one.number])
        line.push_back(centre_of(cell, raster));
    }
    put_on_map(record, pools != nullptr, raster.geometry);
    return record;
  };
  return layer;
}

std::vector<std::string> list_largest(const terrain::Pools& pools,
                                      const raster::Description& raster, const Summary& summary) {
  const std::size_t count = std::min<std::size_t>(pools.list.size(), 5);
  if (count == 0) return {};
  std::vector<std::string> lines = {
      count < pools.list.size()
          ? fmt::format("The largest of {} pools; --report lists them all:", pools.list.size())
      : count > 1 ? "The pools:"
                  : "The pool:"};
  for (const terrain::Feature& listed : std::span(pools.list).first(count)) {
    const terrain::Feature pool = in_real_units(listed, raster);
    lines.push_back(fmt::format(
        "  volume {}, {} cell{}, {} deep at ({:.10g})",
        readable(format_rounded(pool.volume), summary.volume_unit), pool.cells,
        pool.cells == 1 ? "" : "s", readable(format_rounded(pool.max_depth), summary.height_unit),
        fmt::join(raster.geometry.place(centre_of(pool.origin, raster)), ", ")));
  }
  return lines;
}

}  // namespace spillpoint::cli
