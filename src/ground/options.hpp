// The options of a verb on a terrain, and the rules on which of them go together. The C++ API, the
// command and the Python package all translate their arguments into these.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ground/cells.hpp"
#include "ground/units.hpp"
#include "spillpoint/records.hpp"
#include "spillpoint/terrain.hpp"
#include "support/action.hpp"
#include "support/target.hpp"

namespace spillpoint::terrain {

/// Which records are wanted, and what goes with them.
struct Query {
  /// Every pool of the tree, and not only the bodies of water.
  bool is_nested = false;
  /// Whether any limit was given, even one of 0.
  bool has_limits = false;
  Limits limits = {};
  bool wants_ids = false;
  bool wants_curves = false;
  bool wants_wet_at = false;
};

/// The fields mean what those of TerrainOptions do, except that lengths are in real units.
struct Options {
  std::vector<Value> nodata = {};
  bool depths = false;
  unsigned connectivity = 8;
  bool only_sinks = false;
  Holes holes = Holes::outlet;
  std::optional<double> max_depth = {};
  double min_slope = 0;
  bool strict = false;
  std::optional<std::uint64_t> max_cells = {};
  bool fill_rest = false;
  bool fill_pits = false;
  unsigned threads = 0;
  bool wrap = false;
  /// Whether the account should note values that are likely to mean missing.
  bool watches_nodata = false;
  /// A depth, in the real unit of the heights.
  std::optional<double> rain = {};

  /// Whether the ground will come with these.
  bool has_channels = false;
  bool has_barriers = false;
  /// Whether a carve's account should hold a lower bound on what any carve removes.
  bool wants_bound = false;

  Query query = {};
  Units units = {};
  Target target = best_target();
  /// The carve of a terrain with no more cells than this can afford longer, exact searches.
  std::size_t small_carve_cells = 1 << 20;

  [[nodiscard]] bool wants_slope() const { return strict || min_slope > 0; }
  /// Whether the result has heights between those of the ground, so that it needs floats.
  [[nodiscard]] bool needs_floats() const { return wants_slope() || rain; }
  [[nodiscard]] bool may_have_walls() const { return only_sinks || holes == Holes::wall; }
  [[nodiscard]] bool has_diagonals() const { return connectivity == 8; }

  /// Whether a larger stored value is lower ground.
  [[nodiscard]] bool is_downward() const { return depths != (units.scale < 0); }

  /// `max_depth` in stored values, or infinity if there is none.
  [[nodiscard]] double depth_limit() const {
    return max_depth ? in_steps(*max_depth, units.scale) : std::numeric_limits<double>::infinity();
  }
};

/// Turns an option's name, such as "max_cells", into what its user types, such as "--max-cells".
using Spelling = std::function<std::string(std::string name)>;

/// Throws std::invalid_argument if the options make no sense, alone or for this action.
void check_options(Action action, const Options& options, bool has_sinks, const Spelling& spell);
void check_width(const Options& options, std::size_t columns, const Spelling& spell);

}  // namespace spillpoint::terrain
