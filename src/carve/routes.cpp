// A route is cut until it comes to lower ground, to its end, or to a cell that an earlier way took.
// A planned way may end on one that lost to its spillway, or that ended sooner than planned. It
// then goes on along the rest of that route, and pays for it.
#include "carve/routes.hpp"

#include <cmath>
#include <utility>

#include "carve/sector_grid.hpp"
#include "support/packing.hpp"
#include "support/steps.hpp"

namespace spillpoint::terrain {
namespace {

template <typename Height>
class RouteChooser {
 public:
  RouteChooser(std::vector<SectorRoutes<Height>> routes, const SectorGrid& grid,
               std::uint64_t budget, Plan<Height>& plan)
      : routes_(std::move(routes)), grid_(grid), budget_(budget), plan_(plan) {}

  void choose(std::size_t number) {
    const auto& way = plan_.ways[number];
    const Route planned = {&SectorRoutes<Height>::planned, way.first, way.level};
    const Route spillway = {&SectorRoutes<Height>::spillways, way.pit, way.level};
    if (budget_ == 0) return cut(spillway, number);
    const Price of_plan = price(planned, HUGE_VAL);
    const Price of_spillway = price(spillway, of_plan.cost);
    const bool spills = of_spillway.cost < of_plan.cost;
    budget_ -= std::min(budget_, spills ? of_plan.cells : of_spillway.cells);
    cut(spills ? spillway : planned, number);
  }

 private:
  using Onward = typename Routes<Height>::Onward;

  struct Route {
    Routes<Height> SectorRoutes<Height>::*kind;
    SectorSpot first;
    Height level;
  };
  struct Price {
    double cost = 0;
    std::uint64_t cells = 0;
  };

  /// Calls `visit(sector, routes, place)` for each cell of a route, for as long as it returns true.
  template <typename Visit>
  void follow(const Route& route, Visit visit) {
    for (SectorSpot at = route.first;;) {
      Routes<Height>& own = routes_[at.sector].*route.kind;
      std::size_t place =
          std::ranges::lower_bound(own.joints, at.spot.cell(), {}, &Routes<Height>::Joint::cell)
              ->place;
      for (;; ++place) {
        const Onward onward = own.onward[place];
        if (own.heights[place] < route.level || !visit(at.sector, own, place)) return;
        if (onward == Onward::nowhere) return;
        if (onward == Onward::joint) break;
      }
      at = grid_.beyond(grid_[at.sector], own.steps[place]).value();
    }
  }

  /// Adds up what cutting a route would remove, but stops once the cost is `enough`.
  Price price(const Route& route, double enough) {
    Price sum;
    follow(route, [&](std::size_t, const Routes<Height>& own, std::size_t place) {
      if (own.heights[place] > route.level) sum.cost += rise(route.level, own.heights[place]);
      ++sum.cells;
      return sum.cost < enough;
    });
    return sum;
  }

  void cut(const Route& route, std::size_t number) {
    std::size_t last_sector = SIZE_MAX;
    std::uint64_t part = 0;
    unsigned direction = 0;
    follow(route, [&](std::size_t sector, Routes<Height>& own, std::size_t place) {
      if (own.heights[place] > route.level) {
        Orders<Height>& orders = plan_.orders[sector];
        if (std::exchange(last_sector, sector) != sector) {
          part = std::min(part + 1, Moment::last_part);
          orders.trenches.push_back({route.level, 0, {Moment::Stage::second_pass, number, part}});
        }
        orders.steps.emplace_back(own.steps[place].spot(), direction);
        orders.trenches.back().steps_end = orders.steps.size();
      }
      direction = own.steps[place].direction();
      own.heights[place] = route.level;
      own.onward[place] = Onward::nowhere;
      return true;
    });
  }

  std::vector<SectorRoutes<Height>> routes_;
  const SectorGrid& grid_;
  std::uint64_t budget_;
  Plan<Height>& plan_;
};

}  // namespace

template <typename Height>
void choose_routes(std::vector<SectorRoutes<Height>> routes, Extent terrain, bool wraps,
                   unsigned effort, Plan<Height>& plan) {
  for (Orders<Height>& orders : plan.orders) orders.routes = {};
  const SectorGrid grid(terrain, wraps);
  RouteChooser<Height> chooser(std::move(routes), grid, effort * terrain.cells(), plan);
  for (std::size_t number = 0; number < plan.ways.size(); ++number) {
    allow_interruption();
    chooser.choose(number);
  }
  release(plan.ways);
}

#define INSTANTIATE(Height)                                                              \
  template void choose_routes(std::vector<SectorRoutes<Height>>, Extent, bool, unsigned, \
                              Plan<Height>&);
SPILLPOINT_EACH_PLAN_HEIGHT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace spillpoint::terrain
