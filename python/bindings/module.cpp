// spillpoint._core, which is private to the package. _core.pyi describes it.
#include <array>
#include <cstring>

#include "arrays.hpp"
#include "ground/units.hpp"

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace spillpoint;
  using namespace spillpoint::terrain;
  module.attr("version") = SPILLPOINT_VERSION;
  python::bind_profiles(module);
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
  module.def("cells_on_ellipsoid",
             [](double radius, double squared_eccentricity, const std::vector<double>& latitudes,
                double east, double north) {
               const Ellipsoid earth = {radius, squared_eccentricity};
               std::vector<double> shapes;
               for (const double latitude : latitudes) {
                 const auto [width, height, area] = earth.cell(latitude, {east, 0}, {0, north});
                 shapes.insert(shapes.end(), {width, height, area});
               }
               return python::as_bytes<double>(shapes);
             });
}
