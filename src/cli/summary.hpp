// What fill, carve and check report, for people and as JSON.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/request.hpp"
#include "files/output.hpp"

namespace spillpoint::cli {

/// The amounts are decimal text, since an exact sum can outgrow every number type.
struct Change {
  std::uint64_t cells = 0;
  std::string sum = "0";
  std::string max = "0";
  std::string volume = "0";
};

struct Summary {
  std::uint64_t cells = 0;
  Change raised;
  Change lowered;
  std::uint64_t undrained = 0;
  bool slope_cut_past_limit = false;

  std::string subject;  // The input, and what was assumed about it.
  std::string cell_noun = "cells";
  std::string height_unit;
  std::string volume_unit;
};

/// The file that --json names, if any. It is opened before the work, so that a bad path fails
/// early.
class JsonOutput {
 public:
  JsonOutput(const Request& request, const std::vector<std::string>& inputs);
  void write(const Summary& summary);
  void commit();

 private:
  std::optional<files::Output> file_;
};

std::string to_text(const Summary& summary, Verb verb);

/// What must be said even with --quiet: the result is not all that the verb promises.
std::string warnings(const Summary& summary, Verb verb);

}  // namespace spillpoint::cli
