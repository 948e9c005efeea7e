// Reading an output back, to see that its format kept everything, and that its side files harm no
// other dataset.

#include <cmath>

#include "raster/gdal/module.hpp"

namespace spillpoint::raster {
namespace {

/// Names what the output lost, or returns an empty string.
std::string find_loss(GDALRasterBandH wanted, GdalRaster& found, const std::string& name) {
  const Description before = describe(wanted, name);
  const Description& after = found.description();
  if (after.bands != 1 || after.rows != before.rows || after.columns != before.columns)
    return "the grid's shape";
  GDALDatasetH place = GDALGetBandDataset(wanted);
  if (!same_place(place, found.place())) return "the grid's position";
  OGRSpatialReferenceH crs = GDALGetSpatialRef(found.place());
  if (GDALGetSpatialRef(place) != nullptr && (crs == nullptr || !same_crs(place, crs)))
    return "the CRS";
  const auto close = [](double one, double other) {
    return std::abs(one - other) <= 1e-14 * std::abs(one);
  };
  if (!close(GDALGetRasterScale(wanted, nullptr), after.units.scale) ||
      !close(GDALGetRasterOffset(wanted, nullptr), after.units.offset)) {
    return "the scale and offset";
  }
  // By rows, a line of tiles that is wider than the cache would be decoded again for each.
  const Tiling pieces(after.extent(), after.piece());
  for (std::size_t index = 0; index < pieces.size(); ++index) {
    const Window piece = pieces[index];
    const auto one = read_values(wanted, before, piece, name);
    const auto other = found.read_values(piece);
    for (std::size_t i = 0; i < one.size(); ++i) {
      if (one[i] != other[i] && !(std::isnan(one[i]) && std::isnan(other[i]))) {
        return fmt::format("the cell at row {}, column {}", piece.top + i / piece.columns + 1,
                           piece.left + i % piece.columns + 1);
      }
    }
  }
  return "";
}

std::string find_lost_meaning(GDALRasterBandH wanted, double z_factor, const GdalRaster& found) {
  OGRSpatialReferenceH crs = GDALGetSpatialRef(found.place());
  if (holds_depths(wanted) && !found.description().is_depth)
    return "cannot say that it holds depths, and must be read with --depths";
  if (z_factor != 1 && *GDALGetRasterUnitType(wanted) != '\0' &&
      found.description().height_unit.empty() && (crs == nullptr || OSRIsVertical(crs) == 0))
    return fmt::format(
        "cannot hold the unit of its heights, and must be read with --z-factor {:.7g}", z_factor);
  if (GDALGetSpatialRef(GDALGetBandDataset(wanted)) == nullptr && crs != nullptr &&
      OSRIsGeographic(crs) != 0)
    return "has no CRS, but its format makes it seem to be in degrees";
  return "";
}

}  // namespace

std::string require_faithful(GDALRasterBandH wanted, double z_factor,
                             const Destination& destination) {
  GdalRaster found(destination.path, destination.name, {.band = 1});
  if (const std::string loss = find_loss(wanted, found, destination.name); !loss.empty()) {
    throw failure(
        "{}: the {} format cannot hold {} exactly{}", destination.name,
        GDALGetDescription(driver_for(destination)), loss,
        destination.options.empty() ? "; name a .tif file instead" : " with these options");
  }
  const std::string doubt = find_lost_meaning(wanted, z_factor, found);
  return doubt.empty()
             ? ""
             : fmt::format("{} {}; a .tif file avoids that", printable(destination.name), doubt);
}

std::string other_owner_of_prj(const std::string& name) {
  std::error_code absent;
  for (const char* extension : {".shp", ".asc", ".bil", ".flt", ".sdat"}) {
    const auto other = std::filesystem::path(name).replace_extension(extension);
    if (other != name && std::filesystem::exists(other, absent)) return other;
  }
  return "";
}

std::string require_own_prj(const Destination& destination) {
  const auto crs_beside = [](const std::string& path) {
    const std::string prj = std::filesystem::path(path).replace_extension(".prj");
    const Owned<char**, CSLDestroy> lines(CSLLoad2(prj.c_str(), 100, 1 << 16, nullptr));
    Crs crs(OSRNewSpatialReference(nullptr));
    if (!lines || OSRImportFromESRI(crs, lines) != OGRERR_NONE) crs.reset();
    ignore_failures();
    return crs;
  };
  const std::string other = other_owner_of_prj(destination.name);
  const Crs theirs = other.empty() ? Crs() : crs_beside(other);
  if (!theirs) return "";
  const Crs own = crs_beside(destination.path);
  if (own && OSRIsSame(flat(own), flat(theirs)) == 0) {
    throw failure("{}: its .prj file would give {} another CRS; choose another name",
                  destination.name, other);
  }
  if (own ||
      !table::is_one_of(table::extension_of(destination.name), {".asc", ".bil", ".flt", ".sdat"}))
    return "";
  return fmt::format("{} has no CRS, but will seem to have that of {}; choose another name",
                     printable(destination.name), printable(other));
}

}  // namespace spillpoint::raster
