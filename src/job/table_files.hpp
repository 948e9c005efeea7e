// Where a table comes from and goes to: delimited text, or a workbook by way of such text.
#pragma once

#include <optional>
#include <string>

#include "files/streams.hpp"
#include "job/job.hpp"
#include "report/progress.hpp"
#include "table/table.hpp"

namespace spillpoint::job {

class TableInput {
 public:
  explicit TableInput(const TableJob& job);

  [[nodiscard]] table::Table open(report::Progress& progress);

  /// For the summary: which sheet was read, if there were several.
  [[nodiscard]] const std::string& remark() const { return remark_; }

 private:
  files::Input file_;
  table::Choices choices_;
  std::optional<std::string> sheet_text_;
  std::string remark_;
};

class TableOutput {
 public:
  TableOutput(const std::string& path, const std::vector<std::string>& inputs);

  /// Takes whole rows.
  void write(const table::Table& table, std::string& text);
  /// Ends the writing, so that `commit` has only to move the file.
  void finish(const table::Table& table);
  void commit();

 private:
  std::string name_;
  std::optional<files::Output> text_file_;
  std::optional<files::Staging> workbook_;
  std::string sheet_text_;
};

}  // namespace spillpoint::job
