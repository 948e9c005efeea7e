#include "report/raster_report.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "files/errors.hpp"
#include "table/fields.hpp"
#include "table/numbers.hpp"

namespace spillpoint::report {
namespace {

Change in_real_units(const terrain::Changes& changes, const terrain::Units& units,
                     terrain::CellType type) {
  const double scale = std::abs(units.scale);
  const std::string volume =
      format_rounded(static_cast<double>(changes.sum_by_area) * scale * units.z_factor);
  if (!type.is_float && scale == 1)
    return {changes.cells, fmt::format("{}", changes.integer_sum),
            std::to_string(static_cast<std::uint64_t>(changes.max)), volume};
  const double sum = type.is_float ? static_cast<double>(changes.float_sum)
                                   : static_cast<double>(changes.integer_sum);
  return {changes.cells, format_rounded(sum * scale),
          format_rounded(static_cast<double>(changes.max) * scale), volume};
}

std::string in_real_units(terrain::Value sum, const terrain::Units& units, terrain::CellType type) {
  const double scale = std::abs(units.scale);
  return !type.is_float && scale == 1 ? fmt::format("{}", static_cast<ExactSum>(sum))
                                      : format_rounded(static_cast<double>(sum) * scale);
}

/// Returns the middle of a cell, in the CRS.
raster::Corner centre_of(terrain::Cell cell, const raster::Description& raster) {
  const std::size_t row = cell / raster.columns;
  return raster.geometry.place({cell % raster.columns + 0.5, row + 0.5});
}

/// Gives a float32 height, and the depth to another, the digits that people would write for them:
/// 260.83 and not 260.829986572266. `toward` is 1 if the other height is above.
std::pair<double, double> without_float_noise(double height, double depth, int toward,
                                              const raster::Description& raster) {
  if (raster.type != terrain::CellType::of<float>() || raster.units.scale != 1 ||
      raster.units.offset != 0 || !std::isfinite(height + depth) ||
      static_cast<float>(height) != height)
    return {height, depth};
  const auto shortest = [](double value) -> Decimal {
    return table::parse_number(fmt::format("{}", static_cast<float>(value))).value;
  };
  const double other = height + (raster.is_depth ? -toward : toward) * depth;
  // Under a slope the depth is to a third height, and then only its own noise can go.
  const bool is_cell = static_cast<float>(other) == other;
  return {to_double(shortest(height)),
          to_double(is_cell ? abs(shortest(other) - shortest(height)) : shortest(depth))};
}

using Kind = raster::Column::Kind;

/// Pools and cuts both have a height, three amounts and two places.
std::vector<raster::Column> columns_named(const std::array<const char*, 8>& names) {
  std::vector<raster::Column> columns;
  columns.reserve(names.size());
  for (const char* name : names)
    columns.push_back({name, !columns.empty() && columns.size() <= 3 ? Kind::amount : Kind::place});
  return columns;
}

}  // namespace

void add_account(const terrain::Account& account, const terrain::Options& options,
                 terrain::CellType type, Summary& summary) {
  summary.cells = account.valid;
  summary.raised = in_real_units(account.raised, options.units, type);
  summary.lowered = in_real_units(account.lowered, options.units, type);
  if (account.least_cut) summary.least_cut = in_real_units(*account.least_cut, options.units, type);
  summary.undrained = account.undrained;
  summary.stranded = account.stranded;
  summary.drains = account.drains(options.query);
  summary.rain = account.records.balance;
  if (options.query.has_limits) summary.left_out = account.records.left_out;
  summary.left_shallow_pit = account.left_shallow_pit;
  std::ranges::copy(account.likely_nodata.warnings("--nodata="),
                    std::back_inserter(summary.cautions));
  summary.slope_cut_past_limit =
      static_cast<double>(account.deepest_free_cut) > options.depth_limit();
}

std::vector<raster::Column> further_columns(bool has_rain, bool is_nested) {
  std::vector<raster::Column> columns;
  if (has_rain) {
    columns = {{"capacity", Kind::amount},
               {"catchment_area", Kind::amount},
               {"full_at", Kind::amount},
               {"spills_to", Kind::id},
               {"overflow", Kind::amount}};
  }
  if (is_nested) columns.push_back({"parent", Kind::id});
  return columns;
}

void add_further_values(const Pool& pool, bool has_rain, bool is_nested,
                        std::vector<double>& values) {
  const auto as_value = [](double id) { return id == 0 ? NAN : id; };
  if (has_rain)
    values.insert(values.end(), {pool.capacity, pool.catchment_area, pool.full_at,
                                 as_value(pool.spills_to), pool.overflow});
  if (is_nested) values.push_back(as_value(pool.parent));
}

std::vector<std::string> list_largest(const std::vector<Pool>& pools,
                                      const raster::Description& raster, const Summary& summary) {
  const std::size_t count = std::min<std::size_t>(pools.size(), 5);
  if (count == 0) return {};
  std::vector<std::string> lines = {count > 1 ? "The pools:" : "The pool:"};
  if (count < pools.size())
    lines[0] = fmt::format("The largest of {} pools; --report lists them all:", pools.size());
  for (const Pool& pool : std::span(pools).first(count)) {
    lines.push_back(fmt::format("  volume {}, {} cell{}, {} deep at ({:.10g})",
                                readable(format_rounded(pool.volume), summary.volume_unit),
                                pool.cells, pool.cells == 1 ? "" : "s",
                                readable(format_rounded(pool.max_depth), summary.height_unit),
                                fmt::join(centre_of(pool.lowest, raster), ", ")));
  }
  return lines;
}

raster::Layer to_layer(const terrain::Records& records, const raster::Description& raster,
                       const Summary& summary, const terrain::Options& options,
                       const terrain::Outlines* outlines) {
  const bool has_rain = options.rain.has_value();
  const bool is_nested = options.query.is_nested;
  const auto record_of = [=, &raster](std::size_t index, const Pool& pool) {
    const auto [x, y] = centre_of(pool.lowest, raster);
    const auto [level, depth] = without_float_noise(pool.level, pool.max_depth, -1, raster);
    const auto [spill_x, spill_y] = centre_of(pool.spill, raster);
    raster::Record record = {
        pool.cells, {level, depth, pool.area, pool.volume, x, y, spill_x, spill_y}, {}};
    add_further_values(pool, has_rain, is_nested, record.numbers);
    if (outlines != nullptr) record.shape = outlines->trace(index + 1);
    // In the CRS, outer rings must run anticlockwise.
    const auto& transform = raster.geometry.transform;
    for (auto& polygon : record.shape) {
      for (auto& ring : polygon) {
        for (raster::Corner& corner : ring) corner = raster.geometry.place(corner);
        if (transform[1] * transform[5] < transform[2] * transform[4]) std::ranges::reverse(ring);
      }
    }
    return record;
  };
  const std::string& unit = raster.geometry.unit;
  std::vector<raster::Column> columns = columns_named(
      {"level", "max_depth", "area", "volume", "lowest_x", "lowest_y", "spill_x", "spill_y"});
  std::ranges::copy(further_columns(has_rain, is_nested), std::back_inserter(columns));
  return {
      "pools",
      true,
      columns,
      {{"height_unit", summary.height_unit},
       {"area_unit", unit.empty() ? "" : unit + "²"},
       {"volume_unit", summary.volume_unit}},
      records.pool_count(),
      [record_of, &records](std::size_t first, std::size_t end, const raster::VisitRecord& visit) {
        records.each_pool(first, end,
                          [&](std::size_t i, const Pool& pool) { visit(i, record_of(i, pool)); });
      }};
}

raster::Layer to_layer(const std::vector<Cut>& cuts, const raster::Description& raster,
                       const Summary& summary, bool has_channels) {
  const auto record_of = [=, &cuts, &raster](std::size_t index) {
    const Cut& cut = cuts[index];
    std::vector<raster::Corner> line(cut.line.size());
    std::ranges::transform(cut.line, line.begin(),
                           [&](terrain::Cell cell) { return centre_of(cell, raster); });
    const auto [x, y] = line.front();
    const auto [height, depth] = without_float_noise(cut.pit_height, cut.max_depth, 1, raster);
    const auto [end_x, end_y] = line.back();
    raster::Record record = {
        cut.cells, {height, depth, cut.length, cut.volume, x, y, end_x, end_y}, {{line}}};
    if (has_channels) record.numbers.push_back(cut.is_channel);
    return record;
  };
  std::vector<raster::Column> columns = columns_named(
      {"pit_height", "max_depth", "length", "volume", "pit_x", "pit_y", "end_x", "end_y"});
  if (has_channels) columns.push_back({"channel", Kind::id});
  return {"cuts",
          false,
          columns,
          {{"height_unit", summary.height_unit},
           {"length_unit", raster.geometry.unit},
           {"volume_unit", summary.volume_unit}},
          cuts.size(),
          [record_of](std::size_t first, std::size_t end, const raster::VisitRecord& visit) {
            for (std::size_t i = first; i < end; ++i) visit(i, record_of(i));
          }};
}

}  // namespace spillpoint::report
