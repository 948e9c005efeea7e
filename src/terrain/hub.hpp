// A hub gathers the summaries of all blocks in one place, for a verb that cannot join them in
// pairs. It has as many rounds as it asks for. Most hubs brief each block with a packet. A shared
// hub is instead handed to every block itself.
#pragma once

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <vector>

#include "support/packing.hpp"
#include "support/window.hpp"

namespace spillpoint::terrain {

struct Account;

/// How a terrain is cut into blocks, which are numbered in row order.
struct Partition {
  Partition() = default;
  Partition(Extent terrain, Extent block) {
    for (std::size_t top = 0; top < terrain.rows; top += block.rows) tops.push_back(top);
    for (std::size_t left = 0; left < terrain.columns; left += block.columns) lefts.push_back(left);
    tops.push_back(terrain.rows);
    lefts.push_back(terrain.columns);
  }

  [[nodiscard]] Extent terrain() const { return {tops.back(), lefts.back()}; }
  [[nodiscard]] std::size_t down() const { return tops.size() - 1; }
  [[nodiscard]] std::size_t across() const { return lefts.size() - 1; }
  [[nodiscard]] std::size_t size() const { return down() * across(); }

  [[nodiscard]] Window operator[](std::size_t block) const {
    const std::size_t row = block / across();
    const std::size_t column = block % across();
    return {tops[row], lefts[column], tops[row + 1] - tops[row], lefts[column + 1] - lefts[column]};
  }
  [[nodiscard]] std::size_t block_at(std::size_t row, std::size_t column) const {
    return (std::ranges::upper_bound(tops, row) - tops.begin() - 1) * across() +
           (std::ranges::upper_bound(lefts, column) - lefts.begin() - 1);
  }

  /// Each ends with the terrain's size.
  std::vector<std::size_t> tops;
  std::vector<std::size_t> lefts;
};

/// What a hub needs for each cell of each block's rim, and besides for one that faces another
/// block.
struct RimBytes {
  /// For a terrain with so many blocks down and across.
  [[nodiscard]] double in_all(Extent terrain, std::size_t down, std::size_t across) const {
    const double edge = 2.0 * (terrain.rows + terrain.columns);
    const double rims = 2.0 * down * terrain.columns + 2.0 * across * terrain.rows;
    return each * rims + facing * (rims - edge);
  }

  double each = 0;
  double facing = 0;
};

/// Thrown by a hub that has counted what it would have to hold. Its message says what needs the
/// memory, as in "its 900 pits need".
struct HubTooLarge : std::runtime_error {
  HubTooLarge(const std::string& subject, double size) : runtime_error(subject), bytes(size) {}

  double bytes;
};

/// Its methods are called one at a time. But a shared hub is read by blocks while it adds the
/// summaries of others.
class Hub {
 public:
  virtual ~Hub() = default;

  [[nodiscard]] virtual bool needs_round() const = 0;
  /// How many rounds it needs at most if its memory has no limit, or nothing if that depends on the
  /// ground.
  [[nodiscard]] virtual std::optional<std::size_t> most_rounds() const { return std::nullopt; }
  /// A block that is not due sits the round out.
  [[nodiscard]] virtual bool is_due(std::size_t /*block*/) const { return true; }
  /// What a block must know for this round, or after the last round to be finished.
  virtual Packet brief(std::size_t /*block*/) { return {}; }
  virtual void add(std::size_t block, const Packet& summary) = 0;
  virtual void end_round() = 0;
  /// Moves what it knows to the sum of the blocks' accounts, after the last block.
  virtual void complete(Account& /*account*/) {}

  /// Between two rounds, a hub that tells its most rounds can travel to a new one of the same verb.
  [[nodiscard]] virtual Packet save() const { return {}; }
  virtual void load(const Packet& /*saved*/) {}
};

}  // namespace spillpoint::terrain
