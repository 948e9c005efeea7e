// Where a table comes from and goes to: delimited text, or a workbook or lines by way of such text.
#pragma once

#include <optional>
#include <string>

#include "files/streams.hpp"
#include "job/paths.hpp"
#include "report/progress.hpp"
#include "table/table.hpp"

namespace spillpoint::job {

class TableInput {
 public:
  explicit TableInput(const TableJob& job);

  [[nodiscard]] table::Table open(report::Progress& progress);

  /// For the summary: which sheet was read, if there were several.
  [[nodiscard]] const std::string& remark() const { return remark_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  /// The files that no output may overwrite.
  [[nodiscard]] const std::vector<std::string>& files() const { return files_; }
  /// What a workbook said that one of its cells is.
  [[nodiscard]] raster::SheetCell::Kind kind_of(std::size_t row, std::size_t column) const;

 private:
  void read_workbook(const TableJob& job, const std::string& path, char delimiter);
  void read_lines(const std::string& path, char delimiter);

  std::string name_;
  std::vector<std::string> files_;
  table::Choices choices_;
  /// One of these three gives the text.
  std::optional<files::Input> file_;
  raster::ReadAt packed_;
  std::string text_;
  std::string remark_;
  std::vector<std::string> warnings_;
  std::size_t width_ = 0;
  std::vector<raster::SheetCell::Kind> kinds_;
};

class TableOutput {
 public:
  TableOutput(const std::string& path, const std::vector<std::string>& inputs);

  /// Takes whole rows.
  void write(const table::Table& table, std::string& text);
  /// Ends the writing, so that `commit` has only to move the file.
  void finish(const table::Table& table, const TableInput& input);
  void commit();

 private:
  std::string name_;
  std::optional<files::Output> text_file_;
  std::optional<files::Staging> workbook_;
  std::string sheet_text_;
};

}  // namespace spillpoint::job
