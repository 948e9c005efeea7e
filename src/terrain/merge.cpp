#include "terrain/merge.hpp"

#include <algorithm>
#include <cstdint>

#include "terrain/seams.hpp"

namespace spillpoint::terrain {
namespace {

/// The graph of all the parts' terminals, in which those on the outer rim come first.
template <typename Key>
class Merger {
  using Summary = TileSummary<Key>;
  using Side = typename Summary::Rim Summary::*;

 public:
  Merger(GridView<const Summary> parts, bool diagonals) : parts_(parts), diagonals_(diagonals) {
    for (std::size_t part = 0; part < parts.rows() * parts.columns(); ++part) {
      numbers_.push_back(scratch_.take<Terminal>(at(part).terminals));
      std::ranges::fill(numbers_.back(), unnumbered);
      numbers_.back()[outside] = outside;  // Only the outside is shared between parts.
      most_passes_ += at(part).tree.size() + at(part).top.size() + at(part).bottom.size() +
                      at(part).left.size() + at(part).right.size();
    }
  }

  Merged<Key> run(OpenSides open, Arena& arena) {
    Merged<Key> merged;
    Summary& whole = merged.summary;
    if (!open.top) whole.top = row_bank(0, &Summary::top, arena);
    if (!open.bottom) whole.bottom = row_bank(parts_.rows() - 1, &Summary::bottom, arena);
    if (!open.left) whole.left = column_bank(0, &Summary::left, arena);
    if (!open.right) whole.right = column_bank(parts_.columns() - 1, &Summary::right, arena);
    whole.terminals = count_;
    for (const auto numbers : numbers_)
      std::ranges::for_each(numbers, [&](Terminal& one) { number(one); });

    const auto passes = list_passes(open);
    const auto leads_out = [](auto pass) {
      return (pass.one == outside) != (pass.other == outside);
    };
    if (whole.terminals == 1 && count_ > 1 && std::ranges::none_of(passes, leads_out))
      throw NoOutlet();
    PassGraph<Key, Terminal> graph(Target::baseline, scratch_, count_, whole.terminals,
                                   passes.size());
    const auto spills = graph.contract(passes, count_, whole.terminals);
    whole.tree = graph.tree_of_fixed(whole.terminals, arena);
    for (const auto numbers : numbers_) {
      const auto part_spills = arena.take<Spill<Key, Terminal>>(numbers.size());
      std::ranges::transform(numbers, part_spills.begin(),
                             [&](Terminal node) { return spills[node]; });
      merged.spills.emplace_back(part_spills);
    }
    return merged;
  }

 private:
  static constexpr Terminal unnumbered = UINT32_MAX;

  [[nodiscard]] const Summary& at(std::size_t part) const {
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a grid with a part has a column.
    return parts_(part / parts_.columns(), part % parts_.columns());
  }

  Terminal number(Terminal& slot) {
    slot = std::min(slot, count_);
    count_ += slot == count_;
    return slot;
  }

  /// Each part's tree, and the passes across every seam and open side. A seam runs the whole way
  /// across, which takes care of the parts' corners.
  std::span<Pass<Key, Terminal>> list_passes(OpenSides open) {
    auto* const passes = scratch_.take<Pass<Key, Terminal>>(most_passes_).data();
    auto* end = passes;
    for (std::size_t part = 0; part < numbers_.size(); ++part) {
      for (const auto [height, one, other] : at(part).tree) {
        *end++ = {height, numbers_[part][one], numbers_[part][other]};
      }
    }
    for (std::size_t row = 1; row < parts_.rows(); ++row) {
      end = sew<Key>(row_bank(row - 1, &Summary::bottom, scratch_),
                     row_bank(row, &Summary::top, scratch_), diagonals_, end);
    }
    for (std::size_t column = 1; column < parts_.columns(); ++column) {
      end = sew<Key>(column_bank(column - 1, &Summary::right, scratch_),
                     column_bank(column, &Summary::left, scratch_), diagonals_, end);
    }
    const auto let_out = [&](Bank<Key> edge) {
      for (const auto cell : edge) *end++ = {cell.height, cell.node, outside};
    };
    if (!open.are_outlets) return {passes, end};
    if (open.top) let_out(row_bank(0, &Summary::top, scratch_));
    if (open.bottom) let_out(row_bank(parts_.rows() - 1, &Summary::bottom, scratch_));
    if (open.left) let_out(column_bank(0, &Summary::left, scratch_));
    if (open.right) let_out(column_bank(parts_.columns() - 1, &Summary::right, scratch_));
    return {passes, end};
  }

  Bank<Key> row_bank(std::size_t row, Side side, Arena& arena) {
    return bank(row * parts_.columns(), 1, parts_.columns(), side, arena);
  }

  Bank<Key> column_bank(std::size_t column, Side side, Arena& arena) {
    return bank(column, parts_.columns(), parts_.rows(), side, arena);
  }

  /// One side of `count` parts in a line. Terminals that have no number yet get one.
  Bank<Key> bank(std::size_t first, std::size_t step, std::size_t count, Side side, Arena& arena) {
    std::size_t length = 0;
    for (std::size_t i = 0; i < count; ++i) length += (at(first + i * step).*side).size();
    const Bank<Key> cells = arena.take<Spill<Key, Terminal>>(length);
    auto end = cells.begin();
    for (std::size_t part = first; end != cells.end(); part += step) {
      const std::span<Terminal> numbers = numbers_[part];
      for (const auto cell : at(part).*side) *end++ = {cell.height, number(numbers[cell.node])};
    }
    return cells;
  }

  GridView<const Summary> parts_;
  bool diagonals_;
  Arena scratch_;
  std::vector<std::span<Terminal>> numbers_;  // By part and terminal.
  Terminal count_ = outside + 1;
  std::size_t most_passes_ = 0;
};

}  // namespace

template <typename Key>
Merged<Key> merge(GridView<const TileSummary<Key>> parts, OpenSides open, bool diagonals,
                  Arena& arena) {
  return Merger<Key>(parts, diagonals).run(open, arena);
}

template Merged<std::int32_t> merge(GridView<const TileSummary<std::int32_t>>, OpenSides, bool,
                                    Arena&);
template Merged<std::int64_t> merge(GridView<const TileSummary<std::int64_t>>, OpenSides, bool,
                                    Arena&);

}  // namespace spillpoint::terrain
