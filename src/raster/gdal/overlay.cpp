// What other files put on a raster's grid: a second raster, or the cells that shapes touch.
#include <gdal_alg.h>
#include <array>
#include <cmath>
#include <memory>
#include "raster/gdal/module.hpp"

namespace spillpoint::raster {
namespace {

std::string describe_grid(GDALDatasetH dataset) {
  std::string text =
      fmt::format("{} × {} cells", GDALGetRasterXSize(dataset), GDALGetRasterYSize(dataset));
  if (std::array<double, 6> transform{};
      GDALGetGeoTransform(dataset, transform.data()) == CE_None) {
    text += fmt::format(" of {} × {} from ({}, {})", transform[1], transform[5], transform[0],
                        transform[3]);
  }
  OGRSpatialReferenceH crs = GDALGetSpatialRef(dataset);
  return crs == nullptr ? text : text + " in " + OSRGetName(crs);
}

/// A Placement as one of GDAL's transformers.
int place_points(void* placement, int, int count, double* x, double* y, double*, int* placed) {
  for (int i = 0; i < count; ++i) {
    const Corner corner = (*static_cast<Placement*>(placement))(x[i], y[i]);
    x[i] = corner[0];
    y[i] = corner[1];
    placed[i] = TRUE;
  }
  return TRUE;
}

/// Takes a shape apart into points, lines and polygons on the grid.
void gather(OGRGeometryH shape, const Placement& place, terrain::Shapes& shapes) {
  const auto on_grid = [&](OGRGeometryH points) {
    GridLine line(OGR_G_GetPointCount(points));
    for (int i = 0; GridPoint & point : line) {
      const auto [column, row] = place(OGR_G_GetX(points, i), OGR_G_GetY(points, i));
      point = {row - 0.5, column - 0.5};
      ++i;
    }
    return line;
  };
  const OGRwkbGeometryType type = OGR_GT_Flatten(OGR_G_GetGeometryType(shape));
  if (type == wkbPoint) {
    if (OGR_G_IsEmpty(shape) == 0) shapes.points.push_back(on_grid(shape)[0]);
  } else if (type == wkbLineString) {
    shapes.lines.push_back(on_grid(shape));
  } else if (type == wkbPolygon || type == wkbTriangle) {
    auto& rings = shapes.polygons.emplace_back();
    for (OGRGeometryH ring : parts_of(shape)) rings.push_back(on_grid(ring));
  } else {
    for (OGRGeometryH part : parts_of(shape)) gather(part, place, shapes);
  }
}

using Shapes = std::vector<Shape>;

Mask rasterise(const Shapes& shapes, Placement place, const Window& band, const std::string& path) {
  place.top = band.top;
  std::vector<OGRGeometryH> near;
  for (const auto& shape : shapes) {
    OGREnvelope box;
    OGR_G_GetEnvelope(shape, &box);
    const auto [first, last] =
        std::minmax({place(box.MinX, box.MinY)[1], place(box.MinX, box.MaxY)[1],
                     place(box.MaxX, box.MinY)[1], place(box.MaxX, box.MaxY)[1]});
    if (last >= -1 && first <= band.rows + 1) near.push_back(shape);
  }
  Mask sinks(band.cells());
  if (near.empty()) return sinks;
  const Dataset grid = wrap_cells(sinks.data(), static_cast<int>(band.columns),
                                  static_cast<int>(band.rows), GDT_Byte);
  const std::vector<double> ones(near.size(), 1);
  const int first_band = 1;
  // GDAL would choose its method and its chunks by the size of its cache, and they round
  // differently.
  const std::string chunk = fmt::format("CHUNKYSIZE={}", band.rows);
  const std::array<const char*, 4> options = {"ALL_TOUCHED=TRUE", "OPTIM=RASTER", chunk.c_str(),
                                              nullptr};
  const CPLErr status =
      GDALRasterizeGeometries(grid, 1, &first_band, static_cast<int>(near.size()), near.data(),
                              place_points, &place, ones.data(), options.data(), nullptr, nullptr);
  GDALFlushCache(grid);
  check(status == CE_None, path, "cannot put it on the terrain's grid");
  return sinks;
}

}  // namespace

template <typename T, typename Convert>
Overlay<T> GdalRaster::open_overlay(const std::string& path, const std::string& subject,
                                    Convert convert) {
  const auto file =
      std::make_shared<GdalRaster>(path, path, Reading{.band = 1, .is_overlay = true});
  GDALDatasetH place = file->place();
  if (GDALGetRasterXSize(place) != GDALGetRasterXSize(place_) ||
      GDALGetRasterYSize(place) != GDALGetRasterYSize(place_) || !same_place(place_, place) ||
      !same_crs(place_, GDALGetSpatialRef(place))) {
    throw failure("{}: {} on another grid: {}, and the terrain has {}; gdalwarp can move it", path,
                  subject, describe_grid(place), describe_grid(place_));
  }
  if (const int bands = file->description().bands; bands > 1) {
    later_warnings_.push_back(fmt::format(
        "{} has {} bands, of which only the first is read; gdal_translate -b takes another",
        printable(path), bands));
  }
  LikelyNodata& seen = overlay_values_.emplace_back(path, LikelyNodata()).second;
  const auto read = [file, convert, &seen](const Window& window) {
    const terrain::Units& units = file->description().units;
    std::vector<T> values(window.cells());
    std::ranges::transform(file->read_values(window), values.begin(), [&](terrain::Value value) {
      const auto stored = static_cast<double>(value);
      if (!std::isnan(stored)) seen.add(stored);
      return convert(stored * units.scale + units.offset);
    });
    return values;
  };
  const Description& description = file->description();
  const Extent piece = description.piece();
  return {description.files, piece,
          description.reading_bytes(piece) + (sizeof(terrain::Value) + sizeof(T)) * piece.cells(),
          read, description.height_unit};
}

std::vector<std::string> GdalRaster::later_warnings() const {
  std::vector<std::string> warnings = later_warnings_;
  for (const auto& [path, seen] : overlay_values_) {
    for (const double value : seen.values()) {
      warnings.push_back(
          fmt::format("{:g} counts as a value in {}, but no other is near it; if it means missing, "
                      "make it that file's nodata value",
                      value, printable(path)));
    }
  }
  return warnings;
}

Sinks GdalRaster::open_sinks(const std::string& path) {
  const auto shapes = std::make_shared<Shapes>();
  const auto files =
      each_shape(path, 1e-3, [&](auto shape) { shapes->push_back(std::move(shape)); });
  if (!files) return open_mask(path, "sinks");
  const Placement place(description_.geometry, path);
  const Extent piece = {std::max<std::size_t>((1 << 21) / description_.columns, 1),
                        description_.columns};
  return {*files, piece, 2 * piece.cells(),
          [=](const Window& band) { return rasterise(*shapes, place, band, path); }};
}

std::optional<ShapeFile> GdalRaster::read_shapes(const std::string& path) {
  const Placement place(description_.geometry, path);
  terrain::Shapes shapes;
  const auto files = each_shape(path, 256, [&](auto shape) { gather(shape, place, shapes); });
  if (!files) return std::nullopt;
  return ShapeFile{std::move(shapes), *files};
}

Overlay<std::uint8_t> GdalRaster::open_mask(const std::string& path, const std::string& what) {
  try {
    return open_overlay<std::uint8_t>(path, "the " + what + " are",
                                      [](double value) { return value < 0 || value > 0; });
  } catch (const std::runtime_error& error) {
    if (!is_named_as_table(path)) throw;
    throw failure("{} (a table of {} needs a column WKT, or columns x and y)", error.what(), what);
  }
}

Overlay<double> GdalRaster::open_runoff(const std::string& path) {
  return open_overlay<double>(path, "the rain is", std::identity());
}

}  // namespace spillpoint::raster
