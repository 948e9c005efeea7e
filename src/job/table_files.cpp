#include "job/table_files.hpp"

#include "files/errors.hpp"
#include "raster/raster.hpp"

namespace spillpoint::job {
namespace {

/// A field becomes a number only if a spreadsheet would show the same digits, so "007" stays text.
raster::SheetCell to_cell(std::string_view field, char decimal_mark) {
  const std::string text = table::to_utf8(table::unescaped(field));
  const std::string_view digits = std::string_view(text).substr(text.starts_with('-') ? 1 : 0);
  const table::Parsed number = table::parse_number(text, decimal_mark);
  const bool is_plain = number && std::ranges::all_of(digits, [&](char letter) {
                          return table::is_digit(letter) || letter == decimal_mark;
                        });
  const bool has_idle_zero = digits.size() > 1 && digits[0] == '0' && table::is_digit(digits[1]);
  if (!is_plain || has_idle_zero || order_of(number.value) > 15) return {text};
  return {to_string(number.value), true};
}

}  // namespace

TableInput::TableInput(const TableJob& job) : file_(job.paths.input), choices_(job.choices) {
  if (table::extension_of(job.paths.input) != ".xlsx") {
    if (!job.sheet.empty()) throw failure("{}: --sheet is for .xlsx workbooks", file_.name());
    return;
  }
  if (choices_.delimiter) throw failure("{}: --delimiter is not for a workbook", file_.name());
  if (choices_.decimal_mark == ',') {
    throw failure("{}: a workbook's numbers have no decimal comma; turn its text into numbers",
                  file_.name());
  }
  const char delimiter = table::extension_of(job.paths.output) == ".tsv" ? '\t' : ',';
  choices_.delimiter = delimiter;
  choices_.is_workbook = true;
  std::string& text = sheet_text_.emplace();
  const auto add_row = [&](const std::vector<std::string>& cells) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (i > 0) text += delimiter;
      text += table::escaped(cells[i], delimiter);
    }
    text += '\n';
  };
  const auto sheet =
      raster::gdal(job.paths.input, "workbooks").read_sheet(job.paths.input, job.sheet, add_row);
  if (sheet.sheets_in_book > 1 && job.sheet.empty()) {
    remark_ = fmt::format("This is sheet {}, of {}; --sheet chooses another.",
                          in_quotes(sheet.name), sheet.sheets_in_book);
  }
}

table::Table TableInput::open(report::Progress& progress) {
  std::error_code unknown;
  const double size =
      sheet_text_ ? sheet_text_->size() : std::filesystem::file_size(file_.name(), unknown);
  const auto read = [this, &progress, size,
                     given = std::size_t{0}](std::span<char> buffer) mutable {
    const std::size_t count =
        sheet_text_ ? sheet_text_->copy(buffer.data(), buffer.size(), given) : file_.read(buffer);
    given += count;
    progress.set(given / std::max(size, 1.0));
    return count;
  };
  return {file_.name(), read, choices_};
}

TableOutput::TableOutput(const std::string& path, const std::vector<std::string>& inputs)
    : name_(path.empty() ? "-" : path) {
  const std::string extension = table::extension_of(name_);
  if (table::is_one_of(extension, {".tif", ".tiff", ".asc", ".nc", ".gpkg", ".shp", ".geojson",
                                   ".json", ".parquet", ".xls", ".ods", ".gz", ".zip", ".svg",
                                   ".png", ".pdf", ".html"})) {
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

void TableOutput::finish(const table::Table& table) {
  if (!workbook_) return;
  std::size_t at = sheet_text_.starts_with("\uFEFF") ? 3 : 0;
  table::Fields fields;
  raster::gdal(name_, "workbooks")
      .write_sheet(name_, workbook_->path(), [&](raster::SheetRow& row) {
        if (at == sheet_text_.size()) return false;
        at = table::split_row(sheet_text_, at, table.layout.delimiter, fields).next;
        row.clear();
        for (const std::string_view field : fields) {
          row.push_back(to_cell(field, table.columns.heights.style.decimal_mark));
        }
        return true;
      });
}

void TableOutput::commit() {
  workbook_ ? workbook_->commit() : text_file_->commit();
}

}  // namespace spillpoint::job
