// Shapes on a grid, and channels.
#include "ground/shapes.hpp"

#include "records.hpp"

namespace spillpoint::python {
namespace {

terrain::Shapes shapes_of(nb::handle drawing) {
  const auto points = grid_in<double>(drawing, "points");
  const auto parts = grid_in<std::int64_t>(drawing, "parts");
  terrain::Shapes shapes;
  for (std::size_t part = 0, point = 0; part < parts.rows(); ++part) {
    const std::int64_t polygon = parts(part, 1);
    if (polygon >= 0 && (part == 0 || polygon != parts(part - 1, 1)))
      shapes.polygons.emplace_back();
    GridLine& line = (polygon >= 0 ? shapes.polygons.back() : shapes.lines).emplace_back();
    for (; point < static_cast<std::size_t>(parts(part, 0)); ++point)
      line.push_back({points(point, 0), points(point, 1)});
  }
  return shapes;
}

void carve_channels(const Input& heights, const Output& result, nb::handle rules, std::size_t rows,
                    std::size_t columns) {
  const terrain::Options options = terrain_options(rules);
  const auto channels = channels_in(rules, {rows, columns});
  const terrain::Ground gathered = {
      cells_of<terrain::ConstCells>(heights), grid_in<std::uint8_t>(rules, "missing"), {}, options};
  const auto lowered = cells_of<terrain::Cells>(result);
  const Unlocked unlocked;
  channels->carve(gathered);
  const auto& cells = channels->cells();
  for (const terrain::CutStep& step : channels->steps()) {
    const std::size_t place = std::ranges::lower_bound(cells, step.cell) - cells.begin();
    set_cells(lowered.part({0, place, 1, 1}), step.height);
  }
}

}  // namespace

std::unique_ptr<terrain::Channels> channels_in(nb::handle rules, Extent terrain) {
  const nb::object drawing = rules.attr("channel_lines");
  const auto marked = grid_in<std::uint64_t>(rules, "channel_cells");
  if (drawing.is_none() && marked.empty()) return nullptr;
  return std::make_unique<terrain::Channels>(
      terrain, value_in<unsigned>(rules, "connectivity") == 8,
      drawing.is_none() ? std::vector<GridLine>() : shapes_of(drawing).lines,
      std::vector<terrain::Cell>(marked.data(), marked.data() + marked.columns()));
}

void bind_shapes(nb::module_& module) {
  const auto array = nb::arg().noconvert();
  const nb::arg other;
  module.def(
      "mark_shapes",
      [](nb::handle drawing, const Output& marks) {
        mark_shapes(shapes_of(drawing), grid_of<std::uint8_t>(marks));
      },
      other, array);
  module.def("channel_cells", [](nb::handle rules, std::size_t rows, std::size_t columns) {
    std::vector<terrain::Cell> cells = channels_in(rules, {rows, columns})->cells();
    if (cells.empty()) throw terrain::NoChannel();
    return as_array(std::move(cells));
  });
  module.def("carve_channels", carve_channels, array, array, other, other, other);
}

}  // namespace spillpoint::python
