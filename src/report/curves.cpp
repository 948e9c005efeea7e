#include "report/curves.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "report/svg.hpp"
#include "table/text.hpp"

namespace spillpoint::report {
namespace {

Figure draw_curves(std::span<const CurvePoint> points, const Summary& summary) {
  const auto label = [](const std::string& name, const std::string& unit) {
    return unit.empty() ? name : fmt::format("{} ({})", name, unit);
  };
  const std::size_t pools = points.empty() ? 0 : points.back().id;
  Figure figure = {
      .title = "Stage–storage curves",
      .x_label = label("volume", summary.volume_unit),
      .y_label = label("level", summary.height_unit),
      .stepped = false,
      // Where the values are depths, the level falls as a pool fills.
      .downward =
          points.size() > 1 &&
                  points[1].level<points[0].level, .is_graph = true, .panels_in_a_row = pools> 3
              ? 2U
              : 1U};
  figure.panels.resize(std::clamp<std::size_t>(pools, 1, most_panels));
  if (pools > most_panels)
    figure.note = fmt::format("The first {} of {} pools", most_panels, pools);
  for (std::size_t i = 0; i < points.size() && points[i].id <= most_panels; ++i) {
    const auto [id, level, area, volume] = points[i];
    Panel& panel = figure.panels[id - 1];
    const double height = figure.downward ? -level : level;
    if (std::isfinite(level) && std::isfinite(volume)) panel.sketch.add({volume, height, height});
    if (i + 1 < points.size() && points[i + 1].id == id) continue;
    panel.title = fmt::format("Pool {} holds {} at {}", id,
                              readable(format_rounded(volume), summary.volume_unit),
                              readable(format_rounded(level), summary.height_unit));
  }
  return figure;
}

}  // namespace

void write_curves(std::span<const CurvePoint> points, const Summary& summary,
                  const std::string& path, files::Output& file) {
  if (table::extension_of(path) == ".svg") return file.write(to_svg(draw_curves(points, summary)));
  std::string text = "id,level,area,volume\n";
  for (const auto [id, level, area, volume] : points) {
    fmt::format_to(std::back_inserter(text), "{},{:.15g},{:.13g},{:.13g}\n", id, level, area,
                   volume);
    if (text.size() >= 1 << 16) file.write(std::exchange(text, {}));
  }
  file.write(text);
}

}  // namespace spillpoint::report
