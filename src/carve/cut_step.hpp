// What a carve tells of its work, so that its cuts can be listed.
#pragma once

#include <cstdint>

#include "ground/ground.hpp"

namespace spillpoint::terrain {

/// A step's place in the order of the whole carve, whichever block or thread made it. Steps with
/// the same moment are made one after the other, by one thread.
struct Moment {
  enum class Stage : std::uint64_t { channels, first_pass, second_pass, slope };

  /// Moments sort by stage, then by `number`, then by `part`, which must not exceed `last_part`.
  /// The first pass gives a sector's row and column, and the second a way and its piece.
  Moment(Stage stage = {}, std::uint64_t number = 0, std::uint64_t part = 0)
      : bits(static_cast<std::uint64_t>(stage) << 62 | number << 28 | part) {}

  static constexpr std::uint64_t last_part = (1 << 28) - 1;

  [[nodiscard]] Stage stage() const { return static_cast<Stage>(bits >> 62); }

  std::uint64_t bits;
};

/// One step of a cut: `cell` was lowered to `height`, for the water of its neighbour `source`.
/// Heights are stored values, and cells are the terrain's row * columns + column.
struct CutStep {
  [[nodiscard]] bool is_channel() const { return moment.stage() == Moment::Stage::channels; }

  Value height;
  Cell cell;
  Cell source;
  /// The height of the water at `source`. It equals `height` unless the carve has a slope.
  double source_height;
  Moment moment;
};

}  // namespace spillpoint::terrain
