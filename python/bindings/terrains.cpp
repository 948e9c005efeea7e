// Terrains, whole and in blocks.
#include <nanobind/stl/array.h>
#include <nanobind/stl/pair.h>

#include "arrays.hpp"
#include "spillpoint/terrain.hpp"
#include "terrain/blocks.hpp"
#include "terrain/features.hpp"
#include "terrain/real_units.hpp"

namespace spillpoint::python {
namespace {

using terrain::Packet;
using Packets = std::vector<nb::bytes>;
using Sides = std::array<bool, 4>;

std::vector<CellShape> shapes_in(nb::handle rules) {
  const GridView<const double> rows = grid_in<double>(rules, "shapes");
  std::vector<CellShape> shapes;
  shapes.reserve(rows.rows());
  for (std::size_t i = 0; i < rows.rows(); ++i)
    shapes.push_back({rows(i, 0), rows(i, 1), rows(i, 2)});
  return shapes;
}

template <typename T>
TerrainOptions<T> options_in(nb::handle rules) {
  const std::span<const T> nodata = grid_in<T>(rules, "nodata").row(0);
  const auto scale = value_in<double>(rules, "scale");
  const auto max_depth = value_in<std::optional<double>>(rules, "max_depth");
  return {
      .nodata = {nodata.begin(), nodata.end()},
      .missing = grid_in<std::uint8_t>(rules, "missing"),
      .depths = value_in<bool>(rules, "depths"),
      .connectivity = value_in<unsigned>(rules, "connectivity"),
      .sinks = grid_in<std::uint8_t>(rules, "sinks"),
      .only_sinks = value_in<bool>(rules, "only_sinks"),
      .holes = value_in<bool>(rules, "walls") ? Holes::wall : Holes::outlet,
      .max_depth = max_depth ? std::optional(terrain::in_steps(*max_depth, scale)) : std::nullopt,
      .min_slope = value_in<double>(rules, "min_slope"),
      .strict = value_in<bool>(rules, "strict"),
      .cell_sizes = terrain::sizes_in_steps(shapes_in(rules),
                                            std::abs(scale) * value_in<double>(rules, "z_factor")),
      .max_cells = value_in<std::optional<std::uint64_t>>(rules, "max_cells"),
      .fill_rest = value_in<bool>(rules, "fill_rest"),
      .fill_pits = value_in<bool>(rules, "fill_pits"),
      .threads = value_in<unsigned>(rules, "threads")};
}

/// Calls `work(grid, options)` without the GIL.
template <typename Work>
void with_terrain(const Input& ground, nb::handle rules, Work work) {
  with_type_of<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t,
               std::int64_t, std::uint64_t, float, double>(ground, [&]<typename T>(T) {
    const GridView<const T> grid = grid_of<const T>(ground);
    const TerrainOptions<T> options = options_in<T>(rules);
    const nb::gil_scoped_release unlocked;
    work(grid, options);
  });
}

void solve(bool carving, const Input& ground, const Output& result, nb::handle rules) {
  with_terrain(ground, rules, [&]<typename T>(GridView<const T> grid, const auto& options) {
    carving ? carve(grid, grid_of<T>(result), options) : fill(grid, grid_of<T>(result), options);
  });
}

bool all_drains(const Input& ground, nb::handle rules) {
  bool answer = false;
  with_terrain(ground, rules,
               [&](auto grid, const auto& options) { answer = drains(grid, options); });
  return answer;
}

nb::bytes features(bool carving, const Input& ground, nb::handle rules) {
  const std::vector<CellShape> shapes = shapes_in(rules);
  std::vector<terrain::Feature> list;
  with_terrain(ground, rules, [&]<typename T>(GridView<const T> grid, const auto& options) {
    if (grid.empty()) return;
    Arena arena;
    const GridView<T> before = terrain::copy_of(grid, arena);
    const GridView<T> after = terrain::copy_of(grid, arena);
    carving ? carve(after, after, options) : fill(after, after, options);
    list = carving ? terrain::find_cuts<T>(before, after, options, shapes).list
                   : terrain::find_pools<T>(before, after, options, shapes).list;
  });
  std::vector<double> all;
  for (const terrain::Feature& one : list) {
    all.insert(all.end(),
               {static_cast<double>(one.cells), one.level, one.max_depth, one.extent, one.volume,
                static_cast<double>(one.origin), static_cast<double>(one.end)});
  }
  return as_bytes(all);
}

Packet to_packet(const nb::bytes& bytes) {
  return {bytes.c_str(), bytes.size()};
}

nb::bytes to_bytes(const Packet& packet) {
  return nb::bytes(packet.data(), packet.size());
}

std::vector<Packet> to_packets(const Packets& all) {
  std::vector<Packet> packets(all.size());
  std::ranges::transform(all, packets.begin(), to_packet);
  return packets;
}

template <typename Work>
void with_block(const Input& ground, nb::handle rules, Sides edges, const Packets& levels,
                Work work) {
  const std::vector<Packet> packets = to_packets(levels);
  with_terrain(ground, rules, [&]<typename T>(GridView<const T> grid, const auto& options) {
    const auto [top, bottom, left, right] = edges;
    work(
        terrain::Block<T>{grid, options, {top, bottom, left, right, !options.only_sinks}, packets});
  });
}

nb::bytes summarise(const Input& ground, nb::handle rules, Sides edges, const Packets& levels) {
  Packet summary;
  with_block(ground, rules, edges, levels,
             [&](const auto& block) { summary = summarise_block(block); });
  return to_bytes(summary);
}

std::uint64_t finish(const Input& ground, const Output& result, nb::handle rules, Sides edges,
                     const Packets& levels) {
  std::uint64_t stranded = 0;
  with_block(ground, rules, edges, levels, [&]<typename T>(const terrain::Block<T>& block) {
    stranded = finish_block(block, grid_of<T>(result));
  });
  return stranded;
}

std::pair<nb::bytes, Packets> join(const Packets& summaries, std::size_t columns) {
  const std::vector<Packet> parts = to_packets(summaries);
  terrain::JoinedPackets joined;
  {
    const nb::gil_scoped_release unlocked;
    joined = terrain::join_packets({parts.data(), parts.size() / columns, columns});
  }
  Packets spills;
  for (const Packet& packet : joined.spills) spills.push_back(to_bytes(packet));
  return {to_bytes(joined.summary), spills};
}

}  // namespace

void bind_terrains(nb::module_& module) {
  const auto array = nb::arg().noconvert();
  const nb::arg other;
  module.def("solve_terrain", solve, other, array, array, other);
  module.def("terrain_drains", all_drains, array, other);
  module.def("terrain_features", features, other, array, other);

  module.def("count_rounds", [](bool walls, bool only_sinks) {
    return terrain::count_rounds(walls ? Holes::wall : Holes::outlet, only_sinks);
  });
  module.def("summarise_block", summarise, array, other, other, other);
  module.def("join", join);
  module.def("descend", [](const nb::bytes& spills, const nb::bytes& levels) {
    return to_bytes(terrain::descend(to_packet(spills), to_packet(levels)));
  });
  module.def("finish_block", finish, array, array, other, other, other);
}

}  // namespace spillpoint::python
