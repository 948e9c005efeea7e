#include "terrain/join.hpp"

#include <algorithm>
#include <cstdint>
#include <stdexcept>

namespace spillpoint::terrain {
namespace {

using Node = std::uint32_t;

/// Builds the graph of all terminals: each tile's tree, and the passes across the seams.
template <typename Key>
class Joiner {
 public:
  using Graph = PassGraph<Key, Node>;
  using Summary = TileSummary<Key>;

  Joiner(std::span<const Summary> summaries, std::size_t across) : summaries_(summaries) {
    std::size_t most_passes = 0;
    for (const Summary& summary : summaries) {
      offsets_.push_back(nodes_ - 1);
      nodes_ += summary.terminals - 1;
      most_passes += summary.tree.size() + 4 * (summary.top.size() + summary.left.size());
    }
    if (nodes_ >= UINT32_MAX) throw std::length_error("spillpoint: too many tiles to join at once");
    passes_ = arena_.take<typename Graph::Pass>(most_passes).data();

    const std::size_t down = summaries.size() / across;
    for (std::size_t tile = 0; tile < summaries.size(); ++tile) add_tree(tile);
    add_seams(down, across, across, 1, &Summary::top, &Summary::bottom);
    add_seams(across, 1, down, across, &Summary::left, &Summary::right);
  }

  std::vector<std::vector<Key>> levels() {
    Graph graph(arena_, nodes_, pass_count_);
    const auto spills = graph.contract({passes_, pass_count_}, nodes_, outside + 1);
    std::vector<std::vector<Key>> levels(summaries_.size());
    for (std::size_t tile = 0; tile < levels.size(); ++tile) {
      levels[tile].resize(summaries_[tile].terminals);
      for (std::size_t terminal = 0; terminal < levels[tile].size(); ++terminal) {
        levels[tile][terminal] = spills[node(tile, terminal)].height;
      }
    }
    return levels;
  }

 private:
  using Cell = Spill<Key, Node>;
  using Side = typename Summary::Rim Summary::*;

  /// Only the outside is shared between tiles.
  [[nodiscard]] Node node(std::size_t tile, Basin terminal) const {
    return terminal == outside ? outside : offsets_[tile] + terminal;
  }

  void add_tree(std::size_t tile) {
    using Local = PassCodec<Key, Basin>;
    for (const auto pass : summaries_[tile].tree) {
      passes_[pass_count_++] = Graph::Codec::pack(Local::height(pass), node(tile, Local::one(pass)),
                                                  node(tile, Local::other(pass)));
    }
  }

  /// Sews `bands` rows (or columns) of `length` tiles to each other, and the two ends to the outside.
  /// A seam runs the whole way across the terrain, which takes care of the tiles' corners.
  void add_seams(std::size_t bands, std::size_t band_step, std::size_t length,
                 std::size_t tile_step, Side near, Side far) {
    const auto line = [&](std::size_t band, Side side) {
      std::vector<Cell> cells;
      for (std::size_t i = 0, tile = band * band_step; i < length; ++i, tile += tile_step) {
        for (const auto& cell : summaries_[tile].*side) {
          cells.push_back({cell.height, node(tile, cell.node)});
        }
      }
      return cells;
    };
    const std::vector<Cell> first = line(0, near);
    const std::vector<Cell> beyond(first.size(), {bottom_key<Key>, outside});
    sew(beyond, first);
    for (std::size_t band = 1; band < bands; ++band) sew(line(band - 1, far), line(band, near));
    sew(line(bands - 1, far), beyond);
  }

  void sew(const std::vector<Cell>& one, const std::vector<Cell>& other) {
    for (std::size_t i = 0; i < one.size(); ++i) {
      add_pass(one[i], other[i]);
      if (i > 0) {
        add_diagonal(one[i - 1], other[i], std::min(one[i].height, other[i - 1].height));
        add_diagonal(one[i], other[i - 1], std::min(one[i - 1].height, other[i].height));
      }
    }
  }

  /// A diagonal matters only where going round by a side is higher.
  void add_diagonal(Cell one, Cell other, Key way_round) {
    if (std::max(one.height, other.height) < way_round) add_pass(one, other);
  }

  /// Of a run of passes between the same two terminals, only the lowest is kept.
  void add_pass(Cell one, Cell other) {
    if (one.node == other.node) return;
    const auto pass = Graph::Codec::pack(std::max(one.height, other.height), one.node, other.node);
    if (pass_count_ > 0 && Graph::Codec::one(passes_[pass_count_ - 1]) == one.node &&
        Graph::Codec::other(passes_[pass_count_ - 1]) == other.node) {
      passes_[pass_count_ - 1] = std::min(passes_[pass_count_ - 1], pass);
    } else {
      passes_[pass_count_++] = pass;
    }
  }

  std::span<const Summary> summaries_;
  std::vector<Node> offsets_;
  std::size_t nodes_ = 1;
  Arena arena_;
  typename Graph::Pass* passes_;
  std::size_t pass_count_ = 0;
};

}  // namespace

template <typename Key>
std::vector<std::vector<Key>> join(std::span<const TileSummary<Key>> summaries,
                                   std::size_t across) {
  return Joiner<Key>(summaries, across).levels();
}

template std::vector<std::vector<std::int32_t>> join(std::span<const TileSummary<std::int32_t>>,
                                                     std::size_t);
template std::vector<std::vector<std::int64_t>> join(std::span<const TileSummary<std::int64_t>>,
                                                     std::size_t);

}  // namespace spillpoint::terrain
