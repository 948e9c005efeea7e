// No block can tell by itself which missing cells are walls, or which ground the walls cut off. But
// each is a fill, of ground that is 0 or 1, and so takes one round:
//
//   1. With the missing cells at 0, those that rise do not reach the edge: they are the walls.
//      With only_sinks all missing cells are walls, and this round is left out.
//   2. With the walls at 1, the cells that rise can reach no outlet.
//   3. The fill itself, with the walls at the greatest height.
#include "terrain/blocks.hpp"

#include <algorithm>
#include <functional>
#include <vector>

#include "support/height_types.hpp"
#include "terrain/fill.hpp"
#include "terrain/walls.hpp"

namespace spillpoint::terrain {
namespace {

template <typename T>
Packet summary_of(const JoinedTiles<T>& tiles, const Block<T>& block) {
  return pack_summary(tiles.summary(), block.options.connectivity == 8, block.sides.are_outlets);
}

template <typename T>
Packet summarise_plain(const Block<T>& block) {
  return summary_of({best_target(), block.ground, block.options, block.sides, Goal::summary},
                    block);
}

template <typename T>
void finish_plain(const Block<T>& block, const Packet& levels, GridView<T> result) {
  JoinedTiles<T> tiles(best_target(), block.ground, block.options, block.sides, Goal::result);
  tiles.finish_into(unpack_levels<KeyOf<T>>(levels, summary_of(tiles, block)), result);
}

using Flags = std::vector<std::uint8_t>;

/// The first two rounds, which need no heights.
class ClosedParts {
 public:
  template <typename T>
  explicit ClosedParts(const Block<T>& block)
      : size_{block.ground.rows(), block.ground.columns()},
        plain_{{},
               {.connectivity = block.options.connectivity, .threads = block.options.threads},
               block.sides,
               block.levels},
        open_(size_.cells()) {
    each_strip({0, 0, size_.rows, size_.columns}, [&](const Window& strip) {
      const auto missing = Tile<T>(block.ground, block.options, strip).missing_in_row(0);
      std::copy_n(missing.begin(), strip.columns, &view(open_)(strip.top, strip.left));
    });
    find_walls(block.options.sinks);
  }

  Packet summarise() { return summarise_plain(has_walls() ? walls_as_ground() : gaps_as_ground()); }

  /// The walls, and the ground that they cut off.
  Flags closed_cells() {
    Flags closed(size_.cells());
    finish_plain(walls_as_ground(), plain_.levels[first_rounds()], view(closed));
    return closed;
  }

  /// The block with its walls raised in `ground`, which is a copy of its own.
  template <typename T>
  Block<T> with_walls_raised(const Block<T>& block, GridView<T> ground) {
    Block<T> raised = {ground, block.options, block.sides, {}};
    raised.options.missing = view(open_);
    raised.options.sinks = view(sinks_);
    const T height = wall_height(block.options);
    T* const cells = ground.data();
    for (std::size_t i = 0; i < walls_.size(); ++i) cells[i] = walls_[i] != 0 ? height : cells[i];
    return raised;
  }

  [[nodiscard]] const Flags& walls() const { return walls_; }

 private:
  [[nodiscard]] std::size_t first_rounds() const { return plain_.sides.are_outlets ? 1 : 0; }
  [[nodiscard]] bool has_walls() const { return plain_.levels.size() >= first_rounds(); }

  [[nodiscard]] GridView<std::uint8_t> view(Flags& flags) const {
    return flags.empty() ? GridView<std::uint8_t>()
                         : GridView(flags.data(), size_.rows, size_.columns);
  }

  Block<std::uint8_t> gaps_as_ground() {
    walls_.resize(open_.size());
    std::ranges::transform(open_, walls_.begin(), std::logical_not());
    return {view(walls_), plain_.options, plain_.sides, {}};
  }

  Block<std::uint8_t> walls_as_ground() {
    Block<std::uint8_t> block = {view(walls_), plain_.options, plain_.sides, {}};
    block.options.missing = view(open_);
    block.options.sinks = view(sinks_);
    return block;
  }

  /// Takes the walls out of the open cells, and the missing cells out of the sinks.
  void find_walls(GridView<const std::uint8_t> sinks) {
    if (!has_walls()) return;
    if (!sinks.empty()) {
      sinks_.resize(open_.size());
      copy_cells(sinks, view(sinks_));
      for (std::size_t i = 0; i < sinks_.size(); ++i) sinks_[i] = open_[i] != 0 ? 0 : sinks_[i];
    }
    if (first_rounds() > 0 && std::ranges::find(open_, 1) != open_.end()) {
      const Block<std::uint8_t> gaps = gaps_as_ground();
      finish_plain(gaps, plain_.levels[0], view(walls_));
      std::ranges::transform(walls_, open_, walls_.begin(), std::bit_and());
    } else {
      walls_ = open_;
    }
    std::ranges::transform(open_, walls_, open_.begin(), std::bit_xor());
  }

  Extent size_;
  Block<std::uint8_t> plain_;
  Flags open_;  // The missing cells that are not known to be walls.
  Flags walls_;
  Flags sinks_;
};

}  // namespace

std::size_t count_rounds(Holes holes, bool only_sinks) {
  return only_sinks ? 2 : holes == Holes::wall ? 3 : 1;
}

template <typename T>
Packet summarise_block(const Block<T>& block) {
  if (!may_have_walls(block.options)) return summarise_plain(block);
  ClosedParts parts(block);
  if (block.levels.size() + 1 < count_rounds(block.options.holes, block.options.only_sinks))
    return parts.summarise();
  Arena arena;
  return summarise_plain(parts.with_walls_raised(block, copy_of(block.ground, arena)));
}

template <typename T>
std::uint64_t finish_block(const Block<T>& block, GridView<T> result) {
  if (!may_have_walls(block.options)) {
    finish_plain(block, block.levels.back(), result);
    return 0;
  }
  ClosedParts parts(block);
  const Flags closed = parts.closed_cells();
  Arena arena;
  const GridView<T> filled = copy_of(block.ground, arena);
  finish_plain(parts.with_walls_raised(block, filled), block.levels.back(), filled);
  for (std::size_t row = 0; row < result.rows(); ++row) {
    const std::uint8_t* const stays = &closed[row * result.columns()];
    for (std::size_t i = 0; i < result.columns(); ++i)
      result(row, i) = stays[i] != 0 ? block.ground(row, i) : filled(row, i);
  }
  return std::ranges::count(closed, 1) - std::ranges::count(parts.walls(), 1);
}

#define INSTANTIATE(T)                              \
  template Packet summarise_block(const Block<T>&); \
  template std::uint64_t finish_block(const Block<T>&, GridView<T>);
SPILLPOINT_EACH_TERRAIN_HEIGHT(INSTANTIATE)

}  // namespace spillpoint::terrain
