// Reading and writing Excel workbooks.
#include <fmt/chrono.h>
#include <array>
#include <cmath>
#include <ctime>
#include <map>
#include <memory>
#include <utility>
#include "raster/gdal/module.hpp"
#include "table/text.hpp"

namespace spillpoint::raster {
namespace {

constexpr std::size_t most_cells = 1 << 14;
/// The number that a workbook stores for the first of January 1970.
constexpr double day_of_1970 = 25569;

/// What GDAL does not tell of an .xlsx workbook, read from its XML. For other formats it knows
/// nothing.
class XlsxNotes {
 public:
  XlsxNotes(const std::string& path, bool is_xlsx)
      : folder_("/vsizip/{" + path + "}/xl/"),
        book_(is_xlsx ? read_xml("workbook.xml") : nullptr) {}

  [[nodiscard]] bool counts_from_1904() const {
    return book_ &&
           CPLTestBoolean(CPLGetXMLValue(book_, "=workbook.workbookPr.date1904", "0")) != 0;
  }
  [[nodiscard]] bool is_hidden(const char* sheet) const {
    return !EQUAL(attribute_of(sheet, "state", "visible"), "visible");
  }

  /// Returns the kind of each cell, and what a number stores, by row number. A formula with no
  /// stored value gets a text.
  [[nodiscard]] std::map<GIntBig, SheetRow> cells_of(const char* sheet) const {
    std::map<GIntBig, SheetRow> rows;
    const XmlTree links(book_ ? read_xml("_rels/workbook.xml.rels") : nullptr);
    const CPLXMLNode* link =
        find(CPLGetXMLNode(links, "=Relationships"), "Id", attribute_of(sheet, "id", ""));
    if (link == nullptr) return rows;
    const std::string target = CPLGetXMLValue(link, "Target", "");
    const std::string xml = read_text(target.starts_with("/xl/") ? target.substr(4) : target);
    // The rows are parsed one by one, since the tree of a whole sheet is many times its size.
    GIntBig number = 0;
    for (std::size_t end = 0, start = 0; (end = xml.find("</row>", start)) != std::string::npos;
         start = end + 6) {
      start = xml.rfind("<row", end);
      const XmlTree row(CPLParseXMLString(xml.substr(start, end + 6 - start).c_str()));
      if (!row) break;
      number = CPLAtoGIntBig(CPLGetXMLValue(row, "r", std::to_string(number + 1).c_str()));
      for (const CPLXMLNode* cell = static_cast<CPLXMLNode*>(row)->psChild; cell != nullptr;
           cell = cell->psNext) {
        if (cell->eType == CXT_Element) add_cell(*cell, rows[number]);
      }
    }
    ignore_failures();
    return rows;
  }

 private:
  static void add_cell(const CPLXMLNode& cell, SheetRow& row) {
    std::size_t column = 0;
    for (const char* letter = CPLGetXMLValue(&cell, "r", "");
         *letter >= 'A' && *letter <= 'Z' && column < most_cells; ++letter)
      column = 26 * column + (*letter - 'A' + 1);
    row.resize(std::min(column > 0 ? column : row.size() + 1, most_cells));
    const bool is_number = table::is_one_of(CPLGetXMLValue(&cell, "t", "n"), {"n", "d", "b"});
    const bool lacks_value = is_number && CPLGetXMLNode(&cell, "f") != nullptr &&
                             *CPLGetXMLValue(&cell, "v", "") == '\0';
    // GDAL shows a truth value as 0 or 1, which would pass for a height.
    const bool is_flag = EQUAL(CPLGetXMLValue(&cell, "t", ""), "b");
    const char* const flag =
        CPLTestBoolean(CPLGetXMLValue(&cell, "v", "0")) != 0 ? "TRUE" : "FALSE";
    row.back() = lacks_value ? SheetCell{"#UNCALCULATED", SheetCell::Kind::text}
                 : is_flag   ? SheetCell{flag, SheetCell::Kind::text}
                 : is_number ? SheetCell{CPLGetXMLValue(&cell, "v", ""), SheetCell::Kind::number}
                             : SheetCell{"", SheetCell::Kind::text};
  }

  static const CPLXMLNode* find(const CPLXMLNode* parent, const char* attribute,
                                const char* value) {
    const CPLXMLNode* node = parent == nullptr ? nullptr : parent->psChild;
    while (node != nullptr &&
           (node->eType != CXT_Element || !EQUAL(CPLGetXMLValue(node, attribute, ""), value)))
      node = node->psNext;
    return node;
  }

  [[nodiscard]] const char* attribute_of(const char* sheet, const char* attribute,
                                         const char* otherwise) const {
    return CPLGetXMLValue(find(CPLGetXMLNode(book_, "=workbook.sheets"), "name", sheet), attribute,
                          otherwise);
  }

  [[nodiscard]] std::string read_text(const std::string& part) const {
    GByte* bytes = nullptr;
    if (VSIIngestFile(nullptr, (folder_ + part).c_str(), &bytes, nullptr, -1) == 0) return "";
    const std::unique_ptr<GByte, decltype(&VSIFree)> owner(bytes, VSIFree);
    return reinterpret_cast<const char*>(bytes);
  }

  [[nodiscard]] CPLXMLNode* read_xml(const std::string& part) const {
    CPLXMLNode* tree = CPLParseXMLString(read_text(part).c_str());
    CPLStripXMLNamespace(tree, nullptr, TRUE);
    ignore_failures();
    return tree;
  }

  std::string folder_;
  XmlTree book_;
};

OGRLayerH choose_sheet(GDALDatasetH book, const XlsxNotes& notes, const std::string& name,
                       const std::string& wanted) {
  std::string names;
  for (OGRLayerH sheet : layers_of(book)) {
    if (wanted.empty()
            ? !notes.is_hidden(OGR_L_GetName(sheet)) && OGR_L_GetFeatureCount(sheet, TRUE) > 0
            : EQUAL(OGR_L_GetName(sheet), wanted.c_str()))
      return sheet;
    names += (names.empty() ? "" : ", ") + in_quotes(OGR_L_GetName(sheet));
  }
  check(true, name, "cannot read it");
  if (wanted.empty()) throw failure("{}: the workbook is empty", name);
  throw failure("{}: no sheet is {}; give --sheet one of {}", name, in_quotes(wanted), names);
}

/// Replaces a stored number by its text. GDAL tells which numbers are dates, but it counts all days
/// from 1900, and drops the time of day in some formats. So a date is made from the number itself.
void show_number(SheetCell& cell, const char* shown, bool counts_from_1904) {
  std::tm date{};
  const bool is_date = strptime(shown, "%Y/%m/%d", &date) != nullptr;
  const double days = CPLAtof(cell.text.c_str());
  const double day = days + (counts_from_1904 ? 1462 : 0) - day_of_1970;
  const bool is_serial = CPLGetValueType(cell.text.c_str()) != CPL_VALUE_STRING;
  cell = {shown, is_date ? SheetCell::Kind::date : cell.kind};
  // GDAL shows a duration as a time of day, without its whole days.
  if (const char* minutes = std::strchr(shown, ':'); !is_date && minutes != nullptr && days >= 1)
    cell.text = fmt::format("{:.0f}{}", std::floor(std::round(days * 86'400) / 3600), minutes);
  if (!is_date || !is_serial || std::abs(day) > 1e7) return;
  const std::int64_t milliseconds = std::llround(day * 86'400'000);
  const std::int64_t fraction = (milliseconds % 1000 + 1000) % 1000;
  date = fmt::gmtime((milliseconds - fraction) / 1000);
  cell.text = fmt::format("{:%Y/%m/%d}", date);
  if (milliseconds % 86'400'000 != 0 || std::strchr(shown, ':') != nullptr)
    cell.text += fmt::format(" {:%H:%M:%S}", date);
  if (fraction != 0) cell.text += fmt::format(".{:03}", fraction);
}

std::string to_xml(const SheetRow& row, std::size_t number) {
  std::string xml = fmt::format(R"(<row r="{}">)", number);
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (row[i].text.empty()) continue;
    std::string place = std::to_string(number);
    for (std::size_t rest = i + 1; rest > 0; rest = (rest - 1) / 26) {
      place.insert(0, 1, static_cast<char>('A' + (rest - 1) % 26));
    }
    if (row[i].kind == SheetCell::Kind::date) {
      // Style 1 shows a date, and style 2 a time too.
      const double day = std::stod(row[i].text) + day_of_1970;
      xml += fmt::format(R"(<c r="{}" s="{}"><v>{}</v></c>)", place, day == std::floor(day) ? 1 : 2,
                         day);
      continue;
    }
    // XML cannot hold these two characters at all.
    std::string plain = row[i].text;
    for (const char* forbidden : {"\uFFFE", "\uFFFF"})
      table::replace_all(plain, forbidden, "\uFFFD");
    const std::unique_ptr<char, decltype(&VSIFree)> text(
        CPLEscapeString(plain.data(), static_cast<int>(plain.size()), CPLES_XML), VSIFree);
    xml +=
        row[i].kind == SheetCell::Kind::number
            ? fmt::format(R"(<c r="{}"><v>{}</v></c>)", place, text.get())
            : fmt::format(R"(<c r="{}" t="inlineStr"><is><t>{}</t></is></c>)", place, text.get());
  }
  return xml + "</row>";
}

}  // namespace

SheetInfo read_sheet(const std::string& path, const std::string& name, const std::string& wanted,
                     const std::function<void(const SheetRow&)>& take) {
  start_gdal();
  require_modest_zip(path);
  require_driver("XLSX", name);
  constexpr std::array<const char*, 4> drivers = {"XLSX", "XLS", "ODS", nullptr};
  for (const char* driver : std::span(drivers).first(3)) {
    // GDAL's own guesses would drop titles and round integers.
    CPLSetConfigOption(fmt::format("OGR_{}_HEADERS", driver).c_str(), "DISABLE");
    CPLSetConfigOption(fmt::format("OGR_{}_FIELD_TYPES", driver).c_str(), "STRING");
  }
  const Dataset book(GDALOpenEx(path.c_str(), GDAL_OF_VECTOR, drivers.data(), nullptr, nullptr));
  check(book != nullptr, name, "cannot open it as a workbook");
  const XlsxNotes notes(path, is_from(book, "XLSX"));
  OGRLayerH sheet = choose_sheet(book, notes, name, wanted);
  const std::size_t width = OGR_FD_GetFieldCount(OGR_L_GetLayerDefn(sheet));
  check(true, name,
        "cannot read it (if there are formatted cells far below the data, delete those rows or "
        "save it as CSV)");
  std::map<GIntBig, SheetRow> kinds = notes.cells_of(OGR_L_GetName(sheet));
  GIntBig rows = 0;
  each_feature(sheet, [&](OGRFeatureH row) {
    while (++rows < OGR_F_GetFID(row)) take(SheetRow(width));
    SheetRow cells = std::move(kinds[rows]);
    cells.resize(width);
    for (int i = 0; i < OGR_F_GetFieldCount(row); ++i) {
      if (cells[i].kind == SheetCell::Kind::number) {
        show_number(cells[i], OGR_F_GetFieldAsString(row, i), notes.counts_from_1904());
      } else if (cells[i].text.empty()) {
        cells[i].text = OGR_F_GetFieldAsString(row, i);
      }
    }
    take(cells);
  });
  check(true, name, "cannot read it");
  return {OGR_L_GetName(sheet), GDALDatasetGetLayerCount(book)};
}

/// GDAL's driver gives a column one type, so a title or a unit would turn its numbers into text.
/// This writes the few parts that a workbook needs, and leaves only the packing to GDAL.
void write_sheet(const std::string& name, const std::string& path,
                 const std::function<bool(SheetRow&)>& next) {
  constexpr std::size_t most_rows = 1 << 20;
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
             R"(<Override PartName="/xl/styles.xml" )"
             R"(ContentType="{1}-officedocument.spreadsheetml.styles+xml"/>)"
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
             R"(Target="worksheets/sheet1.xml"/><Relationship Id="rId2" )"
             R"(Type="{0}/officeDocument/2006/relationships/styles" )"
             R"(Target="styles.xml"/></Relationships>)");
  begin_part("xl/styles.xml",
             R"(<styleSheet xmlns="{0}/spreadsheetml/2006/main"><fonts><font/></fonts>)"
             R"(<fills><fill><patternFill/></fill></fills><borders><border/></borders>)"
             R"(<cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf numFmtId="0"/>)"
             R"(<xf numFmtId="14" applyNumberFormat="1"/><xf numFmtId="22" applyNumberFormat="1"/>)"
             R"(</cellXfs><cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/>)"
             R"(</cellStyles></styleSheet>)");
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
