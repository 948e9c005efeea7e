// spillpoint._core, which is private to the package. _core.pyi describes it.
#include <array>
#include <cstring>

#include "arrays.hpp"
#include "ground/map_grid.hpp"

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace spillpoint;
  using namespace spillpoint::terrain;
  module.attr("version") = SPILLPOINT_VERSION;
  python::bind_records(module);
  python::bind_profiles(module);
  python::bind_shapes(module);
  python::bind_terrains(module);

  module.def("in_metres", in_metres);
  module.def("in_steps", in_steps);
  module.def("slope_bytes", [](std::uint8_t integer_bytes) {
    return CellType{.bytes = integer_bytes}.as_float().bytes;
  });
  module.def("nodata_for", [](const nanobind::bytes& packed, bool is_float) {
    std::array<Value, 3> given{};
    std::memcpy(given.data(), packed.data(), std::min(packed.size(), sizeof given));
    const std::optional<Value> value =
        ValueRange{given[1], given[2], is_float}.nodata_for(given[0]);
    return python::as_bytes<Value>({value ? &*value : nullptr, value ? 1U : 0U});
  });
  nanobind::class_<MapGrid>(module, "MapGrid")
      .def("__init__",
           [](MapGrid* self, std::size_t rows, std::size_t columns, std::array<double, 6> transform,
              std::optional<std::array<double, 2>> earth, double unit, bool is_geographic) {
             new (self) MapGrid{{rows, columns}, transform, {}, unit, is_geographic};
             if (earth) self->earth = Ellipsoid{(*earth)[0], (*earth)[1]};
           })
      .def("looks_like_degrees", looks_like_degrees)
      .def("circles_the_earth", circles_the_earth)
      .def("measure", [](MapGrid grid, const std::optional<nanobind::callable>& unproject) {
        if (unproject)
          grid.unproject = [&](std::vector<Point>& points) {
            points = nanobind::cast<std::vector<Point>>((*unproject)(points));
          };
        const CellSizes sizes = measure_cells(grid);
        const std::vector<CellShape> shapes = Units{.cell = sizes.cell}.cells(0, grid.size.rows);
        return std::pair(python::as_bytes<CellShape>(shapes), sizes.warning);
      });
}
