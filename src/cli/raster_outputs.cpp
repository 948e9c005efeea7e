#include "cli/raster_outputs.hpp"

#include "cli/layer_text.hpp"
#include "plot/map.hpp"
#include "support/parallel.hpp"

namespace spillpoint::cli {
namespace {

bool is_csv(const std::string& path) {
  return table::is_one_of(extension_of(path), {"", ".csv"});
}

bool is_geojson(const std::string& path) {
  return table::is_one_of(extension_of(path), {".geojson", ".json"});
}

/// float32 where that holds the heights, as for a slope.
raster::Cell float_for(const raster::Cell& type) {
  const auto fits = []<typename T>(T) { return sizeof(T) <= 2 || std::is_same_v<T, float>; };
  return std::visit(fits, type) ? raster::Cell(0.0F) : raster::Cell(0.0);
}

}  // namespace

RasterOutputs::RasterOutputs(const Request& request, raster::Raster& file,
                             const std::vector<std::string>& inputs)
    : request_(request),
      file_(file),
      text_report_(is_csv(request.report) || is_geojson(request.report) ? request.report : "",
                   inputs),
      json_(request.json, inputs) {
  const raster::Cell type = file.description().nodata;
  if (!request.output.empty()) {
    const bool sloped = request.strict || request.min_slope.value_or(Decimal{}).digits > 0;
    file.require_format(
        {.name = request.output, .driver = request.format, .options = request.creation_options},
        sloped ? float_for(type) : type);
    result_.emplace(request.output, inputs);
  } else if (!request.format.empty() || !request.creation_options.empty()) {
    throw failure("{}: --format and --co are for the result; give -o FILE", request.input);
  }
  if (!request.change.empty()) {
    file.require_format({.name = request.change}, float_for(type));
    change_.emplace(request.change, inputs);
  }
  if (!request.plot.empty()) {
    if (extension_of(request.plot) != ".png") {
      throw failure("{}: for a raster, --plot writes a .png file", request.plot);
    }
    map_.emplace(request.plot, inputs);
  }
  if (is_geojson(request.report)) {
    epsg_code_ = file.epsg_code(request.report);
  } else if (extension_of(request.report) == ".gpkg") {
    geopackage_.emplace(request.report, inputs);
  } else if (!is_csv(request.report)) {
    throw failure("{}: --report writes a .csv, .gpkg or .geojson file", request.report);
  }
}

void RasterOutputs::write_result(const Heights& heights, Progress& progress) {
  if (!result_) return;
  file_.write_like(heights.cells, heights.raster,
                   {request_.output, result_->path(), request_.format, request_.creation_options,
                    worker_count(request_.threads, heights.raster.rows),
                    [&](double share) { progress.set(share); }});
}

void RasterOutputs::write_change(const raster::Description& raster, const ChangeReader& read) {
  if (!change_) return;
  raster::Description changes = raster;
  changes.nodata = float_for(raster.nodata);
  changes.has_nodata = changes.has_mask = false;
  changes.nodata_is_nan = true;
  changes.scale = 1;
  changes.offset = 0;
  const auto write = [&]<typename T>(T) {
    std::vector<T> cells(raster.rows * raster.columns);
    std::vector<double> ground(raster.columns);
    std::vector<double> change(raster.columns);
    for (std::size_t row = 0; row < raster.rows; ++row) {
      read(row, ground, change);
      std::ranges::copy(change, &cells[row * raster.columns]);
    }
    file_.write_like(cells.data(), changes,
                     {.name = request_.change,
                      .path = change_->path(),
                      .threads = worker_count(request_.threads, raster.rows)});
  };
  std::holds_alternative<float>(changes.nodata) ? write(0.0F) : write(0.0);
}

void RasterOutputs::write_map(const raster::Description& raster, const Summary& summary,
                              const ChangeReader& read) {
  if (!map_) return;
  const raster::Geometry& geometry = raster.geometry;
  const raster::Geometry::Row& cell = geometry.rows[raster.rows / 2];
  const plot::Image image =
      plot::draw({raster.rows, raster.columns, read, cell.width, cell.height,
                  geometry.is_placed && geometry.transform[5] > 0, geometry.unit,
                  summary.height_unit, request_.verb == Verb::carve ? "raised by" : "water depth"});
  file_.write_picture(image.pixels.data(), image.width, image.height,
                      {.name = request_.plot, .path = map_->path()});
}

void RasterOutputs::write_report(const raster::Description& raster, const Summary& summary,
                                 const Features& features) {
  const raster::Layer layer = to_layer(features, raster, summary, !is_csv(request_.report));
  if (geopackage_) {
    file_.write_geopackage(layer, {.name = request_.report, .path = geopackage_->path()});
  } else if (is_geojson(request_.report)) {
    write_geojson(layer, epsg_code_, *text_report_);
  } else if (text_report_) {
    write_csv(layer, *text_report_);
  }
}

void RasterOutputs::commit(const Summary& summary) {
  if (json_) json_->write(to_json(summary));
  if (result_) result_->commit(file_.side_files(request_.output));
  if (change_) change_->commit(file_.side_files(request_.change));
  if (map_) map_->commit();
  // SQLite would apply an older file's journal to the new one.
  if (geopackage_)
    geopackage_->commit(
        {request_.report + "-wal", request_.report + "-shm", request_.report + "-journal"});
  text_report_.commit();
  json_.commit();
}

}  // namespace spillpoint::cli
