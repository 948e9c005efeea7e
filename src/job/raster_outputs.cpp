#include "job/raster_outputs.hpp"

#include "report/curves.hpp"
#include "report/layer_text.hpp"

namespace spillpoint::job {
namespace {

bool is_csv(const std::string& path) {
  return table::is_one_of(table::extension_of(path), {"", ".csv"});
}

bool is_geojson(const std::string& path) {
  return table::is_one_of(table::extension_of(path), {".geojson", ".json"});
}

/// Describes another raster on the same grid, in real units, and with NaN as nodata if it has
/// floats.
raster::Description on_grid(raster::Description raster, terrain::CellType type,
                            const char* content) {
  raster.type = type;
  raster.nodata.reset();
  raster.has_mask = raster.is_depth = false;
  raster.nodata_is_nan = type.is_float;
  raster.units = {};
  raster.content = content;
  if (!type.is_float) raster.height_unit.clear();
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
          verb == Action::carve ? "Raised by" : "Water depth",
          verb == Action::carve       ? "The least cut that drains"
          : summary.rain_name.empty() ? "Where water stays"
                                      : "Where water stays after " + summary.rain_name};
}

}  // namespace

RasterFile::RasterFile(raster::Raster& like, raster::Description description,
                       raster::Destination destination, const std::vector<std::string>& inputs)
    : like_(like), description_(std::move(description)), destination_(std::move(destination)) {
  if (destination_.name.empty()) return;
  like.require_format(destination_, description_.type);
  destination_.path = staging_.emplace(destination_.name, inputs).path();
}

void RasterFile::create(unsigned encoders, report::Progress& progress) {
  destination_.threads = encoders;
  destination_.progress = [&](double share) { progress.set(share); };
  if (staging_) writer_ = like_.create_like(description_, destination_);
}

void RasterFile::write(const Window& window, const void* cells, const raster::Mask& hidden) {
  if (writer_) writer_->write(window, cells, hidden);
}

void RasterFile::close() {
  if (writer_) writer_->close();
}

void RasterFile::commit() {
  if (staging_) staging_->commit(like_.side_files(destination_.name));
}

RasterOutputs::RasterOutputs(const RasterJob& job, raster::Raster& file,
                             const raster::Description& raster, const report::Summary& summary,
                             const std::vector<std::string>& inputs)
    : job_(job),
      file_(file),
      raster_(raster),
      result_(file, raster, {job.paths.output, "", job.format, job.creation_options}, inputs),
      change_(file, on_grid(raster, raster.type.as_float(), "change"), {job.paths.change}, inputs),
      ids_(file, on_grid(raster, terrain::CellType::of<std::uint32_t>(), "id"), {job.paths.ids},
           inputs),
      wet_at_(file, on_grid(raster, raster.type.as_float(), "wet_at"), {job.paths.wet_at}, inputs),
      text_report_(is_csv(job.paths.report) || is_geojson(job.paths.report) ? job.paths.report : "",
                   inputs),
      curves_(job.paths.curves, inputs, "--curves", {".csv", ".svg"}),
      json_(job.paths.json, inputs) {
  if (!result_ && (!job.format.empty() || !job.creation_options.empty()))
    throw failure("{}: --format and --co are for the result; give -o FILE", job.paths.input_name());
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

bool RasterOutputs::has_outlines() const {
  return job_.action != Action::carve && !is_csv(job_.paths.report);
}

bool RasterOutputs::needs_records() const {
  // A map numbers the pools wherever that costs no further pass over the ground.
  return !job_.paths.report.empty() || curves_ || ids_ || wet_at_ ||
         (picture_ && job_.options.rain);
}

bool RasterOutputs::needs_ids() const {
  return ids_ || has_outlines() || (picture_ && job_.options.query.has_limits);
}

OutputNeeds RasterOutputs::needs() const {
  OutputNeeds needs;
  if (picture_) needs = {picture_->gathering_bytes(), 0, picture_->drawing_bytes(), 0};
  // A pool that covers a chessboard has a polygon for every second cell, and each is held in
  // several forms.
  if (has_outlines()) needs.ragged_cell_bytes = geopackage_ ? 400 : 200;
  for (const RasterFile* raster : rasters_) {
    if (!*raster) continue;
    needs.encoder_bytes += raster->needs().each_thread;
    needs.closing_bytes = std::max(needs.closing_bytes, raster->needs().closing);
  }
  return needs;
}

void RasterOutputs::create_rasters(unsigned encoders, report::Progress& progress) {
  for (RasterFile* raster : rasters_) raster->create(encoders, progress);
}

void RasterOutputs::write_block(const Window& window, const terrain::Ground& ground,
                                terrain::ConstCells result, const terrain::Records& records) {
  const bool has_narrow_floats = raster_.type.as_float().bytes == 4;
  if (needs_ground())
    has_narrow_floats ? write_changes<float>(window, ground, result, records.ids)
                      : write_changes<double>(window, ground, result, records.ids);
  raster::Mask hidden(raster_.has_mask && result_ ? window.cells() : 0);
  if (!hidden.empty())
    terrain::copy_cells(ground.missing, GridView(hidden.data(), window.rows, window.columns));
  result_.write(window, result.data, hidden);
  ids_.write(window, records.ids.data());
  if (has_outlines()) outlines_.add(window, records.ids);
  if (!wet_at_) return;
  const std::vector<float> narrow(
      records.wet_at.begin(), has_narrow_floats ? records.wet_at.end() : records.wet_at.begin());
  has_narrow_floats ? wet_at_.write(window, narrow.data())
                    : wet_at_.write(window, records.wet_at.data());
}

/// Gives the result minus the ground, in real units, to the map and to the raster of changes.
template <typename Float>
void RasterOutputs::write_changes(const Window& window, const terrain::Ground& ground,
                                  terrain::ConstCells result, std::span<const std::uint32_t> ids) {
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
      // What the limits left out of the records is left out of the picture too.
      for (std::size_t i = 0; picture_ && !ids.empty() && i < strip.columns; ++i) {
        const bool is_of_record = job_.action == Action::carve ? changes[i] < 0 : changes[i] > 0;
        if (is_of_record && ids[strip.top * window.columns + strip.left + i] == 0) changes[i] = 0;
      }
      if (picture_)
        picture_->add(window.top + strip.top, window.left + strip.left,
                      {heights.data(), strip.columns}, changes);
    });
    change_.write({window.top + band.top, window.left, band.rows, band.columns}, cells.data());
  }
}

void RasterOutputs::write_records(const report::Summary& summary, const terrain::Records& records) {
  if (curves_) report::write_curves(records.curves, summary, job_.paths.curves, *curves_);
  if (picture_ && needs_records()) picture_->number(records);
  if (picture_) picture_->set_caption(report::caption_of(summary));
  outlines_.sort();
  const raster::Layer layer =
      job_.action == Action::carve
          ? to_layer(records.cuts, raster_, summary, job_.options.has_channels)
          : to_layer(records, raster_, summary, job_.options,
                     has_outlines() ? &outlines_ : nullptr);
  if (geopackage_) {
    file_.write_geopackage(layer, {.name = job_.paths.report, .path = geopackage_->path()});
  } else if (is_geojson(job_.paths.report)) {
    report::write_geojson(layer, epsg_code_, job_.options.threads, *text_report_);
  } else if (text_report_) {
    report::write_csv(layer, job_.options.threads, *text_report_);
  }
}

void RasterOutputs::close() {
  if (picture_) {
    const report::Image image = picture_->draw();
    const auto [left, across, top, down] = picture_->pixels_on_grid();
    const auto& t = raster_.geometry.transform;
    const auto [x, y] = raster_.geometry.place({left, top});
    const std::array transform = {x, t[1] * across, t[2] * down, y, t[4] * across, t[5] * down};
    picture_.reset();
    file_.write_picture(image.pixels.data(), image.width, image.height,
                        raster_.geometry.is_placed ? std::optional(transform) : std::nullopt,
                        {.name = job_.paths.plot, .path = map_->path()});
  }
  for (RasterFile* raster : rasters_) raster->close();
}

void RasterOutputs::commit(const report::Summary& summary) {
  if (json_) json_->write(to_json(summary, job_.action));
  for (RasterFile* raster : rasters_) raster->commit();
  if (map_) {
    std::vector<std::string> outdated = file_.side_files(job_.paths.plot);
    outdated.push_back(std::filesystem::path(job_.paths.plot).replace_extension(".pgw"));
    map_->commit(outdated);
  }
  // SQLite would apply an older file's journal to the new one.
  if (geopackage_)
    geopackage_->commit(
        {job_.paths.report + "-wal", job_.paths.report + "-shm", job_.paths.report + "-journal"});
  for (SideOutput* side : {&text_report_, &curves_, &json_}) side->commit();
}

}  // namespace spillpoint::job
