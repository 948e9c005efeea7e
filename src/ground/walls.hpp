// Closed cells: walls, which are missing cells that let no water out, and the stranded ground that
// they cut off from every outlet. Both are found as connected parts of runs, in linear time. Both
// stand at the greatest height while a verb runs, so that it needs no other notion of a wall.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "ground/ground.hpp"
#include "ground/runs.hpp"

namespace spillpoint::terrain {

/// A set of cells, and which of its connected parts are known to let water out.
struct Regions {
  Runs runs;
  Parts parts;
  std::vector<bool> is_open;
};

struct ClosedCells {
  Runs walls;
  Runs stranded;

  [[nodiscard]] bool empty() const { return walls.empty() && stranded.empty(); }
  template <typename Visit>
  void each_run(Visit visit) const {
    for (const Runs* runs : {&walls, &stranded}) std::ranges::for_each(*runs, std::ref(visit));
  }
};

/// A block cannot tell by itself whether a part that reaches its rim is open elsewhere. This
/// callback marks those that are, or returns false if that is not known yet.
using AskNeighbours = std::function<bool(Regions& regions)>;

/// How often find_closed_cells asks: once for the walls, unless all missing cells are walls, and
/// once for the stranded ground.
inline std::size_t count_questions(const Options& options) {
  return options.only_sinks ? 1 : options.holes == Holes::wall ? 2 : 0;
}

/// Returns nothing if `ask` had no answer. A whole terrain needs no `ask`, and throws NoOutlet if
/// it has none.
std::optional<ClosedCells> find_closed_cells(const Ground& ground, Sides edges,
                                             const AskNeighbours& ask);

/// The greatest height that is not nodata.
Value wall_height(const Ground& ground);

/// Raises the closed cells for as long as it lives.
class Walls {
 public:
  /// `heights` holds the ground's cells or a copy of them. It is not used if no cell is closed.
  /// Keeps a reference to `closed`.
  Walls(const Ground& ground, Cells heights, const ClosedCells& closed);
  Walls(const Walls&) = delete;
  Walls& operator=(const Walls&) = delete;
  ~Walls();

  /// The ground with its walls raised, on which they are neither missing nor sinks.
  [[nodiscard]] const Ground& ground() const { return ground_; }

 private:
  Ground ground_;
  Cells heights_;
  const ClosedCells& closed_;
  std::vector<std::byte> saved_;
  Arena arena_;
};

}  // namespace spillpoint::terrain
