#include "raster/workbook.hpp"

#include <ogrsf_frmts.h>

#include <array>

#include "files/errors.hpp"
#include "raster/gdal/parts.hpp"
#include "raster/gdal/session.hpp"

namespace spillpoint::raster {
namespace {

OGRLayer& choose_sheet(GDALDataset& book, const std::string& path, const std::string& wanted) {
  std::string names;
  for (OGRLayer* sheet : book.GetLayers()) {
    if (wanted.empty() ? sheet->GetFeatureCount() > 0 : EQUAL(sheet->GetName(), wanted.c_str())) {
      return *sheet;
    }
    names += (names.empty() ? "" : ", ") + in_quotes(sheet->GetName());
  }
  check(true, path, "cannot read it");
  if (wanted.empty()) throw failure("{}: the workbook is empty", path);
  throw failure("{}: no sheet is {}; give --sheet one of {}", path, in_quotes(wanted), names);
}

SheetInfo read_sheet(const std::string& path, const std::string& wanted,
                     const std::function<void(const std::vector<std::string>&)>& take) {
  start_gdal();
  // GDAL's own guesses would drop titles and round integers.
  CPLSetConfigOption("OGR_XLSX_HEADERS", "DISABLE");
  CPLSetConfigOption("OGR_XLSX_FIELD_TYPES", "STRING");
  constexpr std::array<const char*, 2> drivers = {"XLSX", nullptr};
  const GDALDatasetUniquePtr book(GDALDataset::Open(path.c_str(), GDAL_OF_VECTOR, drivers.data()));
  check(book != nullptr, path, "cannot open it as a workbook");
  OGRLayer& sheet = choose_sheet(*book, path, wanted);
  std::vector<std::string> fields(sheet.GetLayerDefn()->GetFieldCount());
  GIntBig rows = 0;
  for (const auto& row : sheet) {
    while (++rows < row->GetFID()) take(std::vector<std::string>(fields.size()));
    for (int i = 0; i < row->GetFieldCount(); ++i) fields[i] = row->GetFieldAsString(i);
    take(fields);
  }
  check(true, path, "cannot read it");
  return {sheet.GetName(), book->GetLayerCount()};
}

}  // namespace

const Workbooks* spillpoint_workbooks() {
  static constexpr Workbooks calls = {read_sheet, write_sheet};
  return &calls;
}

}  // namespace spillpoint::raster
