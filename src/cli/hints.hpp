// A guess at what someone meant by a word that no option took.
#pragma once

#include <string>
#include <vector>

namespace spillpoint::cli {

struct CommandWords {
  std::string name;
  std::vector<std::string> options;
};

/// `command` is the one that was given, or empty. The hint may be empty too.
std::string hint_for(const std::string& word, const std::string& command,
                     const std::vector<CommandWords>& commands);

}  // namespace spillpoint::cli
