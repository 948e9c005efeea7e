// From the level fill to the sloping one. That is the only surface on which every cell but an
// outlet is at its floor, which is the level fill, or one step above a neighbour. So cells may be
// let down toward it in any order, and the result is always that of Priority-Flood with a least
// step: Barnes, Lehman and Mulla 2014.
//
// Small squares are let down lowest first, as Chacon and Vladimirsky 2012 do for distances. Cells
// start at a guess a little above their floor, which lets the tiles work apart. If all have left
// their guesses at the end, the result is exact. Otherwise they start again from infinity.
#include <algorithm>
#include <atomic>
#include <bit>
#include <limits>
#include <vector>

#include "fill/fill.hpp"
#include "slope/sheet.hpp"
#include "slope/slope.hpp"
#include "support/steps.hpp"
#include "support/threads.hpp"

namespace spillpoint::terrain {
namespace {

/// A key for each square of a region, in a tree whose nodes hold the lower of their two children.
template <typename Lane>
class SquareQueue {
 public:
  /// A square with the key `absent` is not in the queue.
  SquareQueue(std::size_t squares, Lane absent)
      : leaves_(std::bit_ceil(squares)), absent_(absent), tree_(2 * leaves_, absent) {}

  [[nodiscard]] bool empty() const { return tree_[1] == absent_; }

  void lower(std::size_t square, Lane key) {
    for (std::size_t node = leaves_ + square; node > 0 && key < tree_[node]; node /= 2)
      tree_[node] = key;
  }

  std::size_t pop() {
    Lane* const tree = tree_.data();
    std::size_t leaf = 1;
    while (leaf < leaves_) leaf = 2 * leaf + (tree[2 * leaf + 1] < tree[2 * leaf]);
    Lane lowest = absent_;
    for (std::size_t node = leaf; node > 1; node /= 2) {
      tree[node] = lowest;
      lowest = std::min(lowest, tree[node ^ 1]);
    }
    tree[1] = lowest;
    return leaf - leaves_;
  }

 private:
  std::size_t leaves_;
  Lane absent_;
  std::vector<Lane> tree_;
};

template <typename T>
RowDrops<T> drops_by_kind(const StepLengths::Row& by_direction) {
  using Limits = std::numeric_limits<T>;
  RowDrops<T> drops = {
      {by_direction[0], by_direction[3], by_direction[2], by_direction[5], by_direction[4]}, {}};
  std::ranges::transform(drops.exact, drops.rounded_up.begin(), [](double drop) {
    const auto nearest = static_cast<T>(std::clamp<double>(drop, Limits::min(), Limits::max()));
    return nearest < drop ? std::nextafter(nearest, Limits::infinity()) : nearest;
  });
  return drops;
}

template <typename T, typename Lane>
class Raising {
 public:
  explicit Raising(const Workspace& work)
      : surface_(work.surface<T>()),
        size_{surface_.grid.rows(), surface_.grid.columns()},
        threads_(work.options().threads),
        sheet_(make_sheet(work)),
        kernels_(SheetKernels<T, Lane>::of(work.options().target, sheet_)),
        square_(kernels_.square),
        squares_(size_, square_),
        across_(squares_.across()),
        woken_by_(squares_.size()),
        highest_(squares_.size()) {}

  /// `ground` has the surface's cells. Returns false if the slope needs an infinite height.
  bool run(const Ground& ground) {
    const Guess guess = {first_guess_steps(size_), largest_drop_};
    fill_level(ground, all_sides, {}, {}, [&](const Window& tile, ConstCells filled) {
      kernels_.lay_floor(sheet_, surface_, tile, filled.as<const T>());
      start(tile, guess);
    });
    const T lowest = sheet_.height_of(std::ranges::min(woken_by_));
    if (lowest == -infinity && has_bottomless_cell()) return false;
    list_awkward_heights(lowest);
    settle_in_regions({2 * tile_rows, 2 * tile_columns});
    if (raise(guess)) return true;

    // Such a long way winds from tile to tile, so it is best followed with a single queue.
    each_band([&](const Window& band) { start(band, {}); });
    settle_in_regions({round_up(size_.rows, longest_side), round_up(size_.columns, longest_side)});
    return raise({}) || do_infinite_cells_fall();
  }

 private:
  using Limits = std::numeric_limits<T>;
  static constexpr T infinity = Limits::infinity();

  Sheet<T, Lane> make_sheet(const Workspace& work) {
    Sheet<T, Lane> sheet = {};
    // Rows that are an odd number of cache lines apart do not evict each other.
    sheet.stride = round_up(size_.columns + longest_side, 32) + 64 / sizeof(Lane);
    const std::size_t rows = round_up(size_.rows, longest_side);
    for (Lane** cells : {&sheet.floor, &sheet.level}) {
      const std::span<Lane> all = arena_.take<Lane>((rows + 2) * sheet.stride);
      *cells = &all[sheet.stride + longest_side];
      std::fill(all.data(), *cells, sheet.top());
      std::fill(*cells + size_.rows * sheet.stride, all.data() + all.size(), sheet.top());
    }
    sheet.has_diagonals = surface_.directions == 8;
    sheet.has_square_cells = true;
    sheet.nodata = work.nodata<T>();
    const StepLengths drops = work.step_lengths(work.options().min_slope);
    for (std::size_t row = 0; row < rows; ++row) {
      const Cell first = std::min(row, size_.rows - 1) * surface_.grid.stride();
      const auto exact = sheet.drops.emplace_back(drops_by_kind<T>(drops.from(first))).exact;
      sheet.has_square_cells &=
          exact == sheet.drops[0].exact && exact[0] == exact[1] && exact[1] == exact[2];
      largest_drop_ = std::max(largest_drop_, std::ranges::max(exact));
    }
    return sheet;
  }

  /// Ranges that lie below all the ground are left out, since each costs a test at every step.
  void list_awkward_heights(T lowest) {
    const auto add = [&](Value middle, Value reach) {
      const auto lane_of = [&](Value height) {
        return sheet_.lane_of(
            static_cast<T>(std::clamp<Value>(height, -Limits::max(), Limits::max())));
      };
      if (std::isfinite(middle) && middle + reach >= lowest)
        sheet_.awkward.push_back({lane_of(middle - reach), lane_of(middle + reach)});
    };
    // Below this, the gaps between floats are themselves subnormal.
    const Value tiny = 8 * Value{Limits::min()} / Limits::epsilon();
    const Value step = sheet_.is_strict ? 0 : 4 * Value{largest_drop_} + tiny;
    add(0, step + Limits::min());
    for (const T value : sheet_.nodata) {
      if (value != 0) add(value, step + 2 * Value{nodata_margin(value)});
    }
  }

  /// Whole rows are quicker to stream from memory than tiles.
  void each_band(const std::function<void(const Window& band)>& work) const {
    const Tiling bands(size_, {4 * longest_side, size_.columns});
    run_jobs(worker_count(threads_, bands.size()), bands.size(),
             [&](unsigned, std::size_t index) { work(bands[index]); });
  }

  [[nodiscard]] Window squares_in(const Window& cells) const {
    const Tiling own(cells.extent(), square_);
    return {cells.top / square_.rows, cells.left / square_.columns, own.down(), own.across()};
  }

  void start(const Window& tile, Guess guess) {
    for (std::size_t row = tile.top; row < tile.top + tile.rows; ++row) {
      if (tile.left + tile.columns < size_.columns) break;
      // The padding runs on to the start of the next row.
      for (Lane* const cells : {sheet_.floor, sheet_.level})
        std::fill(cells + row * sheet_.stride + size_.columns, cells + (row + 1) * sheet_.stride,
                  sheet_.top());
    }
    kernels_.start(sheet_, surface_, tile, guess);
    const Window squares = squares_in(tile);
    for (std::size_t row = squares.top; row < squares.top + squares.rows; ++row) {
      for (std::size_t column = squares.left; column < squares.left + squares.columns; ++column) {
        woken_by_[row * across_ + column] =
            kernels_.lowest_floor(sheet_, row * square_.rows, column * square_.columns);
        highest_[row * across_ + column] = sheet_.top();
      }
    }
  }

  /// The regions take turns in four sets, like the fields of a chessboard with four colours. No two
  /// of a set touch, so they can work at once on the same sheet.
  void settle_in_regions(Extent region_size) {
    const Tiling regions(size_, region_size);
    std::vector<std::atomic<bool>> is_due(regions.size());
    std::ranges::fill(is_due, true);
    const auto wake = [&](std::size_t row, std::size_t column, Lane height) {
      Lane& woken_by = woken_by_[row * across_ + column];
      woken_by = std::min(woken_by, height);
      is_due[row * square_.rows / region_size.rows * regions.across() +
             column * square_.columns / region_size.columns] = true;
    };
    std::vector<std::size_t> turn;
    for (unsigned set = 0, idle_sets = 0; idle_sets < 4; ++set) {
      turn.clear();
      for (std::size_t row = set / 2 % 2; row < regions.down(); row += 2) {
        for (std::size_t column = set % 2; column < regions.across(); column += 2) {
          const std::size_t index = row * regions.across() + column;
          if (is_due[index].exchange(false)) turn.push_back(index);
        }
      }
      run_jobs(worker_count(threads_, turn.size()), turn.size(),
               [&](unsigned, std::size_t i) { settle_region(squares_in(regions[turn[i]]), wake); });
      idle_sets = turn.empty() ? idle_sets + 1 : 0;
      if (idle_sets == 4 && surface_.wraps && join_seam(wake)) idle_sets = 0;
    }
  }

  /// `wake` is told of the squares outside the region that have a lower neighbour than before.
  template <typename Wake>
  void settle_region(const Window& region, Wake wake) {
    // With a power of two to a row, a square's number gives its place without a division.
    const int shift = std::countr_zero(std::bit_ceil(region.columns));
    const std::size_t down = squares_.down();
    SquareQueue<Lane> queue(region.rows << shift, sheet_.top());
    for (std::size_t row = 0; row < region.rows; ++row) {
      Lane* const woken_by = &woken_by_[(region.top + row) * across_ + region.left];
      for (std::size_t column = 0; column < region.columns; ++column)
        queue.lower((row << shift) + column, std::exchange(woken_by[column], sheet_.top()));
    }
    for (Heartbeat heartbeat; !queue.empty(); heartbeat.step()) {
      const std::size_t number = queue.pop();
      const std::size_t row = region.top + (number >> shift);
      const std::size_t column = region.left + number - (number >> shift << shift);
      Settled<Lane> settled;
      kernels_.settle(sheet_, row * square_.rows, column * square_.columns, settled);
      highest_[row * across_ + column] = settled.highest;
      for (unsigned direction = 0; direction < surface_.directions; ++direction) {
        const std::size_t next_row = row + rows_down[direction];
        const std::size_t next_column = column + columns_right[direction];
        const Lane height = settled.toward[direction];
        if (next_row >= down || next_column >= across_ ||
            !(height < highest_[next_row * across_ + next_column]))
          continue;
        if (next_row - region.top < region.rows && next_column - region.left < region.columns) {
          queue.lower(((next_row - region.top) << shift) + next_column - region.left, height);
        } else {
          wake(next_row, next_column, height);
        }
      }
    }
  }

  /// Copies the first and last columns to the padding beyond each other. Returns whether that
  /// changed anything.
  template <typename Wake>
  bool join_seam(Wake wake) {
    const auto last = static_cast<std::ptrdiff_t>(size_.columns - 1);
    bool has_changed = false;
    for (std::size_t row = 0; row < size_.rows; ++row) {
      Lane* const level = sheet_.level + row * sheet_.stride;
      for (const auto [from, to] : {std::array<std::ptrdiff_t, 2>{last, -1}, {0, last + 1}}) {
        if (!(level[from] < level[to])) continue;
        (sheet_.floor + row * sheet_.stride)[to] = level[to] = level[from];
        for (const std::size_t near : {row - (row > 0), row + (row + 1 < size_.rows)})
          wake(near / square_.rows, to < 0 ? 0 : across_ - 1, level[to]);
        has_changed = true;
      }
    }
    return has_changed;
  }

  bool raise(Guess guess) {
    std::atomic<bool> is_exact = true;
    each_band([&](const Window& band) {
      if (!kernels_.raise(sheet_, surface_, band, guess)) is_exact = false;
    });
    return is_exact;
  }

  [[nodiscard]] T floor_of(Cell cell) const {
    const std::size_t stride = surface_.grid.stride();
    return sheet_.height_of(sheet_.floor[cell / stride * sheet_.stride + cell % stride]);
  }

  /// No step leads up from minus infinity.
  [[nodiscard]] bool has_bottomless_cell() const {
    bool is_found = false;
    surface_.each_cell([&](Cell cell) {
      is_found |= !surface_.has(cell, mark::outlet) && floor_of(cell) == -infinity;
    });
    return is_found;
  }

  /// Ground that was infinite from the start may stay so, if it has a way down.
  [[nodiscard]] bool do_infinite_cells_fall() const {
    bool all_fall = true;
    surface_.each_cell([&](Cell cell) {
      if (surface_.has(cell, mark::outlet) || surface_.z[cell] < infinity) return;
      bool has_fall = false;
      surface_.each_neighbour(
          cell, [&](Cell next, unsigned) { has_fall |= surface_.z[next] < infinity; });
      all_fall &= has_fall && floor_of(cell) == infinity;
    });
    return all_fall;
  }

  Surface<T> surface_;
  Extent size_;
  unsigned threads_;
  Arena arena_;
  double largest_drop_ = 0;
  Sheet<T, Lane> sheet_;
  SheetKernels<T, Lane> kernels_;
  Extent square_;
  Tiling squares_;
  std::size_t across_;
  // By square: the lowest changed cell beside it since its last turn, and Settled::highest.
  std::vector<Lane> woken_by_;
  std::vector<Lane> highest_;
};

}  // namespace

bool try_fill_sloping(const Workspace& work) {
  return with_float_type(work.ground().cells.type, [&]<typename T>(T) {
    return work.options().min_slope > 0 ? Raising<T, T>(work).run(work.ground())
                                        : Raising<T, KeyOf<T>>(work).run(work.ground());
  });
}

void fill_sloping(const Workspace& work) {
  if (!try_fill_sloping(work)) throw SlopeOutOfRange();
}

}  // namespace spillpoint::terrain
