#include "terrain/join.hpp"

#include <algorithm>
#include <cstdint>
#include <stdexcept>

#include "support/parallel.hpp"

namespace spillpoint::terrain {
namespace {

using Node = std::uint32_t;

/// The cells along one side of a seam, each with its height and terminal.
template <typename Key>
using Bank = std::vector<Spill<Key, Node>>;

/// The passes between two facing banks.
template <typename Key>
std::vector<Pass<Key, Node>> sew(const Bank<Key>& one, const Bank<Key>& other) {
  std::vector<Pass<Key, Node>> passes(2 * one.size() + 1);
  std::size_t count = 0;
  // Of a run of passes between the same two terminals, only the lowest is kept.
  Pass<Key, Node> run = {bottom_key<Key>, outside, outside};
  for (std::size_t i = 0; i < one.size(); ++i) {
    const Key height = std::max(one[i].height, other[i].height);
    const bool run_ends = (one[i].node != run.one) | (other[i].node != run.other);
    passes[count] = run;
    count += run_ends & (run.one != run.other);
    run = {std::min(height, run_ends ? height : run.height), one[i].node, other[i].node};
  }
  passes[count] = run;
  count += run.one != run.other;

  // A diagonal matters only where both other cells of its square are higher than its ends.
  for (std::size_t i = 1; i < one.size(); ++i) {
    const auto add_if_lower = [&](std::size_t here, std::size_t there) {
      const Key height = std::max(one[here].height, other[there].height);
      if (height < std::min(one[there].height, other[here].height) &&
          one[here].node != other[there].node) {
        passes[count++] = {height, one[here].node, other[there].node};
      }
    };
    add_if_lower(i - 1, i);
    add_if_lower(i, i - 1);
  }
  return {passes.begin(), passes.begin() + count};
}

/// Numbers the terminals of all tiles, and lists the passes between them.
template <typename Key>
class Terminals {
  using Summary = TileSummary<Key>;

 public:
  Terminals(std::span<const Summary> summaries, std::size_t across)
      : summaries_(summaries), across_(across), down_(summaries.size() / across) {
    for (const Summary& summary : summaries) {
      offsets_.push_back(count_ - 1);
      count_ += summary.terminals - 1;
    }
    if (count_ >= UINT32_MAX) throw std::length_error("spillpoint: too many tiles to join at once");
  }

  [[nodiscard]] std::size_t count() const { return count_; }

  /// Only the outside is shared between tiles.
  [[nodiscard]] Node node(std::size_t tile, Basin terminal) const {
    return terminal == outside ? outside : offsets_[tile] + terminal;
  }

  /// Each tile's tree, and the passes across every seam.
  [[nodiscard]] std::span<Pass<Key, Node>> passes(unsigned workers, Arena& arena) const {
    std::vector<std::vector<Pass<Key, Node>>> seams(down_ + 1 + across_ + 1);
    run_jobs(workers, seams.size(),
             [&](unsigned, std::size_t index) { seams[index] = seam(index); });

    std::size_t size = 0;
    for (const auto& passes : seams) size += passes.size();
    for (const Summary& summary : summaries_) size += summary.tree.size();
    const auto all = arena.take<Pass<Key, Node>>(size);
    auto end = all.begin();
    for (const auto& passes : seams) end = std::copy(passes.begin(), passes.end(), end);
    for (std::size_t tile = 0; tile < summaries_.size(); ++tile) {
      for (const auto [height, one, other] : summaries_[tile].tree) {
        *end++ = {height, node(tile, one), node(tile, other)};
      }
    }
    return all;
  }

 private:
  /// The seams between rows of tiles come first. A seam runs the whole way across the terrain,
  /// which takes care of the tiles' corners; the first and last of each kind face the outside.
  [[nodiscard]] std::vector<Pass<Key, Node>> seam(std::size_t index) const {
    Bank<Key> before;
    Bank<Key> after;
    if (index <= down_) {
      if (index > 0) before = bank(&Summary::bottom, (index - 1) * across_, 1, across_);
      if (index < down_) after = bank(&Summary::top, index * across_, 1, across_);
    } else {
      index -= down_ + 1;
      if (index > 0) before = bank(&Summary::right, index - 1, across_, down_);
      if (index < across_) after = bank(&Summary::left, index, across_, down_);
    }
    if (before.empty()) before.assign(after.size(), {bottom_key<Key>, outside});
    if (after.empty()) after.assign(before.size(), {bottom_key<Key>, outside});
    return sew<Key>(before, after);
  }

  [[nodiscard]] Bank<Key> bank(typename Summary::Rim Summary::*side, std::size_t tile,
                               std::size_t step, std::size_t tiles) const {
    Bank<Key> cells;
    for (; tiles > 0; --tiles, tile += step) {
      const auto rim = summaries_[tile].*side;
      cells.resize(cells.size() + rim.size());
      std::ranges::transform(rim, cells.end() - rim.size(), [&](auto cell) {
        return Spill<Key, Node>{cell.height, node(tile, cell.node)};
      });
    }
    return cells;
  }

  std::span<const Summary> summaries_;
  std::size_t across_;
  std::size_t down_;
  std::vector<Node> offsets_;
  std::size_t count_ = 1;
};

}  // namespace

template <typename Key>
std::vector<std::span<const Key>> join(std::span<const TileSummary<Key>> summaries,
                                       std::size_t across, unsigned workers, Arena& arena) {
  const Terminals<Key> terminals(summaries, across);
  const auto passes = terminals.passes(workers, arena);
  PassGraph<Key, Node> graph(Target::baseline, arena, terminals.count(), outside + 1, 0);
  const auto spills = graph.contract(passes, terminals.count(), outside + 1);

  std::vector<std::span<const Key>> levels;
  for (std::size_t tile = 0; tile < summaries.size(); ++tile) {
    const std::span<Key> tile_levels = arena.take<Key>(summaries[tile].terminals);
    for (std::size_t terminal = 0; terminal < tile_levels.size(); ++terminal) {
      tile_levels[terminal] = spills[terminals.node(tile, terminal)].height;
    }
    levels.emplace_back(tile_levels);
  }
  return levels;
}

#define INSTANTIATE(Key)                                                                          \
  template std::vector<std::span<const Key>> join(std::span<const TileSummary<Key>>, std::size_t, \
                                                  unsigned, Arena&);
INSTANTIATE(std::int32_t)
INSTANTIATE(std::int64_t)

}  // namespace spillpoint::terrain
