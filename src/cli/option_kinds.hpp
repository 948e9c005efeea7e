// The kinds of value that options take, each with its check and its message.
#pragma once

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>

#include "files/errors.hpp"
#include "files/memory.hpp"
#include "table/numbers.hpp"

namespace spillpoint::cli {

/// An option whose value is one of a few words. A character can also stand for itself.
template <typename Value, typename Destination>
CLI::Option* add_choice(CLI::App& app, const std::string& name, Destination& destination,
                        const std::vector<std::pair<std::string, Value>>& choices,
                        const std::string& help) {
  std::string words;
  for (const auto& choice : choices) words += (words.empty() ? "" : "|") + choice.first;
  const auto choose = [=, &destination](const std::string& word) {
    const auto found = std::ranges::find_if(choices, [&](const auto& choice) {
      if constexpr (std::is_same_v<Value, char>) {
        if (word == std::string{choice.second} || (word == "\\t" && choice.second == '\t'))
          return true;
      }
      return word == choice.first;
    });
    if (found == choices.end()) throw failure("{} takes {}, not {}", name, words, in_quotes(word));
    destination = found->second;
  };
  return app.add_option_function<std::string>(name, choose, help)->type_name(words);
}

/// An option whose value is a whole number from 1.
template <typename Count, typename Destination>
CLI::Option* add_count(CLI::App& app, const std::string& name, Destination& destination,
                       const std::string& help) {
  const auto parse = [=, &destination](const std::string& word) {
    const char* end = word.data() + word.size();
    Count count = 0;
    const auto result = std::from_chars(word.data(), end, count);
    destination = count;
    if (result.ec != std::errc{} || result.ptr != end || count < 1) {
      throw failure("{} takes a whole number from 1, not {}", name, in_quotes(word));
    }
  };
  return app.add_option_function<std::string>(name, parse, help)->type_name("N");
}

enum class Zero { allowed, refused };

/// An option whose value is a number that is not negative.
inline CLI::Option* add_amount(CLI::App& app, const std::string& name,
                               std::optional<Decimal>& destination, Zero zero,
                               const std::string& type, const std::string& help) {
  const auto parse = [=, &destination](const std::string& word) {
    const table::Parsed number = table::read_number(word, {.doubted = ","});
    const double nearest = to_double(number.value);
    if (!number || nearest < 0 || std::isinf(nearest) || (nearest == 0 && zero == Zero::refused)) {
      throw failure("{} takes a number {} 0, such as 0.5, not {}", name,
                    zero == Zero::refused ? "above" : "from", in_quotes(word));
    }
    destination = number.value;
  };
  return app.add_option_function<std::string>(name, parse, help)->type_name(type);
}

/// An option whose value is an amount of memory.
inline void add_size(CLI::App& app, const std::string& name,
                     std::optional<std::uint64_t>& destination, const std::string& help) {
  const auto parse = [=, &destination](const std::string& word) {
    destination = files::parse_size(word);
    if (!destination)
      throw failure("{} takes a size such as 512M or 8G, not {}", name, in_quotes(word));
  };
  app.add_option_function<std::string>(name, parse, help)->type_name("SIZE");
}

/// An empty value, as from an unset shell variable, must not pass for no option at all.
inline CLI::Option* add_text(CLI::App& app, const std::string& name, std::string& destination,
                             const std::string& type, const std::string& help) {
  const auto store = [=, &destination](const std::string& word) {
    if (word.empty()) throw failure("{} has an empty value", name);
    destination = word;
  };
  return app.add_option_function<std::string>(name, store, help)->type_name(type);
}

/// An option that may be given again, with one value each time.
inline void add_list(CLI::App& app, const std::string& name, std::vector<std::string>& destination,
                     const std::string& type, const std::string& help) {
  const auto store = [=, &destination](const std::string& word) {
    if (word.empty()) throw failure("{} has an empty value", name);
    destination.push_back(word);
  };
  app.add_option_function<std::string>(name, store, help + "; repeatable")
      ->type_name(type)
      ->trigger_on_parse();
}

}  // namespace spillpoint::cli
