#include "job/table_files.hpp"

#include <fmt/ranges.h>

#include "files/errors.hpp"
#include "raster/raster.hpp"
#include "table/dates.hpp"

namespace spillpoint::job {
namespace {

using Kind = raster::SheetCell::Kind;

/// A cell of a workbook stays what it was. Any other field becomes a number only if a spreadsheet
/// would show the same digits, so "007" stays text.
raster::SheetCell to_cell(std::string_view field, char decimal_mark, Kind kind) {
  const std::string text = table::to_utf8(table::unescaped(field));
  if (const auto date = kind == Kind::date ? table::read_date(text, "%Y/%m/%d") : std::nullopt)
    return {fmt::format("{}", *date / table::seconds_a_day), Kind::date};
  const std::string_view digits = std::string_view(text).substr(text.starts_with('-') ? 1 : 0);
  const table::Parsed number = table::parse_number(text, decimal_mark);
  if (kind == Kind::number && number) return {text, Kind::number};
  const bool is_plain = number && std::ranges::all_of(digits, [&](char letter) {
                          return table::is_digit(letter) || letter == decimal_mark;
                        });
  const bool has_idle_zero = digits.size() > 1 && digits[0] == '0' && table::is_digit(digits[1]);
  if (kind == Kind::text || !is_plain || has_idle_zero || order_of(number.value) > 15)
    return {text, Kind::text};
  return {to_string(number.value), Kind::number};
}

}  // namespace

TableInput::TableInput(const TableJob& job)
    : name_(job.paths.input_name()), files_{job.paths.input_file()}, choices_(job.choices) {
  choices_.metres_between = [name = name_, gdal = static_cast<const raster::Module*>(nullptr)](
                                raster::Corner from, raster::Corner to) mutable {
    if (gdal == nullptr) gdal = &raster::gdal(name, "longitudes and latitudes");
    return gdal->metres_between(from, to);
  };
  const Source source(job.paths.input);
  const Source::Kind kind = source.kind();
  if (source.is_virtual()) files_ = raster::gdal(name_, "archives").files_behind({source.path});
  if (kind != Source::Kind::workbook && !job.sheet.empty())
    throw failure("{}: --sheet is for workbooks", name_);
  if (!source.is_virtual()) file_.emplace(source.path);
  if (kind == Source::Kind::text || kind == Source::Kind::other) {
    if (source.is_virtual())
      packed_ = raster::gdal(name_, "archives").open_bytes(source.path, name_);
    return;
  }
  file_.reset();
  if (choices_.delimiter)
    throw failure("{}: --delimiter is not for a {}", name_,
                  kind == Source::Kind::lines ? "file of lines" : "workbook");
  if (choices_.decimal_mark == ',')
    throw failure("{}: a workbook's numbers have no decimal comma; turn its text into numbers",
                  name_);
  const char delimiter = table::extension_of(job.paths.output) == ".tsv" ? '\t' : ',';
  choices_.delimiter = delimiter;
  choices_.is_workbook = true;
  kind == Source::Kind::lines ? read_lines(source.path, delimiter)
                              : read_workbook(job, source.path, delimiter);
}

void TableInput::read_workbook(const TableJob& job, const std::string& path, char delimiter) {
  const auto add_row = [&](const raster::SheetRow& cells) {
    width_ = cells.size();
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (i > 0) text_ += delimiter;
      text_ += table::escaped(cells[i].text, delimiter);
      kinds_.push_back(cells[i].kind);
    }
    text_ += '\n';
  };
  const auto sheet = raster::gdal(name_, "workbooks").read_sheet(path, name_, job.sheet, add_row);
  if (sheet.sheets_in_book > 1 && job.sheet.empty())
    remark_ = fmt::format("This is sheet {}, of {}; --sheet chooses another.",
                          in_quotes(sheet.name), sheet.sheets_in_book);
}

/// Makes a row of each point, and a group of each line.
void TableInput::read_lines(const std::string& path, char delimiter) {
  const auto [lines, files, warnings] =
      raster::gdal(name_, "files of lines").read_lines(path, name_);
  files_.insert(files_.end(), files.begin(), files.end());
  warnings_ = warnings;
  const auto add_row = [&](const std::vector<std::string>& fields) {
    text_ += fmt::format("{}\n", fmt::join(fields, std::string(1, delimiter)));
  };
  const auto with_unit = [](const std::string& name, const std::string& unit) {
    return unit.empty() ? name : name + " (" + unit + ")";
  };
  const raster::Line& first = lines[0];
  add_row({"line", "name", first.is_geographic ? "longitude" : "x",
           first.is_geographic ? "latitude" : "y", with_unit("distance", first.unit),
           with_unit("z", first.height_unit)});
  for (std::size_t number = 1; const raster::Line& line : lines) {
    if (line.unit != first.unit)
      throw failure("{}: its layers have different units; ogr2ogr can extract one", name_);
    const std::string name = table::as_csv_text(table::to_utf8(line.name));
    for (std::size_t i = 0; i < line.places.size(); ++i) {
      add_row({std::to_string(number), name, fmt::format("{}", line.places[i][0]),
               fmt::format("{}", line.places[i][1]), fmt::format("{:.12g}", line.distances[i]),
               std::isnan(line.heights[i]) ? "" : fmt::format("{}", line.heights[i])});
    }
    ++number;
  }
  if (choices_.distance.empty() && choices_.xy.empty()) choices_.distance = "distance";
  if (choices_.by.empty()) choices_.by = {"line"};
}

raster::SheetCell::Kind TableInput::kind_of(std::size_t row, std::size_t column) const {
  return column < width_ && row * width_ + column < kinds_.size() ? kinds_[row * width_ + column]
                                                                  : Kind::unknown;
}

table::Table TableInput::open(report::Progress& progress) {
  std::error_code unknown;
  const double size = file_ ? std::filesystem::file_size(name_, unknown) : text_.size();
  const auto read = [this, &progress, size,
                     given = std::size_t{0}](std::span<char> buffer) mutable {
    const std::size_t count = file_     ? file_->read(buffer)
                              : packed_ ? packed_(given, buffer)
                                        : text_.copy(buffer.data(), buffer.size(), given);
    given += count;
    if (size > 0) progress.set(given / size);
    return count;
  };
  return {name_, read, choices_};
}

TableOutput::TableOutput(const std::string& path, const std::vector<std::string>& inputs)
    : name_(path.empty() ? "-" : path) {
  const std::string extension = table::extension_of(name_);
  if (table::is_one_of(extension, {".tif", ".tiff", ".asc", ".nc", ".gpkg", ".shp", ".geojson",
                                   ".gpx", ".kml", ".json", ".parquet", ".xls", ".ods", ".gz",
                                   ".zip", ".svg", ".png", ".pdf", ".html"})) {
    throw failure(
        "{}: a table cannot be written as {}; name it .csv, .tsv, .txt or .xlsx, "
        "or give --as raster if the input is one",
        name_, extension);
  }
  if (extension == ".xlsx") {
    workbook_.emplace(name_, inputs);
  } else {
    text_file_.emplace(name_, inputs);
  }
}

void TableOutput::write(const table::Table& table, std::string& text) {
  if (workbook_) {
    sheet_text_ += text;
  } else {
    table.decoder.encode(text);
    text_file_->write(text);
  }
}

void TableOutput::finish(const table::Table& table, const TableInput& input) {
  if (!workbook_) return;
  std::size_t at = sheet_text_.starts_with("\uFEFF") ? 3 : 0;
  table::Fields fields;
  raster::gdal(name_, "workbooks")
      .write_sheet(name_, workbook_->path(),
                   [&, number = std::size_t{0}](raster::SheetRow& row) mutable {
                     if (at == sheet_text_.size()) return false;
                     at = table::split_row(sheet_text_, at, table.layout.delimiter, fields).next;
                     row.clear();
                     for (const std::string_view field : fields)
                       row.push_back(to_cell(field, table.columns.heights.style.decimal_mark,
                                             input.kind_of(number, row.size())));
                     ++number;
                     return true;
                   });
}

void TableOutput::commit() {
  workbook_ ? workbook_->commit() : text_file_->commit();
}

}  // namespace spillpoint::job
