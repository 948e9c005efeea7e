// Where a table comes from and goes to: delimited text, or a workbook by way of such text.
#pragma once

#include <optional>
#include <string>

#include "cli/progress.hpp"
#include "cli/request.hpp"
#include "files/input.hpp"
#include "files/output.hpp"
#include "table/table.hpp"

namespace spillpoint::cli {

class TableInput {
 public:
  explicit TableInput(const Request& request);

  [[nodiscard]] table::Table open(Progress& progress);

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
  TableOutput(const Request& request, const std::vector<std::string>& inputs);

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

}  // namespace spillpoint::cli
