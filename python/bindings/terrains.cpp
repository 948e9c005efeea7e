// Terrains, whole and in blocks.
#include "fill/join_tree.hpp"
#include "records.hpp"
#include "terrain/kept_pools.hpp"
#include "terrain/verb.hpp"

namespace spillpoint::python {
namespace {

using namespace terrain;
using Packets = std::vector<nb::bytes>;

using Warnings = std::vector<std::string>;

std::string as_keyword(const std::string& name) {
  return name + "=";
}

/// Calls `work(ground)` without the GIL.
template <typename Work>
auto with_ground(const Input& cells, nb::handle rules, Work work) {
  const Options options = terrain_options(rules);
  const auto channels = channels_in(rules, {cells.shape(0), cells.shape(1)});
  const Ground ground = {cells_of<ConstCells>(cells),
                         grid_in<std::uint8_t>(rules, "missing"),
                         grid_in<std::uint8_t>(rules, "sinks"),
                         options,
                         grid_in<double>(rules, "runoff"),
                         grid_in<std::uint8_t>(rules, "barriers"),
                         channels.get()};
  const Unlocked unlocked;
  return work(ground);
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
  const Detail for_check = options.query.has_limits ? Detail::records : Detail::verdict;
  return make_verb(Action{action}, options,
                   Action{action} == Action::check ? for_check : Detail::none);
}

/// A hub with all that it refers to.
struct KeptHub {
  KeptHub(int action, nb::object given, const Input& like, std::vector<std::size_t> tops,
          std::vector<std::size_t> lefts)
      : rules(std::move(given)), verb(verb_for(action, terrain_options(rules))) {
    Partition blocks;
    blocks.tops = std::move(tops);
    blocks.lefts = std::move(lefts);
    hub = verb->make_hub(blocks, cells_of<ConstCells>(like).type, HUGE_VAL, shelf);
  }

  nb::object rules;
  std::unique_ptr<Verb> verb;
  Shelf shelf = Shelf::in_memory(false);
  std::unique_ptr<Hub> hub;
};

/// `where` is a _chunks.Place, or None for a whole terrain. The ground includes any halo.
template <typename Work>
auto with_block(const Input& cells, nb::handle rules, nb::handle where, Work work) {
  if (where.is_none())
    return with_ground(cells, rules, [&](const Ground& ground) { return work(Block{ground}); });
  const auto edges = value_in<Sides>(where, "edges");
  const auto corner = value_in<std::array<std::size_t, 2>>(where, "corner");
  const auto inside = value_in<std::array<std::size_t, 4>>(where, "inside");
  const auto* const kept = value_in<const KeptHub*>(where, "hub");
  const Told told = {
      to_packets(value_in<Packets>(where, "answers")), value_in<bool>(where, "is_for_hub"),
      to_packet(value_in<nb::bytes>(where, "brief")), kept == nullptr ? nullptr : kept->hub.get()};
  return with_ground(cells, rules, [&](const Ground& ground) {
    const Window window = {inside[0], inside[1], inside[2], inside[3]};
    return work(Block{ground.part(window), edges, corner[0], corner[1], ground, window, told});
  });
}

nb::bytes summarise(int action, const Input& cells, nb::handle rules, nb::handle where) {
  return to_bytes(with_block(cells, rules, where, [&](const Block& block) {
    return verb_for(action, block.ground.options)->summarise(block);
  }));
}

std::pair<bool, Warnings> finish(int action, const Input& cells,
                                 const std::optional<Output>& result, nb::handle rules,
                                 nb::handle where) {
  const Cells room = result ? cells_of<Cells>(*result) : Cells();
  return with_block(cells, rules, where, [&](const Block& block) {
    const ConstCells own = block.ground.cells;
    if (result && (room.type != own.type || room.rows != own.rows || room.columns != own.columns))
      throw std::invalid_argument("the result differs from the ground in shape or type");
    const Account account =
        own.empty() ? Account() : verb_for(action, block.ground.options)->finish(block, room);
    return std::pair(account.drains(block.ground.options.query),
                     account.likely_nodata.warnings("nodata="));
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

nb::dict records(int action, const Input& cells, nb::handle rules) {
  Account account = with_ground(cells, rules, [&](const Ground& ground) {
    return run_in_memory(Action{action}, ground, {}, Detail::records);
  });
  const Units units = terrain_options(rules).units;
  const double scale = std::abs(units.scale);
  nb::dict all = as_dict(std::move(account.records));
  all["cells"] = account.valid;
  all["undrained"] = account.undrained;
  for (const auto& [name, moved] :
       {std::pair("raised", &account.raised), {"lowered", &account.lowered}}) {
    const double sum =
        static_cast<double>(moved->float_sum) + static_cast<double>(moved->integer_sum);
    all[name] = nb::make_tuple(moved->cells, sum * scale, static_cast<double>(moved->max) * scale,
                               static_cast<double>(moved->sum_by_area) * scale * units.z_factor);
  }
  return all;
}

auto list_groups(std::size_t rows, std::size_t columns, std::size_t side) {
  const JoinTree tree({rows, columns}, side);
  std::vector<std::pair<std::vector<std::size_t>, std::size_t>> groups;
  for (std::size_t node = tree.pieces(); node < tree.nodes(); ++node)
    groups.emplace_back(tree.group(node).parts, tree.group(node).size.columns);
  return groups;
}

std::pair<nb::bytes, Packets> join_group(const Packets& summaries, std::size_t columns) {
  const std::vector<Packet> parts = to_packets(summaries);
  JoinedPackets joined;
  {
    const Unlocked unlocked;
    joined = join_packets({parts.data(), parts.size() / columns, columns});
  }
  Packets kept(joined.spills.size());
  std::ranges::transform(joined.spills, kept.begin(), to_bytes);
  return {to_bytes(joined.summary), kept};
}

}  // namespace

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
  read(rules, "has_channels", options.has_channels);
  read(rules, "has_barriers", options.has_barriers);
  read(rules, "rain", options.rain);
  read(rules, "tree", options.query.is_nested);
  read(rules, "wants_ids", options.query.wants_ids);
  read(rules, "wants_curves", options.query.wants_curves);
  const auto limits = value_in<std::optional<std::array<double, 3>>>(rules, "limits");
  options.query.has_limits = limits.has_value();
  if (limits) options.query.limits = {(*limits)[0], (*limits)[1], (*limits)[2]};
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
  module.def("summarise_block", summarise, other, array, other, other);
  module.def("schedule", [](int action, nb::handle rules) {
    const Schedule schedule = verb_for(action, terrain_options(rules))->schedule();
    return nb::make_tuple(schedule.joins, schedule.has_hub, schedule.shares_hub, schedule.halo,
                          schedule.grain);
  });
  module.def(
      "keep_terrain",
      [](const Input& cells, nb::handle rules) {
        return with_ground(
            cells, rules, [](const Ground& ground) { return std::make_unique<KeptPools>(ground); });
      },
      array, other);
  nb::class_<KeptHub>(module, "Hub")
      .def(nb::init<int, nb::object, const Input&, std::vector<std::size_t>,
                    std::vector<std::size_t>>())
      .def("needs_round", [](const KeptHub& kept) { return kept.hub->needs_round(); })
      .def("is_due", [](const KeptHub& kept, std::size_t block) { return kept.hub->is_due(block); })
      .def("brief",
           [](KeptHub& kept, std::size_t block) { return to_bytes(kept.hub->brief(block)); })
      .def("most_rounds", [](const KeptHub& kept) { return kept.hub->most_rounds(); })
      .def("save", [](const KeptHub& kept) { return to_bytes(kept.hub->save()); })
      .def("load", [](KeptHub& kept, const nb::bytes& saved) { kept.hub->load(to_packet(saved)); })
      .def("add", [](KeptHub& kept, std::size_t block,
                     const nb::bytes& summary) { kept.hub->add(block, to_packet(summary)); })
      .def("end_round", [](KeptHub& kept) { without_gil([&] { kept.hub->end_round(); }); });
  module.def("join_tree", list_groups);
  module.def("join", join_group);
  module.def("descend", [](const nb::bytes& kept, const nb::bytes& of_group) {
    return to_bytes(descend_packets(to_packet(kept), to_packet(of_group)));
  });
  module.def("finish_block", finish, other, array, nb::arg().noconvert().none(), other,
             nb::arg().none());
}

}  // namespace spillpoint::python
