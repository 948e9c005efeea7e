// The danger is to take a bad first row of data for a title or a header, and so to drop it without
// a word. So where two rows could be the header, the upper one is, and the lower is an error.
#include "table/layout.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "table/names.hpp"
#include "table/numbers.hpp"

namespace spillpoint::table {
namespace {

constexpr std::size_t sample_rows = 2000;
constexpr std::size_t sample_fields = 500'000;

struct SampleRow {
  Fields fields;
  std::vector<bool> is_number;
  std::size_t start;
  std::size_t end;
  std::size_t next;
  std::uint64_t line;
  std::uint64_t next_line;
  bool follows_gap;

  [[nodiscard]] bool has_number() const { return std::ranges::count(is_number, true) > 0; }
  [[nodiscard]] bool is_comment() const { return fields[0].starts_with('#'); }
  [[nodiscard]] std::size_t filled() const {
    return fields.size() - std::ranges::count(fields, std::string_view());
  }
};

/// Between spaces a name can be several words: "# x", "Height (m)", or "Bed level" set off by two.
Fields join_words(const Fields& words, bool across_one_space) {
  Fields names;
  for (const std::string_view word : words) {
    const bool joins = !names.empty() && word.data() > names.back().data() &&
                       (across_one_space ? word.data() == names.back().end() + 1
                                         : word.starts_with('(') || word.starts_with('['));
    if (joins) names.back() = {names.back().begin(), word.end()};
    if (!joins && !(names.empty() && word == "#")) names.push_back(word);
  }
  return names;
}

/// Names such as 2019, 2020, 2021.
bool has_years_in_a_row(const SampleRow& row) {
  Decimal year;
  std::size_t years = 0;
  for (std::size_t i = 0; i < row.fields.size(); ++i) {
    if (!row.is_number[i]) continue;
    const Decimal value = parse_number(row.fields[i]).value;
    const bool is_year =
        row.fields[i].size() == 4 && Decimal{1800} < value && value < Decimal{2200};
    if (!is_year || (years++ > 0 && value != year + Decimal{1})) return false;
    year = value;
  }
  return years >= 2 && years < row.fields.size();
}

class Finder {
 public:
  Finder(Head head, char delimiter, const Choices& choices) : choices_(choices) {
    layout_.delimiter = delimiter;
    read_rows(head);
    vote_on_columns();
  }

  std::optional<Layout> find() {
    if (rows_.empty()) return std::nullopt;
    std::size_t body = first_row(0, [&](const SampleRow& row) { return is_data(row); });
    std::optional<std::size_t> header = expected_header();
    if (!header && body < rows_.size() && has_years_in_a_row(rows_[body])) header = body;
    if (!header) header = header_above(body);
    if (!header) {
      body = first_row(0, [&](const SampleRow& row) { return may_be_data(row); });
      header = misfit_header_above(body);
    }
    if (header) {
      body = take_headings(*header);
    } else if (body < rows_.size()) {
      layout_.body_offset = rows_[body].start;
      layout_.body_line = rows_[body].line;
    }
    for (; body < rows_.size(); ++body) {
      if (rows_[body].fields.size() == layout_.width) layout_.sample.push_back(rows_[body].fields);
    }
    return layout_;
  }

 private:
  /// Those that are not empty, up to the first fault.
  void read_rows(Head head) {
    std::size_t at = head.text.starts_with("\uFEFF") ? 3 : 0;
    layout_.body_offset = at;
    std::size_t fields_read = 0;
    SampleRow row{};
    row.line = 1;
    while (at < head.text.size() && rows_.size() < sample_rows && fields_read < sample_fields) {
      const RowSpan span = split_row(head.text, at, layout_.delimiter, row.fields);
      if (span.fault != RowFault::none || (span.end == head.text.size() && !head.is_whole_file)) {
        return;
      }
      row.start = std::exchange(at, span.next);
      row.end = span.end;
      row.next = span.next;
      row.next_line = row.line + span.lines;
      const bool is_empty = all_empty(row.fields);
      if (!is_empty) {
        row.is_number.clear();
        for (const std::string_view field : row.fields)
          row.is_number.push_back(looks_numeric(field));
        fields_read += row.fields.size();
        rows_.push_back(row);
      }
      row.follows_gap = is_empty;
      row.line = row.next_line;
    }
    layout_.sample_is_whole = head.is_whole_file && at == head.text.size();
  }

  /// Finds the width and the numeric columns. A width that has a header comes first. Then later
  /// rows count for more, since titles stand at the top.
  void vote_on_columns() {
    if (rows_.empty()) return;
    const bool any_number = std::ranges::any_of(rows_, &SampleRow::has_number);
    std::map<std::size_t, std::pair<bool, std::size_t>> votes;
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      if (any_number && !rows_[i].has_number()) continue;
      auto& [has_header, weight] = votes[rows_[i].fields.size()];
      weight += i + 1;
      has_header |= any_number && i > 0 && !rows_[i - 1].has_number() &&
                    rows_[i - 1].fields.size() == rows_[i].fields.size() &&
                    layout_.delimiter != ' ';
    }
    layout_.width =
        std::ranges::max_element(votes, {}, [](auto vote) { return vote.second; })->first;
    std::vector<std::ptrdiff_t> balance(layout_.width, !any_number);
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      if (rows_[i].fields.size() != layout_.width || !rows_[i].has_number()) continue;
      for (std::size_t column = 0; column < layout_.width; ++column) {
        if (rows_[i].is_number[column]) balance[column] += 2 * (i + 1);
        if (!is_absent(rows_[i].fields[column])) balance[column] -= i + 1;
      }
    }
    for (const std::ptrdiff_t lead : balance) numeric_.push_back(lead > 0);
  }

  template <typename Matches>
  [[nodiscard]] std::size_t first_row(std::size_t from, Matches matches) const {
    return std::find_if(rows_.begin() + from, rows_.end(), matches) - rows_.begin();
  }

  [[nodiscard]] bool is_absent(std::string_view field) const {
    return is_missing(field) || std::ranges::count(choices_.nodata, field) > 0;
  }

  /// A note such as "Stage,12.2" above the table is no data if the data begins with a number.
  [[nodiscard]] bool is_data(const SampleRow& row) const {
    return row.fields.size() == layout_.width && row.has_number() && !row.is_comment() &&
           (!numeric_[0] || row.is_number[0] || is_absent(row.fields[0]));
  }

  /// With no header, anything near to data is data, and so gets its error.
  [[nodiscard]] bool may_be_data(const SampleRow& row) const {
    if (row.is_comment()) return false;
    const bool fits = row.fields.size() == layout_.width;
    if (is_data(row) || row.is_number[0] || (fits && is_spoilt_number(row.fields[0]))) return true;
    return row.has_number() ? layout_.delimiter != ' ' : fits && names_over_numbers(row) == 0;
  }

  static bool is_spoilt_number(std::string_view field) {
    const std::size_t first = field.find_first_not_of("<>~+-.( ");
    return first < 2 && is_digit(field[first]) && field.size() < 12;
  }

  /// The row's fields as names, which empty fields at the end may make more or fewer than the
  /// width.
  [[nodiscard]] Fields names_of(const SampleRow& row) const {
    if (layout_.delimiter != ' ') return row.fields;
    if (row.fields.size() == layout_.width && row.fields[0] != "#") return row.fields;
    const Fields names = join_words(row.fields, false);
    const Fields longer_names = join_words(row.fields, true);
    return names.size() != layout_.width && longer_names.size() == layout_.width ? longer_names
                                                                                 : names;
  }

  [[nodiscard]] bool fits(const Fields& names) const {
    const auto is_empty_from = [](const Fields& fields, std::size_t first) {
      return all_empty({fields.begin() + first, fields.end()});
    };
    if (names.size() >= layout_.width) return is_empty_from(names, layout_.width);
    return names.size() + 1 == layout_.width && layout_.delimiter != ' ' &&
           std::ranges::all_of(rows_, [&](const SampleRow& row) {
             return !is_data(row) || is_empty_from(row.fields, names.size());
           });
  }

  /// How well a row would do as the header: 0 if not at all.
  [[nodiscard]] std::size_t names_over_numbers(const SampleRow& row) const {
    const Fields names = names_of(row);
    if (row.has_number() || !fits(names)) return 0;
    const bool is_lone = std::ranges::count(numeric_, true) == 1;
    std::size_t count = 0;
    for (std::size_t i = 0; i < std::min(names.size(), layout_.width); ++i) {
      count += numeric_[i] && !is_absent(names[i]) && !(is_lone && is_spoilt_number(names[i]));
    }
    return count;
  }

  [[nodiscard]] bool looks_like_title(const SampleRow& row) const {
    const std::string_view first = row.fields[0];
    if (first.starts_with("sep=") || (row.is_comment() && first.size() > 1)) return true;
    if (layout_.width > 1) return row.filled() == 1 && !first.empty();
    return first.find_first_of(" :") != std::string_view::npos;
  }

  [[nodiscard]] bool has_expected_name(const SampleRow& row) const {
    return std::ranges::any_of(names_of(row), [&](std::string_view field) {
      // A small number is a column's number, and no name.
      const bool is_place = field.size() < 4 && looks_numeric(field);
      return !is_place && is_expected_name(field, choices_);
    });
  }

  /// A row that has an expected name is the header, whatever notes stand above it.
  [[nodiscard]] std::optional<std::size_t> expected_header() const {
    std::optional<std::size_t> header;
    for (std::size_t i = 0; i < std::min<std::size_t>(rows_.size(), 200); ++i) {
      const SampleRow& row = rows_[i];
      const bool is_first_data =
          is_data(row) && first_row(0, [&](const SampleRow& other) { return is_data(other); }) == i;
      const bool may_name = !row.has_number() || (is_first_data && !header && layout_.width > 1);
      const bool is_note = layout_.width > 1 && row.filled() == 1 && !row.fields[0].empty();
      if (may_name && !(is_note && row.follows_gap == header.has_value()) && fits(names_of(row)) &&
          has_expected_name(row) &&
          (!header || row.follows_gap || looks_like_title(rows_[*header]))) {
        header = i;
      } else if (is_data(row) && (header || numeric_[0])) {
        break;
      }
    }
    return header;
  }

  /// The best of the rows that stand together above the data.
  [[nodiscard]] std::optional<std::size_t> header_above(std::size_t data) const {
    std::optional<std::size_t> header;
    std::pair<bool, std::size_t> best;
    for (std::size_t i = data; i-- > 0;) {
      const SampleRow& row = rows_[i];
      const bool is_units = i > 0 && names_over_numbers(rows_[i - 1]) > 0 && is_units_row(row);
      const std::pair merit(!looks_like_title(row) && !is_units, names_over_numbers(row));
      const bool is_title = layout_.width > 1 && !merit.first && row.filled() == 1;
      if (merit.second > 0 && !is_title && (merit.first ? merit >= best : merit > best)) {
        std::tie(header, best) = std::pair(i, merit);
      }
      if (best.first && row.follows_gap) break;
    }
    return header;
  }

  /// A header that has too many or too few names must not pass for a title.
  std::optional<std::size_t> misfit_header_above(std::size_t data) {
    if (data == 0) return std::nullopt;
    const SampleRow& row = rows_[data - 1];
    const bool is_names = layout_.delimiter == ' ' ? has_expected_name(row) : !row.has_number();
    if (!is_names || row.is_comment() || row.filled() < 2) return std::nullopt;
    layout_.width = names_of(row).size();
    numeric_.resize(layout_.width);
    return data - 1;
  }

  /// Units by their look; or words over several numeric columns, or with no label beside them.
  [[nodiscard]] bool is_units_row(const SampleRow& row, bool is_below_header = false) const {
    if (row.has_number() || !fits(row.fields)) return false;
    std::size_t units = 0;
    std::size_t words = 0;
    for (std::size_t i = 0; i < std::min(row.fields.size(), layout_.width); ++i) {
      if (!numeric_[i] || is_absent(row.fields[i])) continue;
      if (is_spoilt_number(row.fields[i])) return false;
      ++(is_unit(row.fields[i]) ? units : words);
    }
    // A dash beside a label is a missing value that nobody has declared.
    const bool is_dash = units == 1 && row.filled() > 1 &&
                         std::ranges::count(row.fields, "-") == 1 && !numeric_[0] &&
                         !is_unit(row.fields[0]);
    if (words == 0) return units > 0 && !is_dash;
    return is_below_header && (units + words >= 2 || (row.filled() == 1 && layout_.width > 1));
  }

  static bool is_rule(const SampleRow& row) {
    return std::ranges::all_of(row.fields,
                               [](std::string_view field) {
                                 return field.find_first_not_of("-=_+|: ") ==
                                        std::string_view::npos;
                               }) &&
           std::ranges::any_of(row.fields, [](auto field) { return field.size() >= 3; });
  }

  /// Takes the header, and any units and rules below it. Returns the row after those.
  std::size_t take_headings(std::size_t header) {
    const auto heading = [&](const SampleRow& row) {
      Heading made = {row.end, row.line, {}};
      for (const std::string_view name : names_of(row)) made.fields.push_back(unescaped(name));
      return made;
    };
    layout_.header = heading(rows_[header]);
    std::size_t body = header + 1;
    for (; body < rows_.size(); ++body) {
      if (is_rule(rows_[body])) continue;
      if (layout_.units || !is_units_row(rows_[body], true)) break;
      layout_.units = heading(rows_[body]);
    }
    layout_.body_offset = rows_[body - 1].next;
    layout_.body_line = rows_[body - 1].next_line;
    return body;
  }

  const Choices& choices_;
  std::vector<SampleRow> rows_;
  std::vector<bool> numeric_;
  Layout layout_;
};

}  // namespace

std::optional<Layout> find_layout(Head head, char delimiter, const Choices& choices) {
  return Finder(head, delimiter, choices).find();
}

bool is_expected_name(std::string_view field, const Choices& choices) {
  if (field.empty() || field.size() > 1000) return false;
  const std::string name = name_in(field);
  return names_heights(name) || same_name(name, choices.column) ||
         same_name(name, choices.distance);
}

}  // namespace spillpoint::table
