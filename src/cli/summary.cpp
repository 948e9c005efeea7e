#include "cli/summary.hpp"

#include "files/errors.hpp"
#include "table/numbers.hpp"

namespace spillpoint::cli {
namespace {

/// JSON has no infinity, which an infinite height can cause.
std::string json_number(const std::string& amount) {
  return amount == "inf" || amount == "nan" ? "null" : amount;
}

std::string to_json(const Change& change) {
  return fmt::format(R"({{"cells": {}, "sum": {}, "max": {}, "volume": {}}})", change.cells,
                     json_number(change.sum), json_number(change.max), json_number(change.volume));
}

std::string to_text(const Change& change, const char* action, const Summary& summary) {
  std::string line =
      fmt::format("  {} {} of {} {}", action, change.cells, summary.cells, summary.cell_noun);
  if (change.cells > 0) {
    line += fmt::format(
        ": by up to {}, {} in all, volume {}", readable(change.max, summary.height_unit),
        readable(change.sum, summary.height_unit), readable(change.volume, summary.volume_unit));
  }
  return line + "\n";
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

std::string to_json(const Summary& summary) {
  return fmt::format(R"({{"cells": {}, "raised": {}, "lowered": {}, "undrained": {}}})"
                     "\n",
                     summary.cells, to_json(summary.raised), to_json(summary.lowered),
                     summary.undrained);
}

std::string to_text(const Summary& summary, Verb verb) {
  std::string text = printable(summary.subject) + "\n";
  if (verb != Verb::check) {
    if (verb == Verb::fill || summary.raised.cells > 0) {
      text += to_text(summary.raised, "Raised", summary);
    }
    if (verb == Verb::carve) text += to_text(summary.lowered, "Lowered", summary);
  } else if (summary.raised.cells > 0) {
    text += to_text(summary.raised, "It does not drain. Water stays on", summary);
  } else if (summary.stranded > 0) {
    text += "  It does not drain.\n";
  } else {
    text += summary.undrained == 0 ? "  It drains.\n"
                                   : "  It drains, counting its deep pits as outlets.\n";
  }
  for (const std::string& remark : summary.remarks) text += "  " + printable(remark) + "\n";
  return text;
}

std::string warnings(const Summary& summary, Verb verb) {
  std::string text;
  for (const std::string& caution : summary.cautions) {
    text += fmt::format("spillpoint: warning: {}\n", printable(caution));
  }
  if (summary.stranded > 0) {
    text += fmt::format(
        "spillpoint: warning: {} of {} cells can reach no outlet, and stay as they are\n",
        summary.stranded, summary.cells);
  }
  if (verb != Verb::check && summary.undrained > summary.stranded) {
    text += fmt::format("spillpoint: warning: the limits leave {} of {} {} undrained{}\n",
                        summary.undrained - summary.stranded, summary.cells, summary.cell_noun,
                        verb == Verb::carve ? "; --fill-rest would drain them" : "");
  }
  if (summary.slope_cut_past_limit) {
    text += fmt::format(
        "spillpoint: warning: the slope needed a cut of {}, which is past --max-depth\n",
        readable(summary.lowered.max, summary.height_unit));
  }
  return text;
}

}  // namespace spillpoint::cli
