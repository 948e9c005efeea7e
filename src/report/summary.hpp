// What fill, carve and check report, for people and as JSON.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "files/streams.hpp"
#include "pools/listing.hpp"
#include "support/action.hpp"

namespace spillpoint::report {

/// The amounts are decimal text, since an exact sum can outgrow every number type.
struct Change {
  std::uint64_t cells = 0;
  std::string sum = "0";
  std::string max = "0";
  std::string volume = "0";
};

/// Writes 15 digits, which leaves out the noise of binary arithmetic.
std::string format_rounded(double amount);

/// Rounds a long fraction to what a reader wants: three digits after the leading zeros.
std::string readable(const std::string& amount, const std::string& unit);

struct Summary {
  std::uint64_t cells = 0;
  Change raised;
  Change lowered;
  std::uint64_t undrained = 0;
  std::uint64_t stranded = 0;  // Those of them that can reach no outlet.
  bool slope_cut_past_limit = false;
  bool left_shallow_pit = false;
  /// The verdict of a check.
  bool drains = true;
  std::optional<Balance> rain;
  std::optional<terrain::LeftOut> left_out;
  /// A lower bound on `lowered.sum` for any carve.
  std::optional<std::string> least_cut;

  std::string subject;  // The input, and what was assumed about it.
  std::string cell_noun = "cells";
  std::string height_unit;
  std::string volume_unit;
  std::string rain_name;  // Such as "50 mm of rain".
  /// Sentences for the readable summary.
  std::vector<std::string> remarks;
  /// Reasons to doubt the result.
  std::vector<std::string> cautions;
};

std::string name_rain(const terrain::RainDepth& rain, const std::string& height_unit);

/// A line of the main figures, for a picture.
std::string caption_of(const Summary& summary);

std::string to_json(const Summary& summary, Action action);

std::string to_text(const Summary& summary, Action action);

/// Returns what must be said even with --quiet: why the result may not be all that was asked for.
std::vector<std::string> warnings(const Summary& summary, Action action);

}  // namespace spillpoint::report
