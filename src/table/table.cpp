#include "table/table.hpp"
#include <array>
#include <cstring>
#include <set>
#include <utility>
#include "table/layout.hpp"

namespace spillpoint::table {
namespace {

ByteSource text_of(Decoder& decoder) {
  decoder.require_text();
  return [&decoder](std::span<char> buffer) { return decoder.read(buffer); };
}

}  // namespace

RowWriter::RowWriter(const Layout& layout, const Columns& columns)
    : delimiter_(layout.delimiter),
      decimal_mark_(columns.heights.style.decimal_mark),
      column_(columns.heights.index),
      replaces_(!columns.series.empty()),
      header_(layout.header),
      units_(layout.units),
      width_(layout.width) {
  for (const auto& heading : {header_, units_}) {
    if (heading) width_ = std::max(width_, heading->fields.size());
  }
  padding_.assign(width_ - layout.width, delimiter_);
  // Between spaces, an empty field would be no field.
  no_value_ = padding_ + (delimiter_ == ' ' ? " NA NA" : std::string(2, delimiter_));
}

std::string RowWriter::headings(std::string before_body, std::string_view result_ending,
                                std::string_view change_ending) const {
  const auto extend = [&](const Heading& heading, auto... endings) {
    std::string name = column_ < heading.fields.size() ? heading.fields[column_] : "";
    if (column_ == 0 && name.starts_with("# ")) name.erase(0, 2);
    std::string added(width_ - heading.fields.size(), delimiter_);
    ((added += delimiter_ + escaped(name + std::string(endings), delimiter_)), ...);
    before_body.insert(heading.end, added);
  };
  if (replaces_) return before_body;
  if (units_) extend(*units_, "", "");
  if (!header_) return before_body;
  // A table that has been through the command before has these names already, so they get a number.
  const std::string name = column_ < header_->fields.size() ? header_->fields[column_] : "";
  std::set<std::string> taken;
  for (const std::string& field : header_->fields) taken.insert(lower_case(field));
  for (int number = 1;; ++number) {
    const std::string suffix = number == 1 ? "" : "_" + std::to_string(number);
    const std::string result = std::string(result_ending) + suffix;
    const std::string change = std::string(change_ending) + suffix;
    if (taken.contains(lower_case(name + result)) || taken.contains(lower_case(name + change)))
      continue;
    extend(*header_, result, change);
    break;
  }
  return before_body;
}

template <typename... Value>
[[gnu::always_inline]] inline char* RowWriter::write_number(char* text, Value... value) const {
  *text++ = delimiter_;
  if (decimal_mark_ != delimiter_) return write_decimal(text, value..., decimal_mark_);
  *text++ = '"';
  text = write_decimal(text, value..., decimal_mark_);
  *text++ = '"';
  return text;
}

/// The text of a result and of the number from which it was made. A pool or a level cut gives many
/// rows the same result, which is then only copied.
struct RowWriter::LastResult {
  Number value;
  std::size_t size = 0;  // It is 0 if there is none, or if it was too long to keep.
  std::array<char, 16> text{};
};

[[gnu::always_inline]] inline char* RowWriter::write_result(char* text, const Row& row,
                                                            LastResult& last) const {
  const int place = std::min(row.result.exponent(), row.height.exponent());
  std::int64_t result = 0;
  std::int64_t height = 0;
  if (!row.result.count_in(place, result) || !row.height.count_in(place, height)) [[unlikely]]
    return write_number(write_number(text, Decimal(row.result)), abs(row.result - row.height));
  if (row.result.has_form_of(last.value) && last.size != 0) {
    std::memcpy(text, last.text.data(), last.text.size());
    text += last.size;
  } else {
    const char* const start = std::exchange(text, write_number(text, result, place));
    last.value = row.result;
    last.size = text - start <= 16 ? text - start : 0;
    std::memcpy(last.text.data(), start, last.text.size());
  }
  return write_number(text, std::abs(result - height), place);
}

/// Values that did not change keep their text.
void RowWriter::replace_values(Batch& batch) const {
  const std::string& text = batch.slice.text;
  std::size_t copied = 0;
  batch.output.clear();
  for (std::size_t i = 0; i < batch.rows.size(); ++i) {
    const Row& row = batch.rows[i];
    if (row.kind != Row::Kind::value || row.result == row.height) continue;
    std::string number = to_string(row.result);
    std::ranges::replace(number, '.', decimal_mark_);
    const bool is_quoted = batch.starts[i] > 0 && text[batch.starts[i] - 1] == '"';
    batch.output.append(text, copied, batch.starts[i] - copied)
        .append(is_quoted ? number : escaped(number, delimiter_));
    copied = row.end;
  }
  batch.output.append(text, copied);
}

void RowWriter::write(Batch& batch) const {
  if (replaces_) return replace_values(batch);
  const std::string_view text = batch.slice.text;
  std::string& output = batch.output;
  const std::size_t longest_addition = no_value_.size() + 2 * longest_decimal;
  std::size_t copied = 0;
  std::size_t size = 0;
  LastResult last;
  for (const Row& row : batch.rows) {
    const std::size_t length = row.end - copied;
    if (const std::size_t needed = size + length + longest_addition; needed > output.size()) {
      output.resize(needed + text.size() / 4);
    }
    char* end = output.data() + size;
    // A copy of a fixed size needs no call, and most rows are short.
    if (length <= 32 && copied + 32 <= text.size()) {
      std::memcpy(end, text.data() + copied, 32);
    } else {
      std::memcpy(end, text.data() + copied, length);
    }
    end += length;
    copied = row.end;
    if (row.kind == Row::Kind::value) {
      if (!padding_.empty()) end = std::ranges::copy(padding_, end).out;
      end = write_result(end, row, last);
    } else {
      end = std::ranges::copy(no_value_, end).out;
    }
    size = end - output.data();
  }
  output.resize(size);
  output.append(text, copied);
}

Table::Table(const std::string& file_name, ByteSource source, const Choices& choices,
             std::size_t slice_size)
    : name(file_name),
      decoder(file_name, std::move(source)),
      slices(file_name, text_of(decoder), slice_size),
      layout(guess_layout(file_name, slices.head(), choices)),
      columns(choose_columns(file_name, layout, choices)),
      parser(file_name, layout, columns, choices.nodata),
      writer(layout, columns),
      before_body(slices.start_at(layout)) {
  layout.sample = {};  // The head that it pointed into is gone.
}

}  // namespace spillpoint::table
