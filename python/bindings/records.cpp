// Records, outlines, and the kept tree of pools.
#include "records.hpp"

#include "pools/outlines.hpp"
#include "terrain/kept_pools.hpp"

namespace spillpoint::python {
namespace {

using terrain::KeptPools;

terrain::Water pour(const KeptPools& kept, nb::handle rules) {
  const auto depth = value_in<std::optional<double>>(rules, "rain");
  const auto runoff = grid_in<double>(rules, "runoff");
  const Unlocked unlocked;
  return kept.pour(depth, {runoff.data(), runoff.rows() * runoff.columns()});
}

}  // namespace

nb::dict as_dict(terrain::Records records) {
  std::vector<double> table;
  std::vector<std::size_t> lines;
  const auto add = [&](auto... fields) {
    table.insert(table.end(), {static_cast<double>(fields)...});
  };
  for (const Pool& pool : records.pools) {
    add(pool.cells, pool.level, pool.max_depth, pool.area, pool.volume, pool.lowest, pool.spill,
        pool.capacity, pool.catchment_area, pool.full_at, pool.spills_to, pool.overflow,
        pool.parent);
  }
  for (const Cut& cut : records.cuts) {
    add(cut.cells, cut.pit_height, cut.max_depth, cut.length, cut.volume, cut.line.front(),
        cut.line.back(), lines.size(), lines.size() + cut.line.size(), cut.is_channel);
    lines.insert(lines.end(), cut.line.begin(), cut.line.end());
  }
  nb::dict all;
  all["table"] = as_array(std::exchange(table, {}));
  for (const auto [id, level, area, volume] : records.curves) add(id, level, area, volume);
  all["curves"] = as_array(std::move(table));
  all["lines"] = as_array(std::move(lines));
  all["ids"] = as_array(std::move(records.ids));
  all["left_out"] = std::pair(records.left_out.count, records.left_out.volume());
  if (const auto& rain = records.balance)
    all["rain"] = std::array{rain->fallen, rain->stored, rain->runoff};
  return all;
}

void bind_records(nb::module_& module) {
  nb::class_<KeptPools>(module, "KeptPools")
      .def(
          "fill",
          [](const KeptPools& kept, const Output& result, nb::handle rules) {
            const terrain::Water water = pour(kept, rules);
            const Unlocked unlocked;
            kept.raise(water, result.data(), result.size());
          },
          nb::arg().noconvert(), nb::arg())
      .def("records",
           [](const KeptPools& kept, nb::handle rules) {
             const terrain::Water water = pour(kept, rules);
             const terrain::Query query = terrain_options(rules).query;
             return as_dict(without_gil([&] { return kept.measured().records(water, query); }));
           })
      .def("wet_at", [](const KeptPools& kept) {
        return as_array(without_gil([&] { return kept.measured().wet_at(); }));
      });
  module.def("outlines", [](const Input& ids, const std::vector<std::uint32_t>& wanted) {
    const GridView<const std::uint32_t> grid = grid_of<const std::uint32_t>(ids);
    terrain::Outlines outlines;
    for (std::size_t row = 0; row < grid.rows(); ++row)
      outlines.add({row, 0, 1, grid.columns()}, grid.row(row));
    outlines.sort();
    std::vector<std::vector<terrain::Polygon>> shapes(wanted.size());
    std::ranges::transform(wanted, shapes.begin(),
                           [&](std::uint32_t id) { return outlines.trace(id); });
    return shapes;
  });
  module.def(
      "rain_depth",
      [](const std::string& text, std::optional<double> metres) {
        std::vector<std::string> warnings;
        const auto rain = terrain::RainDepth::read(text);
        const auto depth = rain ? std::optional(rain->in_unit(metres, warnings)) : std::nullopt;
        return std::pair(depth, warnings);
      },
      nb::arg(), nb::arg().none());
}

}  // namespace spillpoint::python
