// Terrains, whole and in blocks.
#include "arrays.hpp"
#include "fill/join_tree.hpp"
#include "terrain/verb.hpp"

namespace spillpoint::python {
namespace {

using namespace terrain;
using Packets = std::vector<nb::bytes>;

using Warnings = std::vector<std::string>;

std::string as_keyword(const std::string& name) {
  return name + "=";
}

Options terrain_options(nb::handle rules) {
  Options options;
  options.nodata = nodata_in(rules);
  read(rules, "depths", options.depths);
  read(rules, "connectivity", options.connectivity);
  read(rules, "only_sinks", options.only_sinks);
  options.holes = value_in<bool>(rules, "walls") ? Holes::wall : Holes::outlet;
  read(rules, "max_depth", options.max_depth);
  read(rules, "min_slope", options.min_slope);
  read(rules, "strict", options.strict);
  read(rules, "max_cells", options.max_cells);
  read(rules, "fill_rest", options.fill_rest);
  read(rules, "fill_pits", options.fill_pits);
  read(rules, "threads", options.threads);
  read(rules, "wrap", options.wrap);
  read(rules, "watches_nodata", options.watches_nodata);
  read(rules, "scale", options.units.scale);
  read(rules, "offset", options.units.offset);
  read(rules, "z_factor", options.units.z_factor);
  if (const auto shapes = grid_in<double>(rules, "shapes"); !shapes.empty()) {
    options.units.cell = [shapes](std::size_t row) {
      const std::span<const double> shape = row_of(shapes, row);
      return CellShape{shape[0], shape[1], shape[2]};
    };
  }
  return options;
}

/// Calls `work(ground)` without the GIL.
template <typename Work>
auto with_ground(const Input& cells, nb::handle rules, Work work) {
  const Options options = terrain_options(rules);
  const Ground ground = {cells_of<ConstCells>(cells), grid_in<std::uint8_t>(rules, "missing"),
                         grid_in<std::uint8_t>(rules, "sinks"), options};
  const Unlocked unlocked;
  return work(ground);
}

Cells result_for(const Input& ground, const std::optional<Output>& result) {
  if (!result) return {};
  if (result->dtype() != ground.dtype() || result->shape(0) != ground.shape(0) ||
      result->shape(1) != ground.shape(1))
    throw nb::value_error("the result differs from the ground in shape or type");
  return cells_of<Cells>(*result);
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

std::unique_ptr<Verb> verb_for(int action, const Options& options) {
  return make_verb(Action{action}, options,
                   Action{action} == Action::check ? Detail::verdict : Detail::none);
}

nb::bytes summarise(int action, const Input& cells, nb::handle rules, Sides edges,
                    const Packets& answers) {
  return to_bytes(
      with_ground(cells, rules, [&, packets = to_packets(answers)](const Ground& ground) {
        return verb_for(action, ground.options)->summarise({ground, edges, 0, packets});
      }));
}

std::pair<bool, Warnings> finish(int action, const Input& cells,
                                 const std::optional<Output>& result, nb::handle rules, Sides edges,
                                 const Packets& answers) {
  return with_ground(
      cells, rules,
      [&, packets = to_packets(answers), room = result_for(cells, result)](const Ground& ground) {
        const Account account =
            ground.cells.empty()
                ? Account()
                : verb_for(action, ground.options)->finish({ground, edges, 0, packets}, room);
        return std::pair(account.undrained == 0, account.likely_nodata.warnings("nodata="));
      });
}

Warnings likely_nodata(const Input& cells, nb::handle rules) {
  return with_ground(cells, rules, [](const Ground& ground) {
    Census census;
    for (std::size_t i = 0; i < ground.tiles().size(); ++i)
      census.watch_tile(ground.part(ground.tiles()[i]));
    return census.likely_nodata.warnings("nodata=");
  });
}

nb::bytes records(int action, const Input& cells, nb::handle rules) {
  const Account account = with_ground(cells, rules, [&](const Ground& ground) {
    return run_in_memory(Action{action}, ground, {}, Detail::records);
  });
  std::vector<double> all;
  const auto add = [&](auto... fields) { all.insert(all.end(), {static_cast<double>(fields)...}); };
  for (const Pool& pool : account.pools.list)
    add(pool.cells, pool.level, pool.max_depth, pool.area, pool.volume, pool.lowest, pool.spill);
  for (const Cut& cut : account.cuts)
    add(cut.cells, cut.pit_height, cut.max_depth, cut.length, cut.volume, cut.line.front(),
        cut.line.back());
  return as_bytes<double>(all);
}

/// A lazy graph is laid out before any summary exists, so its verb must know its rounds in advance.
std::size_t count_rounds(int action, nb::handle rules) {
  const auto verb = verb_for(action, terrain_options(rules));
  std::size_t rounds = 0;
  while (verb->needs_round(
      rounds, []() -> Packet { throw std::logic_error("the rounds are not known in advance"); }))
    ++rounds;
  return rounds;
}

auto list_groups(std::size_t rows, std::size_t columns, std::size_t side) {
  const JoinTree tree({rows, columns}, side);
  std::vector<std::pair<std::vector<std::size_t>, std::size_t>> groups;
  for (std::size_t node = tree.pieces(); node < tree.nodes(); ++node)
    groups.emplace_back(tree.group(node).parts, tree.group(node).size.columns);
  return groups;
}

std::pair<nb::bytes, Packets> join_group(int action, nb::handle rules, const Packets& summaries,
                                         std::size_t columns) {
  const std::vector<Packet> parts = to_packets(summaries);
  const auto verb = verb_for(action, terrain_options(rules));
  JoinedPackets joined;
  {
    const Unlocked unlocked;
    joined = verb->join({parts.data(), parts.size() / columns, columns});
  }
  Packets kept(joined.spills.size());
  std::ranges::transform(joined.spills, kept.begin(), to_bytes);
  return {to_bytes(joined.summary), kept};
}

}  // namespace

void bind_terrains(nb::module_& module) {
  const auto array = nb::arg().noconvert();
  const nb::arg other;
  module.def("check_options", [](int action, nb::handle rules, bool has_sinks) {
    check_options(Action{action}, terrain_options(rules), has_sinks, as_keyword);
  });
  module.def("check_width", [](nb::handle rules, std::size_t columns) {
    check_width(terrain_options(rules), columns, as_keyword);
  });
  module.def("likely_nodata", likely_nodata, array, other);
  module.def("needs_whole", [](int action, nb::handle rules) {
    const char* cause = verb_for(action, terrain_options(rules))->needs_whole();
    return std::string(cause == nullptr ? "" : cause);
  });
  module.def("terrain_records", records, other, array, other);
  module.def("count_rounds", count_rounds);
  module.def("summarise_block", summarise, other, array, other, other, other);
  module.def("join_tree", list_groups);
  module.def("join", join_group);
  module.def("descend", [](int action, nb::handle rules, const nb::bytes& kept,
                           const nb::bytes& of_group) {
    return to_bytes(
        verb_for(action, terrain_options(rules))->descend(to_packet(kept), to_packet(of_group)));
  });
  module.def("finish_block", finish, other, array, nb::arg().noconvert().none(), other, other,
             other);
}

}  // namespace spillpoint::python
