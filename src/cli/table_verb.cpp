// fill, carve and check on a table.
#include <array>
#include <cmath>
#include <utility>

#include "cli/commands.hpp"
#include "files/errors.hpp"
#include "files/input.hpp"
#include "files/output.hpp"
#include "spillpoint/profile.hpp"
#include "table/column.hpp"
#include "table/numbers.hpp"

namespace spillpoint::cli {
namespace {

using table::Row;

template <typename T>
std::string format_height(T height, int places) {
  if constexpr (std::is_integral_v<T>) {
    return table::format_decimal(height < 0, gap<T>(height, 0), places);
  } else {
    return table::format_shortest(height);
  }
}

/// A change of height, or a sum of them, among heights of about `magnitude`.
template <typename Amount>
std::string format_amount(Amount amount, int places, double magnitude) {
  if constexpr (std::is_floating_point_v<Amount>) {
    return table::format_rounded(amount, magnitude);
  } else {
    return table::format_decimal(false, amount, places);
  }
}

std::string header_field(const std::string& name, const char* suffix) {
  const bool needs_quotes = name.find_first_of(",\"\r\n") != std::string::npos;
  return needs_quotes ? fmt::format(",\"{}{}\"", name, suffix) : fmt::format(",{}{}", name, suffix);
}

template <typename T>
void write_table(const table::Table& table, std::size_t column, Verb verb,
                 const std::vector<T>& ground, const std::vector<T>& result, int places,
                 files::Output& output) {
  std::string text;
  std::size_t index = 0;
  table.each_row([&](const Row& row) {
    text += row.bytes;
    if (row.kind == Row::Kind::header) {
      text += header_field(table.names()[column], verb == Verb::fill ? "_filled" : "_carved");
      text += header_field(table.names()[column], verb == Verb::fill ? "_depth" : "_cut");
    } else if (row.kind == Row::Kind::data && !table::is_missing(row.fields[column])) {
      const double magnitude =
          std::max(std::abs(1.0 * ground[index]), std::abs(1.0 * result[index]));
      text += "," + format_height(result[index], places);
      text += "," + format_amount(gap(ground[index], result[index]), places, magnitude);
      ++index;
    } else if (row.fields.size() == table.names().size() && !row.bytes.empty()) {
      text += ",,";
    }
    text += row.line_end;
    if (text.size() >= 1 << 16) output.write(std::exchange(text, {}));
  });
  output.write(text);
}

std::string describe(const table::Table& table, std::size_t column, const ProfileOptions& options) {
  constexpr std::array ends = {"the first row", "the last row", "both ends"};
  return fmt::format("{}: {} in column {}, rows of width 1, open at {}", table.file_name(),
                     options.depths ? "depths" : "heights", in_quotes(table.names()[column]),
                     ends[static_cast<int>(*options.outlet)]);
}

}  // namespace

Summary run_on_table(const Request& request) {
  const std::vector<std::string> inputs = {request.input == "-" ? "/dev/stdin" : request.input};
  files::Input input(request.input);
  files::Output output(request.output.empty() ? "-" : request.output, inputs);
  JsonOutput json(request, inputs);

  const table::Table table(input.name(), input.read_all());
  const std::size_t column = table::choose_column(table, request.column);
  const table::Heights heights = table::read_heights(table, column);
  const ProfileOptions options = {
      .outlet = request.outlet.value_or(request.verb == Verb::fill ? Outlet::both : Outlet::last),
      .depths = request.depths};

  Summary summary;
  summary.subject = describe(table, column, options);
  summary.cell_noun = "values";
  const auto run = [&]<typename T>(const std::vector<T>& ground) {
    const bool carving = request.verb == Verb::carve;
    const std::vector<T> result = carving ? carve(ground, options) : fill(ground, options);
    const Tally<T> tally = tally_changes<T>(ground, result);
    const std::string sum = format_amount(tally.sum, heights.places, 1.0 * tally.sum);
    const std::string max = format_amount(tally.max, heights.places, 1.0 * tally.max);
    summary.cells = ground.size();
    (carving ? summary.lowered : summary.raised) = {tally.cells, sum, max, sum};
    if (request.verb == Verb::check) {
      summary.undrained = tally.cells;
    } else {
      write_table(table, column, request.verb, ground, result, heights.places, output);
    }
  };
  std::visit(run, heights.values);

  json.write(summary);
  output.commit();
  json.commit();
  return summary;
}

}  // namespace spillpoint::cli
