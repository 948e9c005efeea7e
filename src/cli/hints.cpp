#include "cli/hints.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace spillpoint::cli {
namespace {

std::size_t edit_distance(const std::string& one, const std::string& other) {
  std::vector<std::size_t> row(other.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : one) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter != other[i - 1]);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

std::string nearest(const std::string& word, const std::vector<std::string>& known) {
  const auto distance = [&](const std::string& one) {
    return word.size() > 4 && one.starts_with(word) ? 1 : edit_distance(word, one);
  };
  const auto best = std::ranges::min_element(known, {}, distance);
  const bool is_near = best != known.end() && distance(*best) <= (word.size() > 3 ? 2 : 1);
  return is_near ? fmt::format("did you mean {}?", *best) : "";
}

}  // namespace

std::string hint_for(const std::string& word, const std::string& command,
                     const std::vector<CommandWords>& commands) {
  const auto own = std::ranges::find(commands, command, &CommandWords::name);
  const std::string option = word.substr(0, word.find('='));
  std::vector<std::string> names;
  std::vector<std::string> takers;
  for (const CommandWords& one : commands) {
    names.push_back(one.name);
    if (std::ranges::count(one.options, option) > 0) takers.push_back(one.name);
  }
  if (own == commands.end()) {
    const std::string hint = nearest(word, names);
    return hint.empty() ? fmt::format("first name a command: {}", fmt::join(names, ", ")) : hint;
  }
  if (!word.starts_with('-'))
    return std::ranges::count(own->options, "-o") > 0 ? "an output is named with -o" : "";
  return takers.empty() ? nearest(option, own->options)
                        : fmt::format("it is for {}", fmt::join(takers, " and "));
}

}  // namespace spillpoint::cli
