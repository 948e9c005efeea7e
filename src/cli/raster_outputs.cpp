#include "cli/raster_outputs.hpp"

#include "cli/layer_text.hpp"
#include "terrain/tile.hpp"

namespace spillpoint::cli {
namespace {

bool is_csv(const std::string& path) {
  return table::is_one_of(extension_of(path), {"", ".csv"});
}

bool is_geojson(const std::string& path) {
  return table::is_one_of(extension_of(path), {".geojson", ".json"});
}

raster::Description of_changes(raster::Description raster) {
  raster.nodata = float_for(raster.nodata);
  raster.has_nodata = raster.has_mask = false;
  raster.nodata_is_nan = true;
  raster.scale = 1;
  raster.offset = 0;
  return raster;
}

plot::MapSettings map_of(const raster::Description& raster, Verb verb, const Summary& summary) {
  const raster::Geometry& geometry = raster.geometry;
  const CellShape cell = geometry.cell(raster.rows / 2);
  return {raster.extent(),
          cell.width,
          cell.height,
          geometry.is_placed && geometry.transform[5] > 0,
          geometry.unit,
          summary.height_unit,
          verb == Verb::carve ? "raised by" : "water depth"};
}

}  // namespace

RasterOutputs::RasterOutputs(const Request& request, raster::Raster& file,
                             const raster::Description& raster, const Summary& summary,
                             const std::vector<std::string>& inputs)
    : request_(request),
      file_(file),
      raster_(raster),
      text_report_(is_csv(request.report) || is_geojson(request.report) ? request.report : "",
                   inputs),
      json_(request.json, inputs) {
  if (!request.output.empty()) {
    file.require_format(result_destination(), raster.nodata);
    result_.emplace(request.output, inputs);
  } else if (!request.format.empty() || !request.creation_options.empty()) {
    throw failure("{}: --format and --co are for the result; give -o FILE", input_name(request));
  }
  if (!request.change.empty()) {
    file.require_format({.name = request.change}, float_for(raster.nodata));
    change_.emplace(request.change, inputs);
  }
  if (!request.plot.empty()) {
    if (extension_of(request.plot) != ".png") {
      throw failure("{}: for a raster, --plot writes a .png file", request.plot);
    }
    map_.emplace(request.plot, inputs);
    picture_.emplace(map_of(raster, request.verb, summary));
  }
  if (is_geojson(request.report)) {
    epsg_code_ = file.epsg_code(request.report);
  } else if (extension_of(request.report) == ".gpkg") {
    geopackage_.emplace(request.report, inputs);
  } else if (!is_csv(request.report)) {
    throw failure("{}: --report writes a .csv, .gpkg or .geojson file", request.report);
  }
}

raster::Destination RasterOutputs::result_destination() const {
  return {request_.output, result_ ? result_->path() : "", request_.format,
          request_.creation_options};
}

OutputNeeds RasterOutputs::needs() const {
  OutputNeeds needs;
  if (picture_) needs = {picture_->gathering_bytes(), 0, picture_->drawing_bytes()};
  const auto add = [&](const raster::Destination& destination) {
    const raster::WritingNeeds more = file_.needs_of(destination);
    needs.encoder_bytes += more.each_thread;
    needs.closing_bytes = std::max(needs.closing_bytes, more.closing);
  };
  if (result_) add(result_destination());
  if (change_) add({request_.change});
  return needs;
}

void RasterOutputs::create_rasters(unsigned encoders, Progress& progress) {
  raster::Destination result = result_destination();
  result.threads = encoders;
  result.progress = [&](double share) { progress.set(share); };
  if (result_) result_writer_ = file_.create_like(raster_, result);
  if (change_) {
    change_writer_ =
        file_.create_like(of_changes(raster_),
                          {.name = request_.change, .path = change_->path(), .threads = encoders});
  }
}

void RasterOutputs::write_result(const Window& window, const void* cells,
                                 const raster::Mask& hidden) {
  if (result_) result_writer_->write(window, cells, hidden);
}

void RasterOutputs::write_changes(const Window& window, const ChangeReader& read) {
  if (!change_ && !picture_) return;
  const auto write = [&]<typename T>(T) {
    std::vector<double> ground(terrain::tile_columns);
    std::vector<double> change(terrain::tile_columns);
    const Tiling bands({window.rows, window.columns}, {terrain::tile_rows, window.columns});
    std::vector<T> cells(change_ ? bands[0].cells() : 0);
    for (std::size_t index = 0; index < bands.size(); ++index) {
      const Window band = bands[index];
      terrain::each_strip(band, [&](const Window& strip) {
        read(strip, ground.data(), change.data());
        const std::size_t place = (strip.top - band.top) * band.columns + strip.left;
        if (change_) std::copy_n(change.begin(), strip.columns, &cells[place]);
        if (picture_) {
          picture_->add(window.top + strip.top, window.left + strip.left,
                        {ground.data(), strip.columns}, change);
        }
      });
      if (change_)
        change_writer_->write({window.top + band.top, window.left, band.rows, band.columns},
                              cells.data(), {});
    }
  };
  std::holds_alternative<float>(float_for(raster_.nodata)) ? write(0.0F) : write(0.0);
}

void RasterOutputs::write_report(const Summary& summary, const Features& features) {
  const raster::Layer layer = to_layer(features, raster_, summary, !is_csv(request_.report));
  if (geopackage_) {
    file_.write_geopackage(layer, {.name = request_.report, .path = geopackage_->path()});
  } else if (is_geojson(request_.report)) {
    write_geojson(layer, epsg_code_, *text_report_);
  } else if (text_report_) {
    write_csv(layer, *text_report_);
  }
}

void RasterOutputs::close() {
  if (picture_) {
    const plot::Image image = picture_->draw();
    picture_.reset();
    file_.write_picture(image.pixels.data(), image.width, image.height,
                        {.name = request_.plot, .path = map_->path()});
  }
  if (result_) result_writer_->close();
  if (change_) change_writer_->close();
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
