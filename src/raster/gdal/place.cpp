// Where a raster lies, and what its cells and heights measure there.

#include <cmath>

#include "ground/map_grid.hpp"
#include "raster/gdal/module.hpp"
#include "table/text.hpp"

namespace spillpoint::raster {
namespace {

constexpr std::string_view no_crs_database =
    "PROJ's database, proj.db, cannot be opened (see that PROJ_DATA and PROJ_LIB name its folder)";

/// Tells whether PROJ can open its database of coordinate systems, by looking up a common one. If
/// PROJ_DATA names the wrong folder, GDAL still opens a raster, but may give metres for feet.
bool has_crs_database() {
  const Crs crs(OSRNewSpatialReference(nullptr));
  const bool is_found = OSRSetFromUserInput(crs, "EPSG:4326") == OGRERR_NONE;
  ignore_failures();
  return is_found;
}

/// Returns the unit that the CRS gives to heights, or that an old ESRI .prj file does.
std::string vertical_unit(OGRSpatialReferenceH crs, const std::vector<std::string>& files) {
  if (crs != nullptr && OSRIsVertical(crs) != 0) {
    char* name = nullptr;
    const double metres = OSRGetTargetLinearUnits(crs, "VERT_CS", &name);
    return terrain::unit_of_length(metres).value_or(name == nullptr ? "" : name);
  }
  for (const std::string& file : files) {
    if (table::extension_of(file) != ".prj") continue;
    for (const std::string& line : take_strings(CSLLoad2(file.c_str(), 100, 1 << 16, nullptr))) {
      const auto words = take_strings(CSLTokenizeString(line.c_str()));
      if (words.size() == 2 && EQUAL(words[0].c_str(), "Zunits") && !EQUAL(words[1].c_str(), "NO"))
        return table::lower_case(words[1]);
    }
  }
  return "";
}

/// GDAL would fetch a CRS from any web address but those of the OGC, which it knows by heart.
bool needs_network(const std::string& crs) {
  const std::string address = table::lower_case(crs);
  const std::string rest = address.substr(std::min(address.find("://"), address.size()));
  return address.find("http") == address.find_first_not_of(" \t\r\n") &&
         !rest.starts_with("://opengis.net/def/crs") &&
         !rest.starts_with("://www.opengis.net/def/crs");
}

}  // namespace

Crs flat(OGRSpatialReferenceH crs) {
  Crs copy(OSRClone(crs));
  OSRDemoteTo2D(copy, nullptr);
  OSRSetAxisMappingStrategy(copy, OAMS_TRADITIONAL_GIS_ORDER);
  return copy;
}

Dataset make_labels(Extent size, GDALDataType type) {
  return Dataset(GDALCreate(GDALGetDriverByName("VRT"), "", static_cast<int>(size.columns),
                            static_cast<int>(size.rows), 1, type, nullptr));
}

void copy_place(GDALDatasetH from, GDALDatasetH to) {
  // A file with no transform reports a default one, which must not be written out.
  std::array<double, 6> transform{};
  if (GDALGetGeoTransform(from, transform.data()) == CE_None)
    GDALSetGeoTransform(to, transform.data());
  GDALSetSpatialRef(to, GDALGetSpatialRef(from));
  if (GDALGetGCPCount(from) > 0)
    GDALSetGCPs2(to, GDALGetGCPCount(from), GDALGetGCPs(from), GDALGetGCPSpatialRef(from));
  if (auto* polynomials = GDALGetMetadata(from, "RPC")) GDALSetMetadata(to, polynomials, "RPC");
  if (const char* anchor = GDALGetMetadataItem(from, GDALMD_AREA_OR_POINT, nullptr))
    GDALSetMetadataItem(to, GDALMD_AREA_OR_POINT, anchor, nullptr);
}

void set_crs(GDALDatasetH place, const std::string& text, const std::string& name) {
  const Crs crs(OSRNewSpatialReference(nullptr));
  const bool is_known =
      !needs_network(text) && OSRSetFromUserInput(crs, text.c_str()) == OGRERR_NONE;
  ignore_failures();
  if (!is_known && !has_crs_database())
    throw failure("cannot look up the CRS {}: {}", in_quotes(text), no_crs_database);
  if (!is_known)
    throw failure("{}: --crs {} is no CRS that GDAL knows; try a code such as EPSG:4326", name,
                  in_quotes(text));
  OSRSetAxisMappingStrategy(crs, OAMS_TRADITIONAL_GIS_ORDER);
  GDALSetSpatialRef(place, crs);
}

Unproject unprojection(OGRSpatialReferenceH crs) {
  const Crs map = flat(crs);
  const Crs globe(OSRNewSpatialReference(nullptr));
  OSRCopyGeogCSFrom(globe, map);
  OSRSetAxisMappingStrategy(globe, OAMS_TRADITIONAL_GIS_ORDER);
  const auto inverse = std::make_shared<Transformation>(OCTNewCoordinateTransformation(map, globe));
  ignore_failures();
  if (!*inverse) return {};
  return [inverse,
          degrees = OSRGetAngularUnits(globe, nullptr) * 180 / M_PI](std::vector<Corner>& points) {
    for (auto& [x, y] : points) {
      if (OCTTransform(*inverse, 1, &x, &y, nullptr) == 0) x = y = NAN;
      x *= degrees;
      y *= degrees;
    }
    ignore_failures();
  };
}

/// Text headers round the transform, so the corners may move by a thousandth of a cell.
bool same_place(GDALDatasetH wanted, GDALDatasetH found) {
  std::array<double, 6> one{};
  std::array<double, 6> other{};
  if (GDALGetGeoTransform(wanted, one.data()) != CE_None) return true;
  if (GDALGetGeoTransform(found, other.data()) != CE_None) return false;
  const double cell = std::min(std::hypot(one[1], one[4]), std::hypot(one[2], one[5]));
  const std::array<int, 3> extents = {1, GDALGetRasterXSize(wanted), GDALGetRasterYSize(wanted)};
  for (std::size_t i = 0; i < one.size(); ++i) {
    if (!(std::abs(one[i] - other[i]) * extents[i % 3] <= cell / 1000)) return false;
  }
  return true;
}

/// Formats rename a CRS, and some swap its axes, so it is judged by whether it moves the grid.
bool same_crs(GDALDatasetH place, OGRSpatialReferenceH other) {
  if (GDALGetSpatialRef(place) == nullptr || other == nullptr) return true;
  const Crs from = flat(GDALGetSpatialRef(place));
  const Crs to = flat(other);
  if (OSRIsSame(from, to) != 0) return true;
  terrain::MapGrid grid = {{}, {}};
  GDALGetGeoTransform(place, grid.transform.data());
  const Transformation move(OCTNewCoordinateTransformation(from, to));
  bool is_same = move != nullptr;
  for (const double share : {0.25, 0.75}) {
    const auto [x, y] =
        grid.place(share * GDALGetRasterXSize(place), share * GDALGetRasterYSize(place));
    Corner moved = {x, y};
    is_same = is_same && OCTTransform(move, 1, &moved[0], &moved[1], nullptr) != 0 &&
              std::hypot(moved[0] - x, moved[1] - y) <=
                  std::hypot(grid.transform[1], grid.transform[4]) / 100;
  }
  ignore_failures();
  return is_same;
}

void GdalRaster::measure(const Reading& reading) {
  Geometry& geometry = description_.geometry;
  geometry.is_placed = GDALGetGeoTransform(place_, geometry.transform.data()) == CE_None;
  if (!geometry.is_placed) geometry.transform = {0, 1, 0, 0, 0, 1};
  const auto& t = geometry.transform;
  geometry.sheared =
      std::abs(t[1] * t[2] + t[4] * t[5]) > 1e-6 * std::abs(t[1] * t[5] - t[2] * t[4]);
  terrain::MapGrid grid = {description_.extent(), t};

  std::optional<double> metres = terrain::in_metres(geometry.unit);
  OGRSpatialReferenceH crs = GDALGetSpatialRef(place_);
  if (crs != nullptr && !has_crs_database()) {
    description_.warnings.push_back(
        fmt::format("its CRS and units may be read wrongly: {}", no_crs_database));
  }
  if (crs != nullptr && geometry.is_placed) {
    char* unit_name = nullptr;
    grid.is_geographic = OSRIsGeographic(crs) != 0;
    metres = grid.is_geographic ? 1 : OSRGetLinearUnits(crs, &unit_name);
    geometry.unit =
        terrain::unit_of_length(*metres).value_or(unit_name == nullptr ? "" : unit_name);
    grid.unit = grid.is_geographic ? OSRGetAngularUnits(crs, nullptr) : *metres;
    if (grid.is_geographic || OSRIsProjected(crs) != 0) {
      const double inverse = OSRGetInvFlattening(crs, nullptr);
      const double squared_eccentricity = inverse == 0 ? 0 : 2 / inverse - 1 / (inverse * inverse);
      grid.earth = {OSRGetSemiMajor(crs, nullptr), squared_eccentricity};
    }
    // Within 600 km of its meridian a UTM zone is true to 1%, and asking PROJ takes 20 ms.
    const auto is_near = [&](double column, double row) {
      return std::abs(grid.place(column, row)[0] * *metres - 500'000) < 600'000;
    };
    const bool is_true = OSRGetUTMZone(crs, nullptr) != 0 && is_near(0, 0) &&
                         is_near(description_.columns, description_.rows);
    if (OSRIsProjected(crs) != 0 && !is_true) grid.unproject = unprojection(crs);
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
  const bool is_overridden = !reading.crs.empty() && crs != nullptr && OSRIsVertical(crs) != 0;
  if (unit.empty() || is_overridden ||
      table::is_one_of(table::lower_case(unit), {"unknown", "unspecified", "none", "1"}))
    unit = vertical_unit(crs, side_files_);
  if (OGRAxisOrientation direction = OAO_Other;
      crs != nullptr && OSRIsVertical(crs) != 0 &&
      OSRGetAxis(crs, "VERT_CS", 0, &direction) != nullptr && direction == OAO_Down)
    description_.hint_of_depth = "its CRS measures downward";
  if (metres) description_.units.z_factor = terrain::in_metres(unit).value_or(*metres) / *metres;
  ignore_failures();
}

}  // namespace spillpoint::raster
