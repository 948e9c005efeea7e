// spillpoint._core, which is private to the package. _core.pyi describes it.
#include "arrays.hpp"
#include "support/earth.hpp"
#include "terrain/real_units.hpp"

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace spillpoint;
  module.attr("version") = SPILLPOINT_VERSION;
  python::bind_profiles(module);
  python::bind_terrains(module);

  module.def("in_metres", in_metres);
  module.def("in_steps", terrain::in_steps);
  module.def("cells_on_ellipsoid",
             [](double radius, double squared_eccentricity, const std::vector<double>& latitudes,
                double east, double north) {
               const Ellipsoid earth = {radius, squared_eccentricity};
               std::vector<double> shapes;
               for (const double latitude : latitudes) {
                 const auto [width, height, area] = earth.cell(latitude, {east, 0}, {0, north});
                 shapes.insert(shapes.end(), {width, height, area});
               }
               return python::as_bytes(shapes);
             });
}
