#include "report/layer_text.hpp"

#include <fmt/format.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <charconv>
#include <cmath>

#include "files/errors.hpp"
#include "support/threads.hpp"
#include "table/fields.hpp"
#include "table/text.hpp"

namespace spillpoint::report {
namespace {

using Kind = raster::Column::Kind;
using Json = rapidjson::Writer<rapidjson::StringBuffer>;

void add_field(std::string& text, double value, Kind kind) {
  text += ',';
  if (std::isnan(value)) return;
  // Amounts come from differences, whose last digits are binary noise.
  std::array<char, 32> digits;
  text.append(digits.data(),
              std::to_chars(digits.begin(), digits.end(), value, std::chars_format::general,
                            kind == Kind::amount ? 13 : 15)
                  .ptr);
}

/// The digits are fmt's, which are always the fewest that read back exactly.
void write_number(Json& json, const std::string& digits) {
  json.RawValue(digits.data(), digits.size(), rapidjson::kNumberType);
}

void write_text(Json& json, const char* key, const std::string& text) {
  json.Key(key);
  json.String(text.data(), text.size());
}

template <typename Items>
void write_coordinates(Json& json, const Items& items) {
  if constexpr (std::is_same_v<Items, double>) {
    write_number(json, fmt::format("{}", items));
  } else {
    json.StartArray();
    for (const auto& item : items) write_coordinates(json, item);
    json.EndArray();
  }
}

void write_feature(Json& json, const raster::Layer& layer, std::size_t index,
                   const raster::Record& record) {
  json.StartObject();
  write_text(json, "type", "Feature");
  json.Key("properties");
  json.StartObject();
  for (const auto& [name, count] : {std::pair("id", index + 1), {"cells", record.cells}}) {
    json.Key(name);
    json.Uint64(count);
  }
  for (std::size_t i = 0; i < layer.numbers.size(); ++i) {
    // Each has a point, so that a column of whole numbers is still read as real.
    const std::string number =
        std::isfinite(record.numbers[i]) ? fmt::format("{}", record.numbers[i]) : "null";
    const bool lacks_point = number.find_first_of(".en") == std::string::npos;
    json.Key(layer.numbers[i].name.c_str());
    write_number(json, lacks_point && layer.numbers[i].kind != Kind::id ? number + ".0" : number);
  }
  for (const auto& [name, unit] : layer.units)
    write_text(json, name.c_str(), printable(table::to_utf8(unit)));
  json.EndObject();
  json.Key("geometry");
  json.StartObject();
  write_text(json, "type", layer.has_outlines ? "MultiPolygon" : "LineString");
  json.Key("coordinates");
  layer.has_outlines ? write_coordinates(json, record.shape)
                     : write_coordinates(json, record.shape[0][0]);
  json.EndObject();
  json.EndObject();
}

/// Has threads call `append(index, record, text)` for each record, and writes the text in order.
void write_each(
    const raster::Layer& layer, unsigned threads, files::Output& file,
    const std::function<void(std::size_t, const raster::Record&, std::string&)>& append) {
  const std::size_t count = layer.count;
  constexpr std::size_t batch_size = 256;
  // Writing takes turns, so more threads would only wait.
  constexpr std::size_t most_workers = 8;
  struct alignas(128) Batch {
    std::size_t first = 0;
    std::string text;
  };
  std::vector<Batch> batches(worker_count(threads, std::min(count / batch_size, most_workers)));
  std::size_t next = 0;
  const auto take = [&](unsigned worker) {
    return (batches[worker].first = std::exchange(next, next + batch_size)) < count;
  };
  const auto format = [&](unsigned worker) {
    Batch& batch = batches[worker];
    batch.text.clear();
    layer.each(batch.first, std::min(batch.first + batch_size, count),
               [&](std::size_t i, const raster::Record& record) { append(i, record, batch.text); });
  };
  const auto write = [&](unsigned worker) { file.write(batches[worker].text); };
  run_pipeline(batches.size(), take, std::array{Stage{false, format}, Stage{true, write}});
}

}  // namespace

void write_csv(const raster::Layer& layer, unsigned threads, files::Output& file) {
  std::string header = "id,cells";
  for (const raster::Column& column : layer.numbers) header += "," + column.name;
  std::string units;
  for (const auto& [name, unit] : layer.units) {
    header += "," + name;
    units += "," + table::as_csv_text(table::to_utf8(unit));
  }
  file.write(header + "\n");
  write_each(layer, threads, file,
             [&](std::size_t index, const raster::Record& record, std::string& text) {
               fmt::format_to(std::back_inserter(text), "{},{}", index + 1, record.cells);
               for (std::size_t i = 0; i < layer.numbers.size(); ++i)
                 add_field(text, record.numbers[i], layer.numbers[i].kind);
               text.append(units).push_back('\n');
             });
}

void write_geojson(const raster::Layer& layer, std::optional<int> epsg_code, unsigned threads,
                   files::Output& file) {
  // The collection around the features holds no text of the user's, and has a feature on each line.
  std::string head = fmt::format(R"({{"type":"FeatureCollection","name":"{}",)", layer.name);
  if (epsg_code && epsg_code != 4326) {
    head += fmt::format(
        R"("crs":{{"type":"name","properties":{{"name":"urn:ogc:def:crs:EPSG::{}"}}}},)",
        *epsg_code);
  }
  file.write(head + R"("features":[)");
  write_each(layer, threads, file,
             [&](std::size_t index, const raster::Record& record, std::string& text) {
               rapidjson::StringBuffer feature;
               Json json(feature);
               write_feature(json, layer, index, record);
               text.append(index == 0 ? "\n" : ",\n").append(feature.GetString());
             });
  file.write("\n]}\n");
}

}  // namespace spillpoint::report
