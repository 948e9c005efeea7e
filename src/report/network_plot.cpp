#include "report/network_plot.hpp"

#include <algorithm>
#include <limits>

#include "files/errors.hpp"

namespace spillpoint::report {
namespace {

using profile::Link;
using profile::nowhere;

/// More would hide each other.
constexpr std::size_t most_tributaries = 60;

double as_finite(double value) {
  return std::clamp(value, std::numeric_limits<double>::lowest(),
                    std::numeric_limits<double>::max());
}

/// A network parted into rivers. At a junction, a river goes on up the branch that reaches
/// furthest.
struct Rivers {
  Rivers(const table::TableNetwork& network, bool by_distance)
      : x(network.ground.size()), mouths(x.size()), above(x.size(), nowhere) {
    network.drainage.downstream_first([&](Link point, Link below) {
      mouths[point] = below == nowhere ? point : mouths[below];
      if (below != nowhere)
        x[point] = as_finite(x[below] + (by_distance ? to_double(network.lengths[point]) : 1));
    });
    furthest = x;
    network.drainage.upstream_first([&](Link point, Link below) {
      if (below == nowhere || (above[below] != nowhere && furthest[point] <= furthest[below]))
        return;
      above[below] = point;
      furthest[below] = furthest[point];
    });
    for (Link point = 0; point < x.size(); ++point) {
      const Link below = network.drainage.below[point];
      if (below == nowhere || above[below] != point) ends.push_back(point);
    }
    std::ranges::stable_sort(ends, {}, [&](Link end) { return x[end] - furthest[end]; });
  }

  std::vector<double> x;  // From the mouth.
  std::vector<double> furthest;
  std::vector<Link> mouths;
  std::vector<Link> above;
  /// The lower end of each river, longest first.
  std::vector<Link> ends;
};

}  // namespace

bool is_drawn_by_distance(const table::TableNetwork& network, bool has_distances) {
  return has_distances &&
         std::ranges::any_of(network.lengths, [](Number length) { return Number() < length; });
}

std::vector<Panel> draw_networks(const table::Solver& solver, bool has_distances,
                                 const std::vector<bool>& hidden) {
  const table::TableNetwork& network = *solver.network();
  const Rivers rivers(network, is_drawn_by_distance(network, has_distances));
  const auto sketch_from = [&](Link end) {
    Sketch sketch;
    const auto add = [&](Link point) {
      sketch.add(
          {rivers.x[point], as_finite(to_double(network.ground[point])),
           as_finite(to_double(hidden[point] ? network.ground[point] : network.results[point]))});
    };
    if (network.drainage.below[end] != nowhere) add(network.drainage.below[end]);
    for (Link point = end; point != nowhere; point = rivers.above[point]) add(point);
    return sketch;
  };
  std::vector<Panel> panels;
  for (const Link mouth : rivers.ends) {
    if (rivers.mouths[mouth] != mouth || panels.size() == most_panels) continue;
    Panel panel = {"Down to " + in_quotes(solver.groups().labels(solver.group_of(mouth))[0]),
                   sketch_from(mouth)};
    std::size_t count = 0;
    for (const Link end : rivers.ends) {
      if (end != mouth && rivers.mouths[end] == mouth && ++count <= most_tributaries)
        panel.tributaries.push_back(sketch_from(end));
    }
    if (count > most_tributaries)
      panel.title +=
          fmt::format(", with the longest {} of {} tributaries", most_tributaries, count);
    panels.push_back(std::move(panel));
  }
  return panels;
}

}  // namespace spillpoint::report
