// Where a raster lies, and what its cells and heights measure there.
#include <ogr_spatialref.h>

#include <cmath>

#include "ground/map_grid.hpp"
#include "raster/gdal/module.hpp"
#include "table/text.hpp"

namespace spillpoint::raster {
namespace {

/// Returns the unit that the CRS gives to heights, or that an old ESRI .prj file does.
std::string vertical_unit(const OGRSpatialReference* crs, const std::vector<std::string>& files) {
  if (crs != nullptr && crs->IsVertical() != 0) {
    const char* name = "";
    const double metres = crs->GetTargetLinearUnits("VERT_CS", &name);
    return terrain::unit_of_length(metres).value_or(name);
  }
  for (const std::string& file : files) {
    if (table::extension_of(file) != ".prj") continue;
    const CPLStringList lines(CSLLoad2(file.c_str(), 100, 1 << 16, nullptr));
    for (int i = 0; i < lines.size(); ++i) {
      const CPLStringList words(CSLTokenizeString(lines[i]));
      if (words.size() == 2 && EQUAL(words[0], "Zunits") && !EQUAL(words[1], "NO"))
        return table::lower_case(words[1]);
    }
  }
  return "";
}

OGRSpatialReference flat(const OGRSpatialReference& crs) {
  OGRSpatialReference copy = crs;
  copy.DemoteTo2D(nullptr);
  copy.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  return copy;
}

}  // namespace

GDALDatasetUniquePtr make_labels(Extent size, GDALDataType type) {
  return GDALDatasetUniquePtr(named_driver("VRT")->Create(
      "", static_cast<int>(size.columns), static_cast<int>(size.rows), 1, type, nullptr));
}

void copy_place(GDALDataset& from, GDALDataset& to) {
  // A file with no transform reports a default one, which must not be written out.
  std::array<double, 6> transform{};
  if (from.GetGeoTransform(transform.data()) == CE_None) to.SetGeoTransform(transform.data());
  to.SetSpatialRef(from.GetSpatialRef());
  if (from.GetGCPCount() > 0)
    to.SetGCPs(from.GetGCPCount(), from.GetGCPs(), from.GetGCPSpatialRef());
  if (auto* polynomials = from.GetMetadata("RPC")) to.SetMetadata(polynomials, "RPC");
  if (const char* anchor = from.GetMetadataItem(GDALMD_AREA_OR_POINT))
    to.SetMetadataItem(GDALMD_AREA_OR_POINT, anchor);
}

void set_crs(GDALDataset& place, const std::string& text, const std::string& name) {
  OGRSpatialReference crs;
  constexpr std::array<const char*, 2> offline = {"ALLOW_NETWORK_ACCESS=NO", nullptr};
  const bool is_known = crs.SetFromUserInput(text.c_str(), offline.data()) == OGRERR_NONE;
  ignore_failures();
  if (!is_known)
    throw failure("{}: --crs {} is no CRS that GDAL knows; try a code such as EPSG:4326", name,
                  in_quotes(text));
  crs.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  place.SetSpatialRef(&crs);
}

Unproject unprojection(const OGRSpatialReference& crs) {
  const OGRSpatialReference map = flat(crs);
  OGRSpatialReference globe;
  globe.CopyGeogCSFrom(&map);
  globe.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  const std::shared_ptr<OGRCoordinateTransformation> inverse(
      OGRCreateCoordinateTransformation(&map, &globe));
  ignore_failures();
  if (!inverse) return {};
  return [inverse, degrees = globe.GetAngularUnits() * 180 / M_PI](std::vector<Corner>& points) {
    for (auto& [x, y] : points) {
      if (inverse->Transform(1, &x, &y) == 0) x = y = NAN;
      x *= degrees;
      y *= degrees;
    }
    ignore_failures();
  };
}

/// Text headers round the transform, so the corners may move by a thousandth of a cell.
bool same_place(GDALDataset& wanted, GDALDataset& found) {
  std::array<double, 6> one{};
  std::array<double, 6> other{};
  if (wanted.GetGeoTransform(one.data()) != CE_None) return true;
  if (found.GetGeoTransform(other.data()) != CE_None) return false;
  const double cell = std::min(std::hypot(one[1], one[4]), std::hypot(one[2], one[5]));
  const std::array<int, 3> extents = {1, wanted.GetRasterXSize(), wanted.GetRasterYSize()};
  for (std::size_t i = 0; i < one.size(); ++i) {
    if (!(std::abs(one[i] - other[i]) * extents[i % 3] <= cell / 1000)) return false;
  }
  return true;
}

/// Formats rename a CRS, and some swap its axes, so it is judged by whether it moves the grid.
bool same_crs(GDALDataset& place, const OGRSpatialReference* other) {
  if (place.GetSpatialRef() == nullptr || other == nullptr) return true;
  const OGRSpatialReference from = flat(*place.GetSpatialRef());
  const OGRSpatialReference to = flat(*other);
  if (from.IsSame(&to) != 0) return true;
  terrain::MapGrid grid = {{}, {}};
  place.GetGeoTransform(grid.transform.data());
  const std::unique_ptr<OGRCoordinateTransformation> move(
      OGRCreateCoordinateTransformation(&from, &to));
  bool is_same = move != nullptr;
  for (const double share : {0.25, 0.75}) {
    const auto [x, y] = grid.place(share * place.GetRasterXSize(), share * place.GetRasterYSize());
    Corner moved = {x, y};
    is_same = is_same && move->Transform(1, &moved[0], &moved[1]) != 0 &&
              std::hypot(moved[0] - x, moved[1] - y) <=
                  std::hypot(grid.transform[1], grid.transform[4]) / 100;
  }
  ignore_failures();
  return is_same;
}

void GdalRaster::measure(const Reading& reading) {
  Geometry& geometry = description_.geometry;
  geometry.is_placed = place_->GetGeoTransform(geometry.transform.data()) == CE_None;
  if (!geometry.is_placed) geometry.transform = {0, 1, 0, 0, 0, 1};
  const auto& t = geometry.transform;
  geometry.sheared =
      std::abs(t[1] * t[2] + t[4] * t[5]) > 1e-6 * std::abs(t[1] * t[5] - t[2] * t[4]);
  terrain::MapGrid grid = {description_.extent(), t};

  std::optional<double> metres = terrain::in_metres(geometry.unit);
  const OGRSpatialReference* crs = place_->GetSpatialRef();
  if (crs != nullptr && geometry.is_placed) {
    const char* unit_name = "";
    grid.is_geographic = crs->IsGeographic() != 0;
    metres = grid.is_geographic ? 1 : crs->GetLinearUnits(&unit_name);
    geometry.unit = terrain::unit_of_length(*metres).value_or(unit_name);
    grid.unit = grid.is_geographic ? crs->GetAngularUnits() : *metres;
    if (grid.is_geographic || crs->IsProjected() != 0)
      grid.earth = {crs->GetSemiMajor(), crs->GetSquaredEccentricity()};
    // Within 600 km of its meridian a UTM zone is true to 1%, and asking PROJ takes 20 ms.
    const auto is_near = [&](double column, double row) {
      return std::abs(grid.place(column, row)[0] * *metres - 500'000) < 600'000;
    };
    const bool is_true =
        crs->GetUTMZone() != 0 && is_near(0, 0) && is_near(description_.columns, description_.rows);
    if (crs->IsProjected() != 0 && !is_true) grid.unproject = unprojection(*crs);
    const double farthest =
        std::max(std::abs(grid.place(0.5, 0.5)[1]),
                 std::abs(grid.place(description_.columns - 0.5, description_.rows - 0.5)[1]));
    if (grid.is_geographic && farthest * grid.unit > 91 * M_PI / 180)
      throw failure("{}: its CRS is in degrees, but it reaches latitude {:g}; --crs gives another",
                    name_, farthest);
  } else if (geometry.is_placed && geometry.unit.empty() && looks_like_degrees(grid)) {
    description_.warnings.emplace_back(
        "it has no CRS, and seems to be in degrees; if so, areas and slopes need --crs EPSG:4326");
  }
  terrain::CellSizes sizes = measure_cells(grid);
  description_.units.cell = std::move(sizes.cell);
  if (!sizes.warning.empty()) description_.warnings.push_back(sizes.warning);
  geometry.circles_the_earth = circles_the_earth(grid);

  std::string& unit = description_.height_unit;
  const bool is_overridden = !reading.crs.empty() && crs != nullptr && crs->IsVertical() != 0;
  if (unit.empty() || is_overridden ||
      table::is_one_of(table::lower_case(unit), {"unknown", "unspecified", "none", "1"}))
    unit = vertical_unit(crs, side_files_);
  if (metres) description_.units.z_factor = terrain::in_metres(unit).value_or(*metres) / *metres;
  ignore_failures();
}

}  // namespace spillpoint::raster
