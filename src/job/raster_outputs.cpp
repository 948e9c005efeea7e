#include "job/raster_outputs.hpp"

namespace spillpoint::job {
namespace {

bool is_csv(const std::string& path) {
  return table::is_one_of(table::extension_of(path), {"", ".csv"});
}

bool is_geojson(const std::string& path) {
  return table::is_one_of(table::extension_of(path), {".geojson", ".json"});
}

raster::Description of_changes(raster::Description raster) {
  raster.type = raster.type.as_float();
  raster.nodata.reset();
  raster.has_mask = raster.is_depth = false;
  raster.nodata_is_nan = true;
  raster.units = {};
  return raster;
}

report::MapSettings map_of(const raster::Description& raster, Action verb,
                           const report::Summary& summary) {
  const raster::Geometry& geometry = raster.geometry;
  const terrain::CellShape cell = raster.units.cell(raster.rows / 2);
  return {raster.extent(),
          cell.width,
          cell.height,
          geometry.is_placed && geometry.transform[5] > 0,
          geometry.unit,
          summary.height_unit,
          verb == Action::carve ? "raised by" : "water depth"};
}

}  // namespace

RasterOutputs::RasterOutputs(const RasterJob& job, raster::Raster& file,
                             const raster::Description& raster, const report::Summary& summary,
                             const std::vector<std::string>& inputs)
    : job_(job),
      file_(file),
      raster_(raster),
      text_report_(is_csv(job.paths.report) || is_geojson(job.paths.report) ? job.paths.report : "",
                   inputs),
      json_(job.paths.json, inputs) {
  if (!job.paths.output.empty()) {
    file.require_format(result_destination(), raster.type);
    result_.emplace(job.paths.output, inputs);
  } else if (!job.format.empty() || !job.creation_options.empty()) {
    throw failure("{}: --format and --co are for the result; give -o FILE", job.paths.input_name());
  }
  if (!job.paths.change.empty()) {
    file.require_format({.name = job.paths.change}, raster.type.as_float());
    change_.emplace(job.paths.change, inputs);
  }
  if (!job.paths.plot.empty()) {
    if (table::extension_of(job.paths.plot) != ".png") {
      throw failure("{}: for a raster, --plot writes a .png file", job.paths.plot);
    }
    map_.emplace(job.paths.plot, inputs);
    picture_.emplace(map_of(raster, job.action, summary));
  }
  if (is_geojson(job.paths.report)) {
    epsg_code_ = file.epsg_code(job.paths.report);
  } else if (table::extension_of(job.paths.report) == ".gpkg") {
    geopackage_.emplace(job.paths.report, inputs);
  } else if (!is_csv(job.paths.report)) {
    throw failure("{}: --report writes a .csv, .gpkg or .geojson file", job.paths.report);
  }
}

raster::Destination RasterOutputs::result_destination() const {
  return {job_.paths.output, result_ ? result_->path() : "", job_.format, job_.creation_options};
}

OutputNeeds RasterOutputs::needs() const {
  OutputNeeds needs;
  // A pool that covers a chessboard has a polygon for every second cell, and each is held in
  // several forms.
  if (job_.action != Action::carve && !is_csv(job_.paths.report))
    needs.ragged_cell_bytes = geopackage_ ? 400 : 200;
  if (picture_)
    needs = {picture_->gathering_bytes(), 0, picture_->drawing_bytes(), needs.ragged_cell_bytes};
  const auto add = [&](const raster::Destination& destination) {
    const raster::WritingNeeds more = file_.needs_of(destination);
    needs.encoder_bytes += more.each_thread;
    needs.closing_bytes = std::max(needs.closing_bytes, more.closing);
  };
  if (result_) add(result_destination());
  if (change_) add({job_.paths.change});
  return needs;
}

void RasterOutputs::create_rasters(unsigned encoders, report::Progress& progress) {
  raster::Destination result = result_destination();
  result.threads = encoders;
  result.progress = [&](double share) { progress.set(share); };
  if (result_) result_writer_ = file_.create_like(raster_, result);
  if (change_) {
    change_writer_ = file_.create_like(
        of_changes(raster_),
        {.name = job_.paths.change, .path = change_->path(), .threads = encoders});
  }
}

void RasterOutputs::write_block(const Window& window, const terrain::Ground& ground,
                                terrain::ConstCells result, const raster::Mask& hidden) {
  if (needs_ground())
    raster_.type.as_float().bytes == 4 ? write_changes<float>(window, ground, result)
                                       : write_changes<double>(window, ground, result);
  if (result_) result_writer_->write(window, result.data, hidden);
}

/// Gives the result minus the ground, in real units, to the map and to the raster of changes.
template <typename Float>
void RasterOutputs::write_changes(const Window& window, const terrain::Ground& ground,
                                  terrain::ConstCells result) {
  std::vector<double> heights(terrain::tile_columns);
  std::vector<double> changes(terrain::tile_columns);
  const Tiling bands(window.extent(), {terrain::tile_rows, window.columns});
  std::vector<Float> cells(change_ ? bands[0].cells() : 0);
  for (std::size_t index = 0; index < bands.size(); ++index) {
    const Window band = bands[index];
    terrain::each_strip(band, [&](const Window& strip) {
      read_changes(ground.part(strip), result.part(strip), heights.data(), changes.data());
      const double upward = ground.options.depths ? -raster_.units.scale : raster_.units.scale;
      for (std::size_t i = 0; upward != 1 && i < strip.columns; ++i) {
        heights[i] *= upward;
        changes[i] *= std::abs(raster_.units.scale);
      }
      if (change_)
        std::copy_n(changes.begin(), strip.columns,
                    &cells[(strip.top - band.top) * band.columns + strip.left]);
      if (picture_)
        picture_->add(window.top + strip.top, window.left + strip.left,
                      {heights.data(), strip.columns}, changes);
    });
    if (change_)
      change_writer_->write({window.top + band.top, window.left, band.rows, band.columns},
                            cells.data(), {});
  }
}

void RasterOutputs::write_report(const report::Summary& summary, const terrain::Account& account) {
  const raster::Layer layer =
      job_.action == Action::carve
          ? to_layer(account.cuts, raster_, summary)
          : to_layer(account.pools, raster_, summary, !is_csv(job_.paths.report));
  if (geopackage_) {
    file_.write_geopackage(layer, {.name = job_.paths.report, .path = geopackage_->path()});
  } else if (is_geojson(job_.paths.report)) {
    report::write_geojson(layer, epsg_code_, *text_report_);
  } else if (text_report_) {
    report::write_csv(layer, *text_report_);
  }
}

void RasterOutputs::close() {
  if (picture_) {
    const report::Image image = picture_->draw();
    picture_.reset();
    file_.write_picture(image.pixels.data(), image.width, image.height,
                        {.name = job_.paths.plot, .path = map_->path()});
  }
  if (result_) result_writer_->close();
  if (change_) change_writer_->close();
}

void RasterOutputs::commit(const report::Summary& summary) {
  if (json_) json_->write(to_json(summary, job_.action));
  if (result_) result_->commit(file_.side_files(job_.paths.output));
  if (change_) change_->commit(file_.side_files(job_.paths.change));
  if (map_) map_->commit();
  // SQLite would apply an older file's journal to the new one.
  if (geopackage_)
    geopackage_->commit(
        {job_.paths.report + "-wal", job_.paths.report + "-shm", job_.paths.report + "-journal"});
  text_report_.commit();
  json_.commit();
}

}  // namespace spillpoint::job
