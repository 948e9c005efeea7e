// netCDF files. GDAL's raster driver places a variable only if its coordinates carry the right
// attributes, and renames everything that it writes. So the coordinates are read, and the outputs
// written, through GDAL's multidimensional interface.
#include <fmt/ranges.h>

#include <cmath>

#include "raster/gdal/module.hpp"
#include "table/text.hpp"

namespace spillpoint::raster {
namespace {

using Group = Owned<GDALGroupH, GDALGroupRelease>;
using Dimension = Owned<GDALDimensionH, GDALDimensionRelease>;
using Attribute = Owned<GDALAttributeH, GDALAttributeRelease>;
using ValueType = Owned<GDALExtendedDataTypeH, GDALExtendedDataTypeRelease>;

ValueType doubles() {
  return ValueType(GDALExtendedDataTypeCreate(GDT_Float64));
}

std::string variable_in(const std::string& subdataset) {
  return subdataset.substr(subdataset.rfind(':') + 1);
}

/// Returns the name by which GDAL opens the variable that is wanted, or else the only one.
std::string choose_variable(GDALDatasetH file, const std::string& name, const Reading& reading) {
  const std::string& wanted = reading.variable;
  std::vector<std::string> names;
  for (int i = 1;
       const char* part = CSLFetchNameValue(GDALGetMetadata(file, "SUBDATASETS"),
                                            fmt::format("SUBDATASET_{}_NAME", i).c_str());
       ++i) {
    const std::string variable = variable_in(part);
    if (!variable.ends_with("_bnds") && !variable.ends_with("_bounds")) names.push_back(variable);
  }
  const char* lone = GDALGetRasterCount(file) == 0 ? nullptr
                                                   : GDALGetMetadataItem(GDALGetRasterBand(file, 1),
                                                                         "NETCDF_VARNAME", nullptr);
  if (names.empty() && lone != nullptr) names.emplace_back(lone);
  if (names.empty()) throw failure("{}: it has no variable with two dimensions", name);
  if (wanted.empty() && names.size() == 1) return names[0];
  if (reading.is_overlay) {
    throw failure("{0}: it has several variables; name it as NETCDF:{0}:VARIABLE, with one of {1}",
                  name, fmt::join(names, ", "));
  }
  for (const bool any_case : {false, true}) {
    for (const std::string& one : names) {
      if (one == wanted || one == "/" + wanted || (any_case && table::same_name(one, wanted)))
        return one;
    }
  }
  throw failure("{}: {}; give --variable one of {}", name,
                wanted.empty() ? "it has several variables" : "no variable is " + in_quotes(wanted),
                fmt::join(names, ", "));
}

/// Returns an attribute in lower case, or nothing.
std::string text_attribute(const NetcdfAxis& axis, const char* name) {
  const Attribute attribute(GDALMDArrayGetAttribute(axis.array, name));
  const char* text = attribute ? GDALAttributeReadAsString(attribute) : nullptr;
  return table::lower_case(text == nullptr ? "" : text);
}

/// Whether it is the axis x or y of a map, by its name or its attributes.
bool is_map_axis(const NetcdfAxis& axis, const std::string& letter, const char* word) {
  return table::is_one_of(table::lower_case(GDALMDArrayGetName(axis.array)), {letter, word}) ||
         text_attribute(axis, "axis") == letter ||
         text_attribute(axis, "standard_name") == "projection_" + letter + "_coordinate";
}

/// Coordinates can be packed into integers, as heights can.
std::pair<double, double> scale_and_offset(GDALMDArrayH array) {
  int has_scale = 0;
  const double scale = GDALMDArrayGetScale(array, &has_scale);
  return {has_scale != 0 ? scale : 1, GDALMDArrayGetOffset(array, nullptr)};
}

/// CF spells the unit of latitude in six ways, such as degrees_north and degreeN.
bool is_latitude(const NetcdfAxis& axis) {
  const std::string unit = table::lower_case(GDALMDArrayGetUnit(axis.array));
  if (unit.starts_with("degree") && (unit.ends_with("north") || unit.ends_with('n'))) return true;
  return (table::is_one_of(table::lower_case(GDALMDArrayGetName(axis.array)),
                           {"lat", "latitude"}) ||
          text_attribute(axis, "standard_name") == "latitude") &&
         (unit.empty() || unit.starts_with("deg"));
}

/// Reads the coordinates along one of an array's dimensions, which are counted from the last.
std::optional<NetcdfAxis> read_axis(GDALGroupH root, GDALMDArrayH array, std::size_t from_last) {
  if (array == nullptr || GDALMDArrayGetDimensionCount(array) <= from_last) return std::nullopt;
  std::size_t rank = 0;
  GDALDimensionH* dimensions = GDALMDArrayGetDimensions(array, &rank);
  const std::string name = GDALDimensionGetFullName(dimensions[rank - 1 - from_last]);
  const std::size_t count = GDALDimensionGetSize(dimensions[rank - 1 - from_last]);
  GDALReleaseDimensions(dimensions, rank);

  NetcdfAxis axis = {NamedArray(GDALGroupOpenMDArrayFromFullname(root, name.c_str(), nullptr)), {}};
  if (!axis.array || GDALMDArrayGetDimensionCount(axis.array) != 1 || count < 2 || count > 1 << 26)
    return std::nullopt;
  axis.values.resize(count);
  const GUInt64 start = 0;
  const bool is_read = GDALMDArrayRead(axis.array, &start, &count, nullptr, nullptr, doubles(),
                                       axis.values.data(), nullptr, 0) != 0;
  const auto [scale, offset] = scale_and_offset(axis.array);
  for (double& value : axis.values) value = value * scale + offset;
  return is_read && std::isnormal(axis.step()) ? std::optional(std::move(axis)) : std::nullopt;
}

bool is_even(const NetcdfAxis& axis) {
  // Coordinates are often stored as float32, whose rounding is no unevenness.
  const double slack = 0.01 * std::abs(axis.step()) +
                       3e-7 * std::max(std::abs(axis.values.front()), std::abs(axis.values.back()));
  return std::ranges::adjacent_find(axis.values, [&](double one, double next) {
           return !(std::abs(next - one - axis.step()) <= slack);
         }) == axis.values.end();
}

void copy_text_attributes(GDALMDArrayH from, GDALMDArrayH to, bool keeps_positive) {
  const ValueType text_type(GDALExtendedDataTypeCreateString(0));
  for (const char* name : {"standard_name", "long_name", "axis", "positive"}) {
    const Attribute attribute(GDALMDArrayGetAttribute(from, name));
    const char* text = attribute ? GDALAttributeReadAsString(attribute) : nullptr;
    if (text == nullptr || (!keeps_positive && EQUAL(name, "positive"))) continue;
    if (const Attribute copy{GDALMDArrayCreateAttribute(to, name, 0, nullptr, text_type, nullptr)})
      GDALAttributeWriteString(copy, text);
  }
}

}  // namespace

std::optional<NetcdfVariable> open_netcdf(Dataset& dataset, const std::string& name,
                                          const Reading& reading) {
  const std::string file = files_of(dataset).at(0);
  const bool is_named = STARTS_WITH_CI(GDALGetDescription(dataset), "NETCDF:");
  const std::string variable = is_named && reading.variable.empty()
                                   ? variable_in(GDALGetDescription(dataset))
                                   : choose_variable(dataset, name, reading);
  const std::string source = fmt::format("NETCDF:\"{}\":{}", file, variable);
  if (GDALGetRasterCount(dataset) == 0) dataset = open_dataset(source, name);

  NetcdfVariable found;
  found.file = try_to_open(file, GDAL_OF_MULTIDIM_RASTER);
  const Group root(found.file ? GDALDatasetGetRootGroup(found.file) : nullptr);
  const std::string full_name = variable.starts_with('/') ? variable : "/" + variable;
  if (root) found.array.reset(GDALGroupOpenMDArrayFromFullname(root, full_name.c_str(), nullptr));
  auto rows = read_axis(root, found.array, 1);
  auto columns = read_axis(root, found.array, 0);
  ignore_failures();
  if (!rows || !columns) return std::nullopt;
  found.is_depth = holds_depths(GDALGetRasterBand(dataset, 1));

  // Rows that run north are read from the last, so that north is up.
  found.is_flipped = rows->step() > 0;
  found.is_turned = is_latitude(*columns) ||
                    (is_map_axis(*columns, "y", "northing") && is_map_axis(*rows, "x", "easting"));
  if (std::array<double, 6> own{};
      GDALGetGeoTransform(dataset, own.data()) == CE_None && !found.is_turned) {
    found.is_flipped &= own[5] < 0;
  } else {
    const ScopedSetting order("GDAL_NETCDF_BOTTOMUP", found.is_flipped ? "YES" : "NO");
    dataset = open_dataset(source, name);
    found.needs_placing = true;
  }
  found.axes = {std::move(*rows), std::move(*columns)};
  return found;
}

/// GDAL heeds missing_value only without a _FillValue, and valid_min and valid_max only together.
std::optional<FurtherMissing> further_missing(const NetcdfVariable& variable,
                                              const Description& description) {
  const terrain::CellType type = description.type;
  const auto attribute = [&](const char* name) -> std::optional<terrain::Value> {
    const Attribute found(GDALMDArrayGetAttribute(variable.array, name));
    if (!found) return std::nullopt;
    const GDALDataType own =
        GDALExtendedDataTypeGetNumericDataType(ValueType(GDALAttributeGetDataType(found)));
    const terrain::Value value = GDALAttributeReadAsDouble(found);
    // On packed integers, a float is a real height and no stored value.
    const bool is_packed = description.units.scale != 1 || description.units.offset != 0;
    if (own == GDT_Unknown || !std::isfinite(value) ||
        (!type.is_float && is_packed && GDALDataTypeIsFloating(own) != 0))
      return std::nullopt;
    if (type.is_float) return type.rounded(value);
    // The older format has only signed attributes, even for cells that it calls _Unsigned.
    return !type.is_signed && value < 0 ? value + std::ldexp(1.0L, 8 * type.bytes) : value;
  };
  std::optional<terrain::Value> value = attribute("missing_value");
  if (value == description.nodata) value.reset();
  std::optional<terrain::Value> least = attribute("valid_min");
  std::optional<terrain::Value> greatest = attribute("valid_max");
  if (least && greatest) least = greatest = std::nullopt;
  if (!value && !least && !greatest) return std::nullopt;
  return FurtherMissing{value, least.value_or(-HUGE_VALL), greatest.value_or(HUGE_VALL)};
}

void place_netcdf(const NetcdfVariable& variable, GDALDatasetH place, Description& description) {
  const auto& [rows, columns] = variable.axes;
  if (variable.needs_placing) {
    const double down = variable.is_flipped ? -rows.step() : rows.step();
    const double top = (variable.is_flipped ? rows.values.back() : rows.values.front()) - down / 2;
    const double left = columns.values.front() - columns.step() / 2;
    auto transform = variable.is_turned ? std::array{top, 0.0, down, left, columns.step(), 0.0}
                                        : std::array{left, columns.step(), 0.0, top, 0.0, down};
    GDALSetGeoTransform(place, transform.data());
  }
  const NetcdfAxis& north = variable.is_turned ? columns : rows;
  // GDAL calls the axes lat and lon whenever it writes a grid that has no CRS.
  const bool fits_earth =
      std::max(std::abs(north.values.front()), std::abs(north.values.back())) <= 91;
  if (GDALGetSpatialRef(place) == nullptr && is_latitude(north) && fits_earth)
    set_crs(place, "EPSG:4326", "");
  if (const auto metres = terrain::in_metres(GDALMDArrayGetUnit(north.array));
      metres && GDALGetSpatialRef(place) == nullptr)
    description.geometry.unit = terrain::unit_of_length(*metres).value_or("");
  for (const NetcdfAxis& axis : variable.axes) {
    if (is_even(axis)) continue;
    description.warnings.push_back(
        fmt::format("the coordinate {} is not evenly spaced, so its mean spacing is used; gdalwarp "
                    "can make an even grid",
                    in_quotes(GDALMDArrayGetName(axis.array))));
  }
}

void write_netcdf(GDALRasterBandH band, const NetcdfVariable& like, bool with_crs,
                  const Destination& destination) {
  const auto require = [&](bool succeeded) {
    check(succeeded, destination.name, "cannot write it");
  };
  const Description cells = describe(band, destination.name);
  Dataset file(GDALCreateMultiDimensional(require_driver("netCDF", destination.name),
                                          destination.path.c_str(), nullptr, nullptr));
  require(file != nullptr);
  {
    const Group root(GDALDatasetGetRootGroup(file));
    std::vector<Dimension> owners;
    std::vector<GDALDimensionH> dimensions;
    for (const auto& [source, values] : like.axes) {
      const char* name = GDALMDArrayGetName(source);
      const GUInt64 start = 0;
      const std::size_t count = values.size();
      dimensions.push_back(
          owners.emplace_back(GDALGroupCreateDimension(root, name, "", "", count, nullptr)));
      require(dimensions.back() != nullptr);
      const bool is_packed = scale_and_offset(source) != std::pair(1.0, 0.0);
      const NamedArray axis(GDALGroupCreateMDArray(
          root, name, 1, &dimensions.back(),
          is_packed ? doubles() : ValueType(GDALMDArrayGetDataType(source)), nullptr));
      require(axis && GDALMDArrayWrite(axis, &start, &count, nullptr, nullptr, doubles(),
                                       values.data(), nullptr, 0) != 0);
      if (const char* unit = GDALMDArrayGetUnit(source); *unit != '\0')
        GDALMDArraySetUnit(axis, unit);
      copy_text_attributes(source, axis, true);
    }
    const ValueType type(GDALExtendedDataTypeCreate(GDALGetRasterDataType(band)));
    DriverOptions options;
    if (cells.type.bytes == 1 && cells.type.is_signed) options.set("NC_TYPE", "NC_BYTE");
    const NamedArray array(GDALGroupCreateMDArray(root, GDALMDArrayGetName(like.array), 2,
                                                  dimensions.data(), type, options.list()));
    require(array != nullptr);
    Arena arena;
    if (cells.nodata || cells.nodata_is_nan) {
      const terrain::Cells nodata = take_cells(arena, cells.type, {1, 1});
      set_cells(nodata, cells.nodata.value_or(NAN));
      GDALMDArraySetRawNoDataValue(array, nodata.data);
    }
    if (cells.units.scale != 1 || cells.units.offset != 0)
      require(GDALMDArraySetScale(array, cells.units.scale) != 0 &&
              GDALMDArraySetOffset(array, cells.units.offset) != 0);
    if (!cells.height_unit.empty()) GDALMDArraySetUnit(array, cells.height_unit.c_str());
    copy_text_attributes(like.array, array, cells.is_depth == like.is_depth);
    if (with_crs) GDALMDArraySetSpatialRef(array, GDALGetSpatialRef(GDALGetBandDataset(band)));

    const Tiling bands(cells.extent(), cells.piece(cells.columns));
    const terrain::Cells room = take_cells(arena, cells.type, bands[0].extent());
    for (std::size_t i = 0; i < bands.size(); ++i) {
      const Window window = bands[i];
      read_window(band, window, destination.name, GDALGetRasterDataType(band), room.data);
      for (std::size_t row = 0; row < window.rows; ++row) {
        const std::array<GUInt64, 2> start = {
            like.is_flipped ? cells.rows - 1 - window.top - row : window.top + row, 0};
        const std::array<std::size_t, 2> count = {1, cells.columns};
        require(GDALMDArrayWrite(array, start.data(), count.data(), nullptr, nullptr, type,
                                 room.at(row), nullptr, 0) != 0);
      }
    }
  }
  file.reset();
  require(true);
}

}  // namespace spillpoint::raster
