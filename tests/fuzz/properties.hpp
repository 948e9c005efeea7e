// What must hold for any bytes at all. libFuzzer and the seeded tests both call these, and a breach
// is std::logic_error.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

#include "profile/ledger.hpp"
#include "profile/verbs.hpp"
#include "table/integers.hpp"
#include "table/table.hpp"
#include "table/text_grid.hpp"

namespace spillpoint::tests {

inline void require(bool holds, const char* claim) {
  if (!holds) throw std::logic_error(std::string("it is not true that ") + claim);
}

inline table::ByteSource source_of(std::string_view bytes, std::size_t most_at_once) {
  return [=](std::span<char> buffer) mutable {
    const std::size_t count = bytes.copy(buffer.data(), std::min(buffer.size(), most_at_once));
    bytes.remove_prefix(count);
    return count;
  };
}

/// All that a reading of the body gives: its rows, the text written for them, or its fault.
inline std::string transcribe(const table::Table& table, table::SliceReader& slices,
                              table::RowParser::Path path, Target target,
                              std::vector<Number>& heights) {
  std::string rows;
  std::string written;
  try {
    for (table::Batch batch; slices.next(batch.slice); written += batch.output) {
      table.parser.parse(batch, path, target);
      std::size_t key_start = 0;
      for (table::Row& row : batch.rows) {
        rows +=
            fmt::format("\n{} {}", batch.slice.first_line + row.line, static_cast<int>(row.kind));
        if (row.kind == table::Row::Kind::empty) continue;
        rows += batch.keys.substr(key_start, row.key_end - key_start);
        key_start = row.key_end;
        if (row.has_distance) rows += " at " + to_string(row.distance);
        if (row.kind == table::Row::Kind::value) heights.push_back(row.result = row.height);
      }
      table.writer.write(batch);
      if (!table.columns.series.empty()) continue;  // Its values are replaced.
      std::size_t kept = 0;
      for (const char byte : batch.output)
        kept += kept < batch.slice.text.size() && byte == batch.slice.text[kept];
      require(kept == batch.slice.text.size(), "the output holds every byte of the input");
    }
  } catch (const std::runtime_error& fault) {
    return fault.what();
  }
  return rows + written;
}

/// Whatever the sizes of the numbers, a carve with a slope raises nothing, and drains.
inline void check_carve(const std::vector<Number>& ground) {
  const profile::DecimalRules rules({1, -2}, {3048, -4}, std::nullopt);
  std::vector<Number> result = ground;
  std::vector<Number> x;
  for (std::size_t i = 0; i < ground.size(); ++i) x.emplace_back(false, i * i, -1);
  const profile::Section<profile::DecimalRules> section = {rules, result, x, true};
  carve_section(section, {Outlet::both}, [](std::size_t, Outlet) {});
  require(count_undrained(section, Outlet::both) == 0, "a carved profile drains");
  profile::Ledger ledger(rules, {true, true, true});
  for (std::size_t i = 0; i < ground.size(); ++i) ledger.add(0, {{i, x[i]}, ground[i], result[i]});
  require(ledger.finish().raised.cells == 0, "a carve raises nothing");
}

/// The first byte chooses the options. Returns whether the rest gave any heights.
inline bool check_table(std::string_view bytes) {
  if (bytes.empty()) return false;
  const auto flags = static_cast<unsigned char>(bytes[0]);
  table::Choices choices;
  if ((flags & 1) != 0) choices.column = "2";
  if ((flags & 2) != 0) ((flags & 4) != 0 ? choices.by.emplace_back() : choices.distance) = "1";
  if ((flags & 8) != 0) choices.nodata = {"-9999", "-"};
  if ((flags & 7) == 4) choices.xy = "1,3";
  if ((flags & 55) == 16) choices.is_wide = true;
  if ((flags & 48) == 48) choices.decimal_mark = ',';
  if ((flags & 192) == 192) choices.delimiter = ' ';
  std::optional<table::Table> table;
  std::string body;
  try {
    table.emplace("input", source_of(bytes.substr(1), 7), choices);
    for (table::Slice slice; table->slices.next(slice);) body += slice.text;
  } catch (const std::runtime_error& fault) {
    require(std::string_view(fault.what()).starts_with("input: "), "an error names its file");
    return false;
  }
  require(
      table->writer.headings(table->before_body, "_a", "_b").size() >= table->before_body.size(),
      "the headings are kept");

  // Empty lines take the place of the head, so that the body comes in slices of the size asked.
  constexpr std::size_t head_size = 512;
  // Those at the end give the fast path the room that it needs to look ahead.
  const std::string text = std::string(head_size, '\n') + body + std::string(64, '\n');
  std::vector<Number> heights;
  const auto read = [&](std::size_t slice_size, table::RowParser::Path path,
                        Target target = best_target()) {
    table::SliceReader slices("input", source_of(text, 1000), slice_size);
    slices.start_at({.delimiter = table->layout.delimiter, .body_offset = head_size});
    heights.clear();
    return transcribe(*table, slices, path, target, heights);
  };
  const std::string wanted = read(text.size() + 1, table::RowParser::Path::general);
  for (const Target target : supported_targets())
    require(read(text.size() + 1, table::RowParser::Path::fast, target) == wanted,
            "both paths agree");
  require(read(8, table::RowParser::Path::fast) == wanted,
          "the size of the slices does not matter");
  check_carve(heights);
  return !heights.empty();
}

/// The fast path reads what word-by-word reading does, however the bytes arrive.
inline void check_integers(std::string_view bytes) {
  const auto read = [&](bool in_bulk) {
    table::IntegerReader reader("input", source_of(bytes, in_bulk ? bytes.size() : 1));
    std::string seen;
    try {
      std::vector<std::int64_t> values(bytes.size() + 1);
      std::size_t count = in_bulk ? reader.read(values) : 0;
      while (const auto value = reader.next()) values.at(count++) = *value;
      seen = fmt::format("{}", fmt::join(std::span(values).first(count), " "));
    } catch (const table::BadInteger& fault) {
      seen = fault.what();
    } catch (const std::runtime_error&) {
      // Bad UTF-16 is found a buffer at a time, so it may hide an earlier bad integer.
      return std::pair(std::string(), std::uint64_t{0});
    }
    return std::pair(seen, reader.line());
  };
  const auto [bulk, single] = std::pair(read(true), read(false));
  require(bulk == single || bulk.second == 0 || single.second == 0,
          "both ways of reading integers agree");
}

/// A text grid gives the same cells whole as by rows from the last. Returns whether it was read.
inline bool check_text_grid(std::string_view bytes) {
  if (!table::is_text_grid(bytes)) return false;
  const auto read_at = [&](std::uint64_t offset, std::span<char> buffer) -> std::size_t {
    return offset < bytes.size() ? bytes.copy(buffer.data(), buffer.size(), offset) : 0;
  };
  std::vector<double> whole;
  try {
    table::TextGrid grid("input", read_at);
    const Extent size = grid.header().size;
    require(size.cells() <= bytes.size(), "a header is not trusted with memory");
    whole.resize(size.cells());
    grid.read({0, 0, size.rows, size.columns}, whole.data());
  } catch (const std::runtime_error& fault) {
    require(std::string_view(fault.what()).starts_with("input: "), "an error names its file");
    return false;
  }
  table::TextGrid grid("input", read_at);
  const Extent size = grid.header().size;
  std::vector<double> by_rows(whole.size());
  for (std::size_t row = size.rows; row-- > 0;)
    grid.read({row, 0, 1, size.columns}, &by_rows[row * size.columns]);
  require(std::memcmp(whole.data(), by_rows.data(), whole.size() * sizeof(double)) == 0,
          "the order of reading does not matter");
  return true;
}

}  // namespace spillpoint::tests
