#include "table/slices.hpp"

#include <utility>

#include "files/errors.hpp"

namespace spillpoint::table {

SliceReader::SliceReader(std::string file_name, ByteSource source, std::size_t slice_size)
    : file_name_(std::move(file_name)), source_(std::move(source)), slice_size_(slice_size) {
  constexpr std::size_t lines_wanted = 300;
  for (std::size_t size = slice_size_; size <= longest_row; size *= 2) {
    read_up_to(pending_, size);
    if (ended_ || count_line_ends(pending_) >= lines_wanted) break;
  }
}

std::string SliceReader::start_at(const Layout& layout) {
  delimiter_ = layout.delimiter;
  line_ = layout.body_line;
  std::string before = pending_.substr(0, layout.body_offset);
  pending_.erase(0, layout.body_offset);
  return before;
}

void SliceReader::read_up_to(std::string& text, std::size_t size) {
  std::size_t filled = text.size();
  if (ended_ || filled >= size) return;
  text.resize(size);
  while (filled < size && !ended_) {
    const std::size_t count = source_(std::span(text).subspan(filled));
    filled += count;
    ended_ = count == 0;
  }
  text.resize(filled);
}

/// Only rows with a quote need splitting, since only a quote can hide a line end.
std::size_t SliceReader::end_of_whole_rows(std::string_view text) {
  if (text.ends_with('\r')) text.remove_suffix(1);  // Its LF may be still to come.
  const auto line_start = [&](std::size_t at) { return text.find_last_of("\r\n", at) + 1; };
  for (std::size_t at = 0, quote = 0; (quote = text.find('"', at)) != std::string_view::npos;) {
    const std::size_t start = line_start(quote);
    const RowSpan row = split_row(text, start, delimiter_, fields_);
    if (row.fault == RowFault::open_quote || row.end == text.size()) return start;
    if (row.fault != RowFault::none) return text.size();  // The parser will name it.
    at = row.next;
  }
  return line_start(text.size());
}

bool SliceReader::next(Slice& slice) {
  std::string& text = slice.text;
  text.assign(pending_);
  std::size_t end = 0;
  for (std::size_t size = slice_size_; end == 0; size *= 2) {
    if (size > longest_row) {
      const bool has_lines = count_line_ends(text) > 1;
      throw failure("{}: line {}: the row is longer than {} MiB{}", file_name_, line_,
                    longest_row >> 20, has_lines ? "; a quote may be left open" : "");
    }
    read_up_to(text, size);
    if (text.empty()) return false;
    end = ended_ ? text.size() : end_of_whole_rows(text);
  }
  pending_.assign(text, end);
  text.resize(end);
  slice.first_line = line_;
  slice.line_ends = count_line_ends(text);
  line_ += slice.line_ends;
  return true;
}

void SliceReader::each_row(
    const std::function<void(std::uint64_t line, const Fields& fields)>& visit) {
  for (Slice slice; next(slice);) {
    std::uint64_t line = slice.first_line;
    const bool has_mark = line == 1 && slice.text.starts_with("\uFEFF");
    for (std::size_t at = has_mark ? 3 : 0; at < slice.text.size();) {
      const RowSpan row = split_row(slice.text, at, delimiter_, fields_);
      if (row.fault != RowFault::none)
        throw failure("{}: line {}: {}", file_name_, line, explain(row.fault));
      if (!all_empty(fields_)) visit(line, fields_);
      at = row.next;
      line += row.lines;
    }
  }
}

}  // namespace spillpoint::table
