// Reading and writing Excel workbooks.
#include <cpl_string.h>
#include <ogrsf_frmts.h>
#include <array>
#include <memory>
#include <utility>
#include "raster/gdal/module.hpp"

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

std::string to_xml(const SheetRow& row, std::size_t number) {
  std::string xml = fmt::format(R"(<row r="{}">)", number);
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (row[i].text.empty()) continue;
    std::string place = std::to_string(number);
    for (std::size_t rest = i + 1; rest > 0; rest = (rest - 1) / 26) {
      place.insert(0, 1, static_cast<char>('A' + (rest - 1) % 26));
    }
    const std::unique_ptr<char, decltype(&VSIFree)> text(
        CPLEscapeString(row[i].text.data(), static_cast<int>(row[i].text.size()), CPLES_XML),
        VSIFree);
    xml += row[i].is_number ? fmt::format(R"(<c r="{}"><v>{}</v></c>)", place, text.get())
                            : fmt::format(R"(<c r="{}" t="inlineStr"><is><t>{}</t></is></c>)",
                                          place, text.get());
  }
  return xml + "</row>";
}

}  // namespace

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

/// GDAL's driver gives a column one type, so a title or a unit would turn its numbers into text.
/// This writes the few parts that a workbook needs, and leaves only the packing to GDAL.
void write_sheet(const std::string& name, const std::string& path,
                 const std::function<bool(SheetRow&)>& next) {
  constexpr std::size_t most_rows = 1 << 20;
  constexpr std::size_t most_cells = 1 << 14;
  start_gdal();
  std::unique_ptr<void, decltype(&CPLCloseZip)> zip(CPLCreateZip(path.c_str(), nullptr),
                                                    CPLCloseZip);
  const auto require = [&](CPLErr error) { check(error == CE_None, name, "cannot write it"); };
  require(zip ? CE_None : CE_Failure);
  const auto write = [&](const std::string& xml) {
    require(CPLWriteFileInZip(zip.get(), xml.data(), static_cast<int>(xml.size())));
  };
  bool has_part = false;
  const auto begin_part = [&](const char* part, const char* xml) {
    if (std::exchange(has_part, true)) require(CPLCloseFileInZip(zip.get()));
    require(CPLCreateFileInZip(zip.get(), part, nullptr));
    write(R"(<?xml version="1.0" encoding="UTF-8"?>)" +
          fmt::format(fmt::runtime(xml), "http://schemas.openxmlformats.org",
                      "application/vnd.openxmlformats"));
  };
  begin_part("[Content_Types].xml",
             R"(<Types xmlns="{0}/package/2006/content-types">)"
             R"(<Default Extension="rels" ContentType="{1}-package.relationships+xml"/>)"
             R"(<Override PartName="/xl/workbook.xml" )"
             R"(ContentType="{1}-officedocument.spreadsheetml.sheet.main+xml"/>)"
             R"(<Override PartName="/xl/worksheets/sheet1.xml" )"
             R"(ContentType="{1}-officedocument.spreadsheetml.worksheet+xml"/></Types>)");
  begin_part("_rels/.rels",
             R"(<Relationships xmlns="{0}/package/2006/relationships"><Relationship Id="rId1" )"
             R"(Type="{0}/officeDocument/2006/relationships/officeDocument" )"
             R"(Target="xl/workbook.xml"/></Relationships>)");
  begin_part("xl/_rels/workbook.xml.rels",
             R"(<Relationships xmlns="{0}/package/2006/relationships"><Relationship Id="rId1" )"
             R"(Type="{0}/officeDocument/2006/relationships/worksheet" )"
             R"(Target="worksheets/sheet1.xml"/></Relationships>)");
  begin_part("xl/workbook.xml",
             R"(<workbook xmlns="{0}/spreadsheetml/2006/main" )"
             R"(xmlns:r="{0}/officeDocument/2006/relationships"><sheets>)"
             R"(<sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>)");
  begin_part("xl/worksheets/sheet1.xml",
             R"(<worksheet xmlns="{0}/spreadsheetml/2006/main"><sheetData>)");
  SheetRow row;
  for (std::size_t number = 1; next(row); ++number) {
    if (number > most_rows || row.size() > most_cells) {
      throw failure("{}: a sheet holds {} rows of {} cells at most; write a .csv", name, most_rows,
                    most_cells);
    }
    write(to_xml(row, number));
  }
  write("</sheetData></worksheet>");
  require(CPLCloseFileInZip(zip.get()));
  require(CPLCloseZip(zip.release()));
}

}  // namespace spillpoint::raster
