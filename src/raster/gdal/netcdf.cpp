// netCDF files. GDAL's raster driver places a variable only if its coordinates carry the right
// attributes, and renames everything that it writes. So the coordinates are read, and the outputs
// written, through GDAL's multidimensional interface.
#include <fmt/ranges.h>

#include <cmath>

#include "raster/gdal/module.hpp"
#include "table/text.hpp"

namespace spillpoint::raster {
namespace {

const GDALExtendedDataType& doubles() {
  static const GDALExtendedDataType type = GDALExtendedDataType::Create(GDT_Float64);
  return type;
}

std::string variable_in(const std::string& subdataset) {
  return subdataset.substr(subdataset.rfind(':') + 1);
}

/// Returns the name by which GDAL opens the variable that is wanted, or else the only one.
std::string choose_variable(GDALDataset& file, const std::string& name, const std::string& wanted) {
  std::vector<std::string> names;
  for (int i = 1;
       const char* part = CSLFetchNameValue(file.GetMetadata("SUBDATASETS"),
                                            fmt::format("SUBDATASET_{}_NAME", i).c_str());
       ++i) {
    const std::string variable = variable_in(part);
    if (!variable.ends_with("_bnds") && !variable.ends_with("_bounds")) names.push_back(variable);
  }
  const char* lone = file.GetRasterCount() == 0
                         ? nullptr
                         : file.GetRasterBand(1)->GetMetadataItem("NETCDF_VARNAME");
  if (names.empty() && lone != nullptr) names.emplace_back(lone);
  if (names.empty()) throw failure("{}: it has no variable with two dimensions", name);
  if (wanted.empty() && names.size() == 1) return names[0];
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

/// CF spells the unit of latitude in six ways, such as degrees_north and degreeN.
bool is_latitude(const NetcdfAxis& axis) {
  const std::string unit = table::lower_case(axis.array->GetUnit());
  if (unit.starts_with("degree") && (unit.ends_with("north") || unit.ends_with('n'))) return true;
  return table::is_one_of(table::lower_case(axis.array->GetName()), {"lat", "latitude"}) &&
         (unit.empty() || unit.starts_with("deg"));
}

std::optional<NetcdfAxis> read_axis(GDALGroup& root, const GDALDimension& dimension) {
  NetcdfAxis axis = {root.OpenMDArrayFromFullname(dimension.GetFullName()), {}};
  if (!axis.array || axis.array->GetDimensionCount() != 1 || dimension.GetSize() < 2 ||
      dimension.GetSize() > 1 << 26)
    return std::nullopt;
  axis.values.resize(dimension.GetSize());
  const GUInt64 start = 0;
  const std::size_t count = axis.values.size();
  const bool is_read =
      axis.array->Read(&start, &count, nullptr, nullptr, doubles(), axis.values.data());
  return is_read && std::isnormal(axis.step()) ? std::optional(axis) : std::nullopt;
}

bool is_even(const NetcdfAxis& axis) {
  // Coordinates are often stored as float32, whose rounding is no unevenness.
  const double slack = 0.01 * std::abs(axis.step()) +
                       3e-7 * std::max(std::abs(axis.values.front()), std::abs(axis.values.back()));
  return std::ranges::adjacent_find(axis.values, [&](double one, double next) {
           return !(std::abs(next - one - axis.step()) <= slack);
         }) == axis.values.end();
}

void copy_text_attributes(GDALMDArray& from, GDALMDArray& to, bool keeps_positive) {
  for (const char* name : {"standard_name", "long_name", "axis", "positive"}) {
    const auto attribute = from.GetAttribute(name);
    if (!attribute || attribute->ReadAsString() == nullptr ||
        (!keeps_positive && EQUAL(name, "positive")))
      continue;
    if (const auto copy = to.CreateAttribute(name, {}, GDALExtendedDataType::CreateString()))
      copy->Write(attribute->ReadAsString());
  }
}

}  // namespace

std::optional<NetcdfVariable> open_netcdf(GDALDatasetUniquePtr& dataset, const std::string& name,
                                          const std::string& wanted) {
  const std::string file = files_of(*dataset).at(0);
  const bool is_named = STARTS_WITH_CI(dataset->GetDescription(), "NETCDF:");
  const std::string variable = is_named && wanted.empty() ? variable_in(dataset->GetDescription())
                                                          : choose_variable(*dataset, name, wanted);
  const std::string source = fmt::format("NETCDF:\"{}\":{}", file, variable);
  if (dataset->GetRasterCount() == 0) dataset = open_dataset(source, name);

  NetcdfVariable found;
  found.file.reset(GDALDataset::Open(file.c_str(), GDAL_OF_MULTIDIM_RASTER));
  const auto root = found.file ? found.file->GetRootGroup() : nullptr;
  found.array =
      root ? root->OpenMDArrayFromFullname(variable.starts_with('/') ? variable : "/" + variable)
           : nullptr;
  const std::size_t rank = found.array ? found.array->GetDimensionCount() : 0;
  const auto rows =
      rank < 2 ? std::nullopt : read_axis(*root, *found.array->GetDimensions()[rank - 2]);
  const auto columns =
      rank < 2 ? std::nullopt : read_axis(*root, *found.array->GetDimensions()[rank - 1]);
  ignore_failures();
  if (!rows || !columns) return std::nullopt;
  found.axes = {*rows, *columns};
  found.is_depth = holds_depths(*dataset->GetRasterBand(1));

  // Rows that run north are read from the last, so that north is up.
  found.is_flipped = rows->step() > 0;
  found.is_turned = is_latitude(*columns) || (EQUAL(columns->array->GetName().c_str(), "y") &&
                                              EQUAL(rows->array->GetName().c_str(), "x"));
  if (std::array<double, 6> own{};
      dataset->GetGeoTransform(own.data()) == CE_None && !found.is_turned) {
    found.is_flipped &= own[5] < 0;
  } else {
    const CPLConfigOptionSetter order("GDAL_NETCDF_BOTTOMUP", found.is_flipped ? "YES" : "NO",
                                      false);
    dataset = open_dataset(source, name);
    found.needs_placing = true;
  }
  return found;
}

void place_netcdf(const NetcdfVariable& variable, GDALDataset& place, Description& description) {
  const auto& [rows, columns] = variable.axes;
  if (variable.needs_placing) {
    const double down = variable.is_flipped ? -rows.step() : rows.step();
    const double top = (variable.is_flipped ? rows.values.back() : rows.values.front()) - down / 2;
    const double left = columns.values.front() - columns.step() / 2;
    auto transform = variable.is_turned ? std::array{top, 0.0, down, left, columns.step(), 0.0}
                                        : std::array{left, columns.step(), 0.0, top, 0.0, down};
    place.SetGeoTransform(transform.data());
  }
  const NetcdfAxis& north = variable.is_turned ? columns : rows;
  if (place.GetSpatialRef() == nullptr && is_latitude(north)) set_crs(place, "EPSG:4326", "");
  if (const auto metres = terrain::in_metres(north.array->GetUnit());
      metres && place.GetSpatialRef() == nullptr)
    description.geometry.unit = terrain::unit_of_length(*metres).value_or("");
  for (const NetcdfAxis& axis : variable.axes) {
    if (is_even(axis)) continue;
    description.warnings.push_back(
        fmt::format("the coordinate {} is not evenly spaced, so its mean spacing is used; gdalwarp "
                    "can make an even grid",
                    in_quotes(axis.array->GetName())));
  }
}

void write_netcdf(GDALRasterBand& band, const NetcdfVariable& like, bool with_crs,
                  const Destination& destination) {
  const auto require = [&](bool succeeded) {
    check(succeeded, destination.name, "cannot write it");
  };
  const Description cells = describe(band, destination.name);
  GDALDatasetUniquePtr file(
      named_driver("netCDF")->CreateMultiDimensional(destination.path.c_str(), nullptr, nullptr));
  require(file != nullptr);
  {
    const auto root = file->GetRootGroup();
    std::vector<std::shared_ptr<GDALDimension>> dimensions;
    for (const auto& [source, values] : like.axes) {
      dimensions.push_back(root->CreateDimension(source->GetName(), "", "", values.size()));
      const auto axis =
          root->CreateMDArray(source->GetName(), {dimensions.back()}, source->GetDataType());
      const GUInt64 start = 0;
      const std::size_t count = values.size();
      require(axis && axis->Write(&start, &count, nullptr, nullptr, doubles(), values.data()));
      if (!source->GetUnit().empty()) axis->SetUnit(source->GetUnit());
      copy_text_attributes(*source, *axis, true);
    }
    const auto type = GDALExtendedDataType::Create(band.GetRasterDataType());
    CPLStringList options;
    if (cells.type.bytes == 1 && cells.type.is_signed) options.SetNameValue("NC_TYPE", "NC_BYTE");
    const auto array = root->CreateMDArray(like.array->GetName(), dimensions, type, options.List());
    require(array != nullptr);
    Arena arena;
    if (cells.nodata || cells.nodata_is_nan) {
      const terrain::Cells nodata = take_cells(arena, cells.type, {1, 1});
      set_cells(nodata, cells.nodata.value_or(NAN));
      array->SetRawNoDataValue(nodata.data);
    }
    if (cells.units.scale != 1 || cells.units.offset != 0)
      require(array->SetScale(cells.units.scale) && array->SetOffset(cells.units.offset));
    if (!cells.height_unit.empty()) array->SetUnit(cells.height_unit);
    copy_text_attributes(*like.array, *array, cells.is_depth == like.is_depth);
    if (with_crs) array->SetSpatialRef(band.GetDataset()->GetSpatialRef());

    const Tiling bands(cells.extent(), cells.piece(cells.columns));
    const terrain::Cells room = take_cells(arena, cells.type, bands[0].extent());
    for (std::size_t i = 0; i < bands.size(); ++i) {
      const Window window = bands[i];
      read_window(band, window, destination.name, band.GetRasterDataType(), room.data);
      for (std::size_t row = 0; row < window.rows; ++row) {
        const std::array<GUInt64, 2> start = {
            like.is_flipped ? cells.rows - 1 - window.top - row : window.top + row, 0};
        const std::array<std::size_t, 2> count = {1, cells.columns};
        require(array->Write(start.data(), count.data(), nullptr, nullptr, type, room.at(row)));
      }
    }
  }
  file.reset();
  require(true);
}

}  // namespace spillpoint::raster
