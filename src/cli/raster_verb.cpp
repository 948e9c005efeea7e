// fill, carve and check on a raster.
#include <cmath>
#include <optional>

#include "cli/commands.hpp"
#include "files/errors.hpp"
#include "files/staging.hpp"
#include "raster/raster.hpp"
#include "support/arena.hpp"
#include "support/parallel.hpp"
#include "table/numbers.hpp"
#include "terrain/fill.hpp"

namespace spillpoint::cli {
namespace {

/// The changes in one direction, in the cells' own values.
template <typename T>
struct Changes {
  Tally<T> tally;
  double sum_by_area = 0;

  void add(const Tally<T>& more, double more_by_area) {
    tally += more;
    sum_by_area += more_by_area;
  }

  [[nodiscard]] Change in_real_units(const raster::Description& raster) const {
    const double scale = std::abs(raster.scale);
    const auto format = [&](auto amount) {
      if (std::is_integral_v<T> && scale == 1) return fmt::format("{}", amount);
      return table::format_rounded(static_cast<double>(amount) * scale);
    };
    return {tally.cells, format(tally.sum), format(tally.max),
            table::format_rounded(sum_by_area * scale * raster.geometry.z_factor)};
  }
};

/// Fills in place. Tiles are added up in their own order, so no sum depends on the threads.
template <typename T>
Summary fill_and_measure(GridView<T> ground, const TerrainOptions<T>& options,
                         const raster::Description& raster) {
  const terrain::Tiling tiling(ground.rows(), ground.columns());
  std::vector<Changes<T>> raised(tiling.size());
  std::vector<std::uint64_t> valid(tiling.size());
  terrain::fill_tiles<T>(ground, options, [&](std::size_t index, GridView<const T> filled) {
    const terrain::Window window = tiling[index];
    valid[index] = terrain::Tile<T>(ground, options, window).count_valid();
    Changes<T> changes;
    for (std::size_t row = 0; row < window.rows; ++row) {
      const std::span<T> heights = terrain::crop(ground, window).row(row);
      const Tally<T> tally = tally_changes<T>(heights, filled.row(row));
      changes.add(tally,
                  static_cast<double>(tally.sum) * raster.geometry.rows[window.top + row].area);
      std::ranges::copy(filled.row(row), heights.begin());
    }
    raised[index] = changes;
  });

  Summary summary;
  Changes<T> total;
  for (std::size_t index = 0; index < tiling.size(); ++index) {
    summary.cells += valid[index];
    total.add(raised[index].tally, raised[index].sum_by_area);
  }
  summary.raised = total.in_real_units(raster);
  return summary;
}

void describe(const std::string& name, const raster::Description& raster, Summary& summary) {
  const std::string& unit = raster.geometry.unit;
  summary.height_unit = raster.height_unit.empty() ? unit : raster.height_unit;
  summary.volume_unit = unit.empty() ? "" : unit + "³";
  const std::string heights = summary.height_unit.empty()  ? "no units"
                              : raster.height_unit.empty() ? "heights taken to be in " + unit
                                                           : "heights in " + raster.height_unit;
  summary.subject =
      fmt::format("{}: {}{} × {} cells of {}, {}, open at the edge and at missing cells", name,
                  raster.bands > 1 ? fmt::format("band 1 of {}, ", raster.bands) : "",
                  raster.columns, raster.rows, raster.type_name, heights);
}

}  // namespace

Summary run_on_raster(const Request& request) {
  if (request.verb == Verb::carve) {
    throw failure("{}: carve works on tables only; fill works on rasters too", request.input);
  }
  const auto file = raster::open(request.input == "-" ? "/vsistdin/" : request.input);
  const raster::Description& raster = file->description();
  std::optional<files::Staging> output;
  if (!request.output.empty()) {
    file->require_format(request.output);
    output.emplace(request.output, raster.files);
  }
  JsonOutput json(request, raster.files);

  const auto run = [&]<typename T>(T nodata) {
    Arena arena;
    const GridView<T> ground(arena.take<T>(raster.rows * raster.columns).data(), raster.rows,
                             raster.columns);
    const raster::Mask hidden = file->read(ground.data());
    TerrainOptions<T> options = {.depths = raster.scale < 0, .threads = request.threads};
    if (raster.has_nodata) options.nodata = {nodata};
    if (!hidden.empty()) options.missing = {hidden.data(), raster.rows, raster.columns};

    Summary summary = fill_and_measure(ground, options, raster);
    if (output) {
      file->write_like(ground.data(), {request.output, output->path(),
                                       worker_count(request.threads, raster.rows)});
    }
    return summary;
  };
  Summary summary = std::visit(run, raster.nodata);
  if (request.verb == Verb::check) summary.undrained = summary.raised.cells;
  describe(request.input, raster, summary);

  json.write(summary);
  if (output) output->commit(file->side_files(request.output));
  json.commit();
  return summary;
}

}  // namespace spillpoint::cli
