#include "report/summary.hpp"

#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include "files/errors.hpp"
#include "table/numbers.hpp"

namespace spillpoint::report {
namespace {

using JsonWriter = rapidjson::PrettyWriter<rapidjson::StringBuffer>;

void write_amounts(JsonWriter& json, const char* key,
                   std::initializer_list<std::pair<const char*, std::string>> amounts) {
  json.Key(key);
  json.StartObject();
  for (const auto& [name, amount] : amounts) {
    json.Key(name);
    // JSON has no infinity, which an infinite height can cause.
    amount == "inf" || amount.ends_with("nan")
        ? json.Null()
        : json.RawValue(amount.data(), amount.size(), rapidjson::kNumberType);
  }
  json.EndObject();
}

void write_change(JsonWriter& json, const char* key, const Change& change) {
  write_amounts(json, key,
                {{"cells", std::to_string(change.cells)},
                 {"sum", change.sum},
                 {"max", change.max},
                 {"volume", change.volume}});
}

std::string as_volume(double volume, const Summary& summary) {
  return readable(format_rounded(volume), summary.volume_unit);
}

std::string to_text(const Change& change, const char* what, const Summary& summary) {
  std::string line =
      fmt::format("  {} {} of {} {}", what, change.cells, summary.cells, summary.cell_noun);
  if (change.cells > 0) {
    line += fmt::format(
        ": by up to {}, {} in all, volume {}", readable(change.max, summary.height_unit),
        readable(change.sum, summary.height_unit), readable(change.volume, summary.volume_unit));
  }
  return line + "\n";
}

/// The percentage is rounded up, so that the sentence stays true.
std::string compare_with_least(const Summary& summary) {
  const long double cut = std::stold(summary.lowered.sum);
  const long double least = std::stold(*summary.least_cut);
  if (cut <= least) return "  That is the least possible.\n";
  const std::string amount = readable(*summary.least_cut, summary.height_unit);
  const long double percent = std::ceil((cut - least) / least * 1000) / 10;
  if (!std::isfinite(percent)) return fmt::format("  The least possible is {} or more.\n", amount);
  return fmt::format(
      "  That is at most {:.1f}% more than the least possible, which is {} or more.\n", percent,
      amount);
}

}  // namespace

std::string readable(const std::string& amount, const std::string& unit) {
  std::string text = amount;
  if (const std::size_t point = amount.find('.'); point != std::string::npos) {
    const std::size_t places = amount.starts_with("0.") ? amount.find_first_not_of('0', 2) + 2 : 3;
    if (amount.size() - point - 1 > places)
      text = fmt::format("{:.{}f}", std::stold(amount), places);
    text.erase(text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.pop_back();
  }
  return unit.empty() ? text : text + " " + printable(unit);
}

std::string format_rounded(double amount) {
  const table::Parsed rounded = table::parse_number(fmt::format("{:.14e}", amount));
  return rounded ? to_string(rounded.value) : fmt::format("{}", amount);
}

std::string name_rain(const terrain::RainDepth& rain, const std::string& height_unit) {
  const std::string unit =
      rain.metres ? terrain::unit_of_length(*rain.metres).value_or("in") : height_unit;
  const std::string amount = format_rounded(rain.amount);
  return unit.empty() ? "a rain of " + amount
                      : fmt::format("{} {} of rain", amount, printable(unit));
}

std::string caption_of(const Summary& summary) {
  const auto rounded = [&](double volume) {
    const table::Parsed number = table::parse_number(fmt::format("{:.2e}", volume));
    return readable(number ? to_string(number.value) : "inf", summary.volume_unit);
  };
  const bool is_cut = summary.lowered.cells > 0;
  std::string text =
      summary.rain ? fmt::format("Stored: {} of {}", rounded(summary.rain->stored),
                                 rounded(summary.rain->fallen))
                   : (is_cut ? "Removed: " : "Stored: ") +
                         rounded(std::strtod(
                             (is_cut ? summary.lowered : summary.raised).volume.c_str(), nullptr));
  if (summary.left_out && summary.left_out->count > 0)
    text += fmt::format(". Too small to show: {}, with {}", summary.left_out->count,
                        rounded(summary.left_out->volume()));
  return text;
}

std::string to_json(const Summary& summary, Action action) {
  rapidjson::StringBuffer text;
  JsonWriter json(text);
  json.SetIndent(' ', 0);
  json.StartObject();
  json.Key("cells");
  json.Uint64(summary.cells);
  write_change(json, "raised", summary.raised);
  write_change(json, "lowered", summary.lowered);
  if (const auto& least = summary.least_cut) {
    json.Key("least");
    json.RawValue(least->data(), least->size(), rapidjson::kNumberType);
  }
  json.Key("undrained");
  json.Uint64(summary.undrained);
  if (const auto& rain = summary.rain) {
    write_amounts(json, "rain",
                  {{"fallen", format_rounded(rain->fallen)},
                   {"stored", format_rounded(rain->stored)},
                   {"runoff", format_rounded(rain->runoff)}});
  }
  if (const auto& left_out = summary.left_out)
    write_amounts(json, "left_out",
                  {{"count", std::to_string(left_out->count)},
                   {"volume", format_rounded(left_out->volume())}});
  json.Key("warnings");
  json.StartArray();
  for (const std::string& warning : warnings(summary, action))
    json.String(table::to_utf8(warning).c_str());
  json.EndArray();
  json.EndObject();
  // The summary is one line, so that scripts can append the summaries of many runs to one file.
  std::string line = text.GetString();
  table::replace_all(line, ",\n", ", ");
  std::erase(line, '\n');
  return line + "\n";
}

std::string to_text(const Summary& summary, Action action) {
  std::string text = printable(summary.subject) + "\n";
  if (action != Action::carve && summary.lowered.cells > 0)
    text += to_text(summary.lowered, "The channels lower", summary);
  if (action != Action::check) {
    if (action == Action::fill || summary.raised.cells > 0) {
      text += to_text(summary.raised, "Raised", summary);
    }
    if (action == Action::carve) text += to_text(summary.lowered, "Lowered", summary);
  } else if (summary.drains && summary.raised.cells > 0) {
    text += "  It drains, but for pools that fall short of the limits.\n";
  } else if (summary.raised.cells > 0) {
    text += to_text(summary.raised, "It does not drain. Water stays on", summary);
  } else if (summary.stranded > 0) {
    text += "  It does not drain.\n";
  } else {
    text += summary.undrained == 0 ? "  It drains.\n"
                                   : "  It drains, counting its deep pits as outlets.\n";
  }
  if (summary.least_cut) text += compare_with_least(summary);
  if (const auto& rain = summary.rain) {
    text += fmt::format("  After {}: {} fell, {} stays and {} ran off\n", summary.rain_name,
                        as_volume(rain->fallen, summary), as_volume(rain->stored, summary),
                        as_volume(rain->runoff, summary));
  }
  if (const auto& left_out = summary.left_out) {
    text += fmt::format("  The limits leave out {} {}{}, of volume {}\n", left_out->count,
                        action == Action::carve ? "cut" : "pool", left_out->count == 1 ? "" : "s",
                        as_volume(left_out->volume(), summary));
  }
  for (const std::string& remark : summary.remarks) text += "  " + printable(remark) + "\n";
  return text;
}

std::vector<std::string> warnings(const Summary& summary, Action action) {
  std::vector<std::string> lines = summary.cautions;
  if (summary.stranded > 0)
    lines.push_back(fmt::format("{} of {} cells can reach no outlet, and stay as they are",
                                summary.stranded, summary.cells));
  if (action != Action::check && !summary.rain && summary.undrained > summary.stranded) {
    lines.push_back(fmt::format("the limits leave {} of {} {} undrained{}",
                                summary.undrained - summary.stranded, summary.cells,
                                summary.cell_noun,
                                action == Action::carve ? "; --fill-rest would drain them" : ""));
  }
  if (summary.left_shallow_pit)
    lines.emplace_back(
        "a cut has left a kept pit no deeper than --max-depth, so check would reject the result; "
        "--fill-rest avoids that");
  if (summary.slope_cut_past_limit)
    lines.push_back(fmt::format("the slope needed a cut of {}, which is past --max-depth",
                                readable(summary.lowered.max, summary.height_unit)));
  return lines;
}

}  // namespace spillpoint::report
