#include "ground/map_grid.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace spillpoint::terrain {
namespace {

using Vector = std::array<double, 3>;
constexpr double degree = std::numbers::pi / 180;
constexpr std::size_t probes_across = 9;

/// Returns a place on the ellipsoid, in metres from the earth's centre.
Vector in_space(Point degrees, const Ellipsoid& earth) {
  const double longitude = degrees[0] * degree;
  const double latitude = degrees[1] * degree;
  const double radius =
      earth.radius / std::sqrt(1 - earth.squared_eccentricity * std::pow(std::sin(latitude), 2));
  return {radius * std::cos(latitude) * std::cos(longitude),
          radius * std::cos(latitude) * std::sin(longitude),
          radius * (1 - earth.squared_eccentricity) * std::sin(latitude)};
}

Vector from_to(const Vector& from, const Vector& to) {
  return {to[0] - from[0], to[1] - from[1], to[2] - from[2]};
}

double length(const Vector& v) {
  return std::hypot(v[0], v[1], v[2]);
}

CellShape shape_on_map(const MapGrid& grid) {
  const auto& t = grid.transform;
  return {std::hypot(t[1], t[4]), std::hypot(t[2], t[5]), std::abs(t[1] * t[5] - t[2] * t[4])};
}

/// Measures cells at even spacings along a row, each by steps of 50 m to its four sides. Cells are
/// left out where the map ends or is torn, which shows in steps of unequal length.
std::vector<CellShape> probe_row(const MapGrid& grid, const Ellipsoid& earth, double row) {
  const double across = 50 / grid.unit / shape_on_map(grid).width;
  const double down = 50 / grid.unit / shape_on_map(grid).height;
  std::vector<Point> points;
  for (std::size_t i = 0; i < probes_across; ++i) {
    const double column = 0.5 + (grid.size.columns - 1.0) * i / (probes_across - 1);
    points.insert(points.end(), {grid.place(column, row), grid.place(column - across, row),
                                 grid.place(column + across, row), grid.place(column, row - down),
                                 grid.place(column, row + down)});
  }
  grid.unproject(points);
  std::vector<CellShape> shapes;
  for (std::size_t i = 0; i < points.size(); i += 5) {
    const auto step = [&](std::size_t from, std::size_t to) {
      return from_to(in_space(points[i + from], earth), in_space(points[i + to], earth));
    };
    const auto is_even = [&](std::size_t first) {
      return std::abs(length(step(first, 0)) / length(step(0, first + 1)) - 1) < 0.005;
    };
    if (!is_even(1) || !is_even(3)) continue;
    const Vector u = step(1, 2);
    const Vector v = step(3, 4);
    const double area =
        length({u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]});
    const double wide = 2 * across * grid.unit;
    const double high = 2 * down * grid.unit;
    shapes.push_back({length(u) / wide, length(v) / high, area / (wide * high)});
  }
  return shapes;
}

std::string warn_of_spread(double least, double most) {
  if (!(most > 1.01 * least)) return "";
  return "the cells' true area varies by " + std::to_string(std::lround(100 * (most / least - 1))) +
         "% along a row, and each row has one size, so areas and volumes may be off by as much; "
         "gdalwarp to an equal-area projection settles that";
}

CellSizes measure_geographic(const MapGrid& grid, const Ellipsoid& earth) {
  const Step across = {grid.transform[1] * grid.unit, grid.transform[4] * grid.unit};
  const Step down = {grid.transform[2] * grid.unit, grid.transform[5] * grid.unit};
  const auto top_at = [&](double column) { return grid.place(column, 0)[1] * grid.unit; };
  const double top = top_at(grid.size.columns / 2.0);
  const double middle = down.north * grid.size.rows / 2;
  const auto [least, most] =
      std::minmax({earth.cell(top_at(0.5) + middle, across, down).area,
                   earth.cell(top + middle, across, down).area,
                   earth.cell(top_at(grid.size.columns - 0.5) + middle, across, down).area});
  return {[=](std::size_t row) {
            return earth.cell(top + down.north * (static_cast<double>(row) + 0.5), across, down);
          },
          warn_of_spread(least, most)};
}

}  // namespace

CellSizes measure_cells(const MapGrid& grid) {
  if (grid.earth && grid.is_geographic) return measure_geographic(grid, *grid.earth);
  const CellShape flat = shape_on_map(grid);
  const auto row_of = [&](std::size_t index, std::size_t count) {
    return 0.5 + (grid.size.rows - 1.0) * index / std::max<std::size_t>(count - 1, 1);
  };
  bool is_true = true;
  for (std::size_t i = 0; grid.earth && grid.unproject && is_true && i < probes_across; ++i) {
    for (const CellShape& shape : probe_row(grid, *grid.earth, row_of(i, probes_across)))
      is_true &= std::abs(shape.area / flat.area - 1) <= 0.01;
  }
  if (is_true) return {[flat](std::size_t) { return flat; }, ""};

  // Sizes change smoothly, so on a tall grid only some rows are measured, and the rest
  // interpolated.
  std::vector<CellShape> means(std::min<std::size_t>(grid.size.rows, 513), flat);
  double spread = 1;
  for (std::size_t i = 0; i < means.size(); ++i) {
    const std::vector<CellShape> shapes = probe_row(grid, *grid.earth, row_of(i, means.size()));
    if (shapes.empty()) continue;
    means[i] = {};
    for (const CellShape& shape : shapes) {
      for (const auto size : {&CellShape::width, &CellShape::height, &CellShape::area})
        means[i].*size += shape.*size / shapes.size();
    }
    const auto [least, most] = std::ranges::minmax(shapes, {}, &CellShape::area);
    spread = std::max(spread, most.area / least.area);
  }
  const double spacing = (means.size() - 1.0) / std::max<std::size_t>(grid.size.rows - 1, 1);
  const auto cell = [means, spacing](std::size_t row) {
    const auto index = std::min(static_cast<std::size_t>(row * spacing), means.size() - 1);
    const double share = row * spacing - index;
    const CellShape& one = means[index];
    const CellShape& next = means[std::min(index + 1, means.size() - 1)];
    return CellShape{std::lerp(one.width, next.width, share),
                     std::lerp(one.height, next.height, share),
                     std::lerp(one.area, next.area, share)};
  };
  return {cell, warn_of_spread(1, spread)};
}

bool looks_like_degrees(const MapGrid& grid) {
  const CellShape cell = shape_on_map(grid);
  bool fits = cell.width <= 0.25 && cell.height <= 0.25;
  for (const std::size_t row : {std::size_t{0}, grid.size.rows}) {
    for (const std::size_t column : {std::size_t{0}, grid.size.columns}) {
      // A corner, or a corner cell's middle, at the origin marks a local grid.
      const auto [x, y] = grid.place(column, row);
      const bool is_origin =
          std::abs(x) <= 0.501 * cell.width && std::abs(y) <= 0.501 * cell.height;
      fits &= !is_origin && x >= -180 - cell.width && x <= 360 + cell.width &&
              std::abs(y) <= 90 + cell.height;
    }
  }
  return fits;
}

bool circles_the_earth(const MapGrid& grid) {
  const double width = std::abs(grid.transform[1]) * grid.unit;
  return grid.is_geographic && grid.size.columns >= 3 &&
         width * (grid.size.columns + 0.5) >= 360 * degree;
}

}  // namespace spillpoint::terrain
