// Measuring the layers of a terrain's pools, a tile at a time.
//
// A cell below the full fill belongs to the layer of the smallest pool over its catchment that
// spills above it. Finding that takes O(log n): a climb from chain to chain, and a look into the
// last chain's table. Heights and areas are rounded to integers before they are added, so no sum
// depends on the order of the cells, on the tiles or on the threads.
#pragma once

#include <bit>
#include <span>
#include <vector>

#include "pools/catchments.hpp"
#include "pools/pour.hpp"
#include "support/sums.hpp"

namespace spillpoint::terrain {

struct LabelledTile {
  /// Writes the heights of a row, and returns its labels.
  const Label* read_row(std::size_t row, double* heights) const {
    read_heights(ground, row, heights);
    return labels + row * place.columns;
  }

  Window place;  // In the terrain.
  Ground ground;
  const Label* labels;           // In row order.
  std::span<const Node> leaves;  // By label.
};

/// The area of each row's cells, as a whole number of `unit`. All cells together fit 63 bits.
struct Weights {
  static Weights of(const Units& units, Extent terrain);
  [[nodiscard]] std::uint64_t operator[](std::size_t row) const {
    return by_row.empty() ? 1 : by_row[row];
  }

  void fields(auto& visit) { visit(unit, by_row); }

  double unit = 1;
  std::vector<std::uint64_t> by_row;
};

/// Counts amounts from 0 to some largest one in steps of a power of two, of which 2^62 are enough.
class Gauge {
 public:
  explicit Gauge(double largest) {
    const auto exponent = std::bit_cast<std::uint64_t>(largest) >> 52 & 0x7FF;
    scale_ = std::bit_cast<double>(std::min<std::uint64_t>(2 * 1023 + 61 - exponent, 2045) << 52);
  }
  explicit Gauge(const PoolTree::Nest& layer) : Gauge(layer.spill - layer.floor) {}

  /// An amount that is not finite counts as nothing.
  [[nodiscard]] std::int64_t steps(double amount) const {
    return amount * scale_ < 0x1p62 ? static_cast<std::int64_t>(amount * scale_) : 0;
  }
  // Converting 128 bits is a slow call, and most amounts fit 63.
  [[nodiscard]] ExactSum many_steps(double amount) const {
    const double steps = amount * scale_;
    return steps < 0x1p63 ? static_cast<std::int64_t>(steps) : static_cast<ExactSum>(steps);
  }
  [[nodiscard]] double amount(ExactSum steps) const {
    return (steps >> 63 == 0 ? static_cast<double>(static_cast<std::int64_t>(steps))
                             : static_cast<double>(steps)) *
           step();
  }

 private:
  /// One over the scale. For a power of two, that only mirrors the exponent.
  [[nodiscard]] double step() const {
    return std::bit_cast<double>((std::uint64_t{2046} << 52) -
                                 std::bit_cast<std::uint64_t>(scale_));
  }

  double scale_;
};

/// A cell of a layer, with its height above the layer's floor in the steps of its gauge.
struct LayerCell {
  std::uint32_t slot;  // What it is to be added to.
  std::uint32_t row;
  std::int64_t height;
};

struct Sums {
  void add(const LayerCell& cell, const Weights& weights) {
    ++cells;
    area += weights[cell.row];
    moment += ExactSum{weights[cell.row]} * static_cast<std::uint64_t>(cell.height);
  }
  Sums& operator+=(const Sums& other) {
    *this = {cells + other.cells, area + other.area, moment + other.moment};
    return *this;
  }
  /// The water over these cells, up to a height that none of them exceeds.
  [[nodiscard]] ExactSum volume_to(std::int64_t height) const {
    return ExactSum{area} * static_cast<std::uint64_t>(height) - moment;
  }

  std::uint64_t cells = 0;
  std::uint64_t area = 0;
  ExactSum moment = 0;  // Area times height.
};

/// What some tiles add to the sums of a round.
struct Tally {
  struct Summed {
    std::uint32_t slot;
    Sums sums;
  };

  /// Adds another, with its `cells` summed by slot, so that a packet stays small.
  void absorb(Tally other, const Weights& weights);
  void add_to(std::span<Sums> slots, const Weights& weights) const;

  void fields(auto& visit) { visit(cells, summed, listed); }

  LongVector<LayerCell> cells;
  std::vector<Summed> summed;
  /// Cells that are needed one by one.
  std::vector<LayerCell> listed;
};

/// Finds a cell's layer.
class LayerIndex {
 public:
  LayerIndex() = default;
  LayerIndex(const PoolTree& tree, unsigned threads);

  /// A cell that the full fill covers.
  struct Found {
    double height;
    Node pool;
    std::uint32_t column;
  };
  /// Calls `visit(row, found)` with the cells of each of the tile's rows.
  void find(const PoolTree& tree, const LabelledTile& tile,
            const std::function<void(std::size_t, std::span<const Found>)>& visit) const;

  void fields(auto& visit) { visit(chains_, chain_of_, buckets_); }

 private:
  /// A leaf, and the pools that follow it for as long as each is its parent's larger child.
  struct Chain {
    [[nodiscard]] Node bucket(double height) const;

    double top;   // The spill level of its last pool.
    double brim;  // That of the outermost pool around it.
    float buckets_a_height;
    Node first;
    Node count;
    Node next;  // The chain of its last pool's parent.
  };

  LongVector<Chain> chains_;
  LongVector<Node> chain_of_;
  /// For each chain and each of its equal buckets of height: the first pool that spills in or above
  /// it.
  LongVector<Node> buckets_;
};

/// The row and the column count from 0.
struct BadRunoff : std::invalid_argument {
  BadRunoff(std::size_t at_row, std::size_t at_column)
      : invalid_argument("spillpoint: the rain at [" + std::to_string(at_row) + ", " +
                         std::to_string(at_column) + "] is negative, or 1e9 or more"),
        row(at_row),
        column(at_column) {}

  std::size_t row;
  std::size_t column;
};

/// Returns the largest runoff on a part of a terrain, or throws BadRunoff.
double largest_runoff(GridView<const double> runoff, const Window& place);

/// Sums each leaf's catchment: its area, and as the moment, its runoff in the steps of `gauge`.
Tally tally_catchments(const LabelledTile& tile, const Weights& weights, Gauge gauge);

Tally tally_layers(const LabelledTile& tile, const PoolTree& tree, const LayerIndex& index);

/// The ground under a full pool, with the pools inside it.
struct Bed {
  std::uint64_t cells;
  std::uint64_t area : 63;
  /// All cells of its own layer lie on the layer's floor.
  std::uint64_t is_level : 1;
};

/// Sets the tree's rooms from the sums of its layers.
LongVector<Bed> measure_rooms(PoolTree& tree, LongVector<Sums> layers, unsigned threads);

/// The cells under a pool's children, which lie below its own layer.
inline Sums under_children(const PoolTree& tree, std::span<const Bed> beds, Node pool) {
  if (tree.is_leaf(pool)) return {};
  const auto [one, other] = tree.children(pool);
  return {beds[one].cells + beds[other].cells, std::uint64_t{beds[one].area} + beds[other].area, 0};
}

}  // namespace spillpoint::terrain
