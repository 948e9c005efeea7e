#include "table/table.hpp"

#include <algorithm>

#include "files/errors.hpp"
#include "table/numbers.hpp"
#include "table/text.hpp"

namespace spillpoint::table {

Table::Table(std::string file_name, std::string bytes)
    : file_name_(std::move(file_name)), bytes_(std::move(bytes)) {
  if (bytes_.find('\0') != std::string::npos) {
    throw failure("{}: this is not plain text; save it as CSV in UTF-8", file_name_);
  }
  Row first{};
  std::uint64_t line = 1;
  for (std::size_t position = 0; first.kind == Row::Kind::empty;) {
    if (position == bytes_.size()) throw failure("{}: the table is empty", file_name_);
    scan(position, line, first);
  }
  if (first.bytes.find_first_of(";\t") != std::string_view::npos &&
      first.bytes.find('"') == std::string_view::npos) {
    throw failure("{}: line {}: the fields must be separated by commas", file_name_, first.line);
  }
  // A row of names has a word in it, and no number.
  const auto is_number = [](std::string_view field) { return parse_number(field).has_value(); };
  if (std::ranges::none_of(first.fields, is_number) &&
      !std::ranges::all_of(first.fields, is_missing)) {
    header_line_ = first.line;
  }
  for (const std::string_view field : first.fields) {
    names_.push_back(header_line_ != 0 ? std::string(field) : std::to_string(names_.size() + 1));
  }
}

void Table::each_row(const std::function<void(const Row&)>& visit) const {
  Row row{};
  std::uint64_t line = 1;
  for (std::size_t position = 0; position < bytes_.size();) {
    scan(position, line, row);
    if (row.line == header_line_) row.kind = Row::Kind::header;
    if (row.kind == Row::Kind::data && row.fields.size() != names_.size()) {
      throw failure("{}: line {}: it has {} fields, and the first row has {}", file_name_, row.line,
                    row.fields.size(), names_.size());
    }
    visit(row);
  }
}

void Table::scan(std::size_t& position, std::uint64_t& line, Row& row) const {
  const std::string_view text = std::string_view(bytes_).substr(position);
  const auto ends_line = [&](std::size_t i) {
    return text[i] == '\n' || (text[i] == '\r' && !text.substr(i).starts_with("\r\n"));
  };
  row.line = line;
  row.fields.clear();
  std::size_t at = position == 0 && text.starts_with("\xEF\xBB\xBF") ? 3 : 0;
  for (;; ++at) {
    const std::size_t start = at = std::min(text.find_first_not_of(' ', at), text.size());
    const bool quoted = text.substr(at).starts_with('"');
    for (bool inside = quoted; inside;) {
      if (++at == text.size())
        throw failure("{}: line {}: a quote is never closed", file_name_, row.line);
      line += ends_line(at);
      if (text[at] == '"') inside = text.substr(++at).starts_with('"');
    }
    at = std::min(text.find_first_of(",\r\n", at), text.size());
    std::string_view field = trimmed(text.substr(start, at - start));
    if (quoted && field.ends_with('"')) field = trimmed(field.substr(1, field.size() - 2));
    row.fields.push_back(field);
    if (at == text.size() || text[at] != ',') break;
  }
  row.bytes = text.substr(0, at);
  row.line_end = text.substr(at, text.substr(at).starts_with("\r\n") ? 2 : 1);
  row.kind = std::ranges::all_of(row.fields, &std::string_view::empty) ? Row::Kind::empty
                                                                       : Row::Kind::data;
  position += at + row.line_end.size();
  ++line;
}

}  // namespace spillpoint::table
