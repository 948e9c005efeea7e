#include "cli/layer_text.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "files/errors.hpp"
#include "table/fields.hpp"
#include "table/text.hpp"

namespace spillpoint::cli {
namespace {

std::string json_string(const std::string& text) {
  std::string quoted = "\"";
  for (const char letter : printable(table::to_utf8(text))) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

void append_json(std::string& text, const raster::Corner& corner) {
  fmt::format_to(std::back_inserter(text), "[{},{}]", corner[0], corner[1]);
}

template <typename Item>
void append_json(std::string& text, const std::vector<Item>& items) {
  for (const Item& item : items) {
    text += &item == items.data() ? '[' : ',';
    append_json(text, item);
  }
  text += ']';
}

}  // namespace

void write_csv(const raster::Layer& layer, files::Output& file) {
  std::string text = fmt::format("id,cells,{}", fmt::join(layer.numbers, ","));
  std::string units;
  for (const auto& [name, unit] : layer.units) {
    text += "," + name;
    units += "," + table::as_csv_text(table::to_utf8(unit));
  }
  for (std::size_t index = 0; index < layer.count; ++index) {
    const raster::Record record = layer.record(index);
    // Depths are differences, whose last digits are binary noise.
    const std::span<const double> numbers = record.numbers;
    text += fmt::format("\n{},{},{:.15g},{:.13g},{:.15g}{}", index + 1, record.cells, numbers[0],
                        fmt::join(numbers.subspan(1, 3), ","), fmt::join(numbers.subspan(4), ","),
                        units);
    if (text.size() >= 1 << 16) file.write(std::exchange(text, {}));
  }
  file.write(text + "\n");
}

void write_geojson(const raster::Layer& layer, std::optional<int> epsg_code, files::Output& file) {
  std::string text = fmt::format(R"({{"type":"FeatureCollection","name":"{}",)", layer.name);
  if (epsg_code && epsg_code != 4326) {
    text += fmt::format(
        R"("crs":{{"type":"name","properties":{{"name":"urn:ogc:def:crs:EPSG::{}"}}}},)",
        *epsg_code);
  }
  text += R"("features":[)";
  std::string units;
  for (const auto& [name, unit] : layer.units)
    units += fmt::format(",\"{}\":{}", name, json_string(unit));
  for (std::size_t index = 0; index < layer.count; ++index) {
    const raster::Record record = layer.record(index);
    text += index == 0 ? "\n" : ",\n";
    text += fmt::format(R"({{"type":"Feature","properties":{{"id":{},"cells":{})", index + 1,
                        record.cells);
    for (std::size_t i = 0; i < layer.numbers.size(); ++i) {
      // With a point, so that a column of whole numbers is still read as real.
      const std::string number =
          std::isfinite(record.numbers[i]) ? fmt::format("{}", record.numbers[i]) : "null";
      text += fmt::format(",\"{}\":{}{}", layer.numbers[i], number,
                          number.find_first_of(".en") == std::string::npos ? ".0" : "");
    }
    text += fmt::format(R"({}}},"geometry":{{"type":"{}","coordinates":)", units,
                        layer.has_outlines ? "MultiPolygon" : "LineString");
    layer.has_outlines ? append_json(text, record.shape) : append_json(text, record.shape[0][0]);
    text += "}}";
    if (text.size() >= 1 << 16) file.write(std::exchange(text, {}));
  }
  file.write(text + "\n]}\n");
}

}  // namespace spillpoint::cli
