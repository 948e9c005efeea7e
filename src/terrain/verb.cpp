// What all verbs share, and three of them: the level fill, the sloping fill and the carve.
#include "terrain/verb.hpp"

#include <mutex>

#include "carve/bound.hpp"
#include "carve/channels.hpp"
#include "fill/fill.hpp"
#include "slope/slope.hpp"
#include "support/threads.hpp"
#include "terrain/verbs.hpp"
#include "terrain/wall_rounds.hpp"

namespace spillpoint::terrain {
namespace {

Account check(const Ground& ground, ConstCells heights, bool with_limit) {
  Options options = ground.options;
  options.watches_nodata = false;
  options.rain.reset();
  if (!with_limit) options.max_depth.reset();
  return run_in_memory(Action::check, {heights, ground.missing, ground.sinks, options}, {},
                       Detail::verdict);
}

/// Returns the block with its channels cut, in a copy of its cells and its halo. `copy` is set to
/// the block's own part of that. A whole terrain's channels are read and carved here.
Block with_channels_cut(const Block& given, Arena& arena, Cells& copy) {
  Channels& channels = *given.ground.channels;
  if (given.edges == all_sides) {
    channels.read(given.ground, 0, 0);
    channels.carve(given.ground.options);
  }
  const ConstCells own = given.ground.cells;
  const Window inside = given.with_halo ? given.inside : Window{0, 0, own.rows, own.columns};
  Ground wide = given.with_halo.value_or(given.ground);
  const Cells cells = copy_of(wide.cells, arena);
  channels.lower(cells, given.top - inside.top,
                 static_cast<std::ptrdiff_t>(given.left - inside.left));
  wide.cells = cells;
  copy = cells.part(inside);
  if (!wide.barriers.empty()) {  // A channel wins where they cross. Only a whole terrain has any.
    const auto barriers = copy_of(wide.barriers, arena).as<std::uint8_t>();
    for (const Cell cell : channels.cells()) barriers(cell / own.columns, cell % own.columns) = 0;
    wide.barriers = barriers;
  }
  return {wide.part(inside), given.edges, given.top, given.answers, given.left, wide, inside,
          given.hub,         own};
}

class LevelFill : public VerbWithAccount {
 public:
  using VerbWithAccount::VerbWithAccount;

  [[nodiscard]] const char* needs_whole() const override {
    return options_.max_depth ? "max_depth" : nullptr;
  }

 private:
  [[nodiscard]] bool measures_itself() const override { return true; }
  [[nodiscard]] bool watches_tiles() const override { return true; }

  [[nodiscard]] Footprint own_footprint(double cell, double key) const override {
    const bool has_walls = options_.may_have_walls();
    const bool is_limited = options_.max_depth.has_value();
    return {.certain = (is_limited && has_walls ? cell : 0) + is_limited,
            .allowance = (is_limited ? 1.5 : 0.75) * key,
            // The result and the routes. The runs of a block's walls take the most on a chessboard.
            .in_blocks = cell + 4.5 + key + (has_walls ? cell + 48 : 0),
            .joining = 24 * key,
            .each_thread = 0};
  }

  void change(const Block& block, const ClosedCells& closed, Cells result, const TileWatcher& watch,
              Account& account) const override {
    if (!closed.empty()) copy_cells(block.ground.cells, result);
    const Walls walls(block.ground, result, closed);
    Ground ground = walls.ground();
    Arena arena;
    if (options_.max_depth) ground.sinks = sinks_with_deep_pits(ground, arena);
    const Packet levels = block.edges == all_sides ? Packet() : block.answers.back();
    if (detail_ == Detail::none) return fill_level(ground, block.edges, levels, result, {}, watch);

    const std::vector<CellShape> shapes = options_.units.cells(block.top, ground.cells.rows);
    std::mutex mutex;
    fill_level(
        ground, block.edges, levels, {},
        [&](const Window& tile, ConstCells filled) {
          Changes raised;
          raised.add_tile(ground.cells.part(tile), filled, std::span(shapes).subspan(tile.top),
                          options_.target);
          if (!result.empty() && (raised.cells > 0 || result.data != ground.cells.data))
            copy_cells(filled, result.part(tile));
          const std::lock_guard lock(mutex);
          account.raised += raised;
        },
        watch);
  }
};

class SlopingFill : public VerbWithAccount {
 public:
  using VerbWithAccount::VerbWithAccount;

  [[nodiscard]] const char* needs_whole() const override {
    return options_.strict ? "strict" : "min_slope";
  }

 private:
  [[nodiscard]] bool measures_itself() const override { return false; }

  [[nodiscard]] Footprint own_footprint(double cell, double) const override {
    // The marks, the floor and the sheet, a copy with a margin, and a copy for counting what stays
    // undrained.
    const int copies = 2 + options_.only_sinks + (options_.max_depth && options_.may_have_walls());
    return {2 + copies * cell, 1.5 * cell, 0, 0, 0};
  }

  void change(const Block& block, const ClosedCells& closed, Cells result, const TileWatcher&,
              Account& account) const override {
    copy_cells(block.ground.cells, result);
    fill_sloping(Workspace(block.ground, result, closed));
    if (detail_ == Detail::records)
      account.records = find_raised_patches(block.ground, result, closed);
  }
};

class Carve : public VerbWithAccount {
 public:
  using VerbWithAccount::VerbWithAccount;

  [[nodiscard]] const char* needs_whole() const override { return "carve"; }

 private:
  [[nodiscard]] bool measures_itself() const override {
    return !options_.fill_rest && !options_.fill_pits && !options_.wants_slope();
  }
  [[nodiscard]] bool keeps_ground() const override {
    return options_.wants_bound || VerbWithAccount::keeps_ground();
  }

  [[nodiscard]] Footprint own_footprint(double cell, double) const override {
    // The marks, a copy that is wider or has a margin, and a copy from which depths are measured.
    const int copies = (options_.only_sinks || cell == 1) + options_.max_depth.has_value() +
                       2 * options_.has_barriers;
    const double log = options_.max_depth || options_.max_cells ? 20 : 16;
    const double bound = options_.wants_bound ? bound_cell_bytes + cell : 0;
    return {1 + 2 * options_.has_barriers + copies * std::max(cell, 2.0) + bound,
            (options_.wants_slope() ? 32 + 12 * options_.has_barriers : log) +
                (detail_ == Detail::records ? 40 : 0),
            0, 0, 0};
  }

  void change(const Block& block, const ClosedCells& closed, Cells result, const TileWatcher&,
              Account& account) const override {
    copy_cells(block.ground.cells, result);
    std::vector<CutStep> steps;
    if (block.ground.channels != nullptr && detail_ == Detail::records)
      steps = block.ground.channels->steps();
    {
      Workspace work(block.ground, result, closed);
      carve(work, {detail_ != Detail::none && measures_itself() ? &account : nullptr,
                   detail_ == Detail::records ? &steps : nullptr});
    }
    if (options_.fill_rest && options_.wants_slope() && !block.ground.barriers.empty()) {
      // Where a barrier could not be given its fall, the ground above it is raised.
      Options options = options_;
      options.max_depth.reset();
      fill_sloping(
          Workspace({result, block.ground.missing, block.ground.sinks, options}, result, closed));
    }
    if (options_.wants_bound) {
      Arena arena;
      const Workspace uncut(block.ground, copy_of(block.ground.cells, arena), closed);
      account.least_cut = bound_least_cut(uncut, account.lowered);
    }
    if (detail_ != Detail::records) return;
    Ground uncut = block.ground;
    if (!block.uncut.empty()) uncut.cells = block.uncut;
    account.records = find_cuts(uncut, result, steps);
  }
};

}  // namespace

Footprint VerbWithAccount::footprint(CellType type, bool in_place) const {
  const double cell = type.bytes;
  const auto key = static_cast<double>(type.key_bytes());
  Footprint need = own_footprint(cell, key);
  if (!in_place || keeps_ground()) need.certain += cell;
  if (options_.has_channels) {
    need.certain += cell;
    need.in_blocks += cell;
  }
  if (options_.query.wants_ids) need.certain += 4;
  if (options_.may_have_walls()) need.allowance += 16;
  need.each_thread = (4 + 1.5 * key) * (1 << 20);  // A tile's scratch space, in whole huge pages.
  return need;
}

bool VerbWithAccount::needs_round(std::size_t rounds_done, const std::function<Packet()>&) const {
  return rounds_done < count_questions(options_) + (halo() == 0);
}

Packet VerbWithAccount::summarise(const Block& given) const {
  Arena arena;
  Cells copy;
  const Block block =
      given.ground.channels != nullptr ? with_channels_cut(given, arena, copy) : given;
  Packet question;
  const std::optional<ClosedCells> closed = find_closed_cells(block, question);
  return closed ? summarise_within(block, *closed) : question;
}

Packet VerbWithAccount::summarise_within(const Block& block, const ClosedCells& closed) const {
  Arena arena;
  const Walls walls(block.ground, closed.empty() ? Cells() : copy_of(block.ground.cells, arena),
                    closed);
  return summarise_levels(walls.ground(), block.edges);
}

Account VerbWithAccount::finish(const Block& given, Cells result) const {
  if (given.ground.channels == nullptr) return finish_cut_block(given, result);
  Arena arena;
  Cells copy;
  const Block block = with_channels_cut(given, arena, copy);
  const Cells room = result.empty() || result.data == given.ground.cells.data ? copy : result;
  const std::vector<CellShape> shapes = options_.units.cells(given.top, copy.rows);
  // The account compares the result with the given ground. But a check's water lies on the cut one.
  Movement movement;
  if (action_ == Action::check) movement.add_all(given.ground, copy, shapes);
  Account account = finish_cut_block(block, room);
  if (action_ == Action::check) {
    account.lowered = movement.lowered;
  } else if (detail_ != Detail::none) {
    movement.add_all(given.ground, room, shapes);
    account.Movement::operator=(movement);
  }
  if (!result.empty()) copy_cells(room, result);
  return account;
}

Account VerbWithAccount::finish_cut_block(const Block& block, Cells result) const {
  Account account;
  Packet unasked;
  const ClosedCells closed = find_closed_cells(block, unasked).value();
  for (const Run& run : closed.stranded) account.stranded += run.end - run.begin;
  const bool is_limited =
      (options_.max_depth || options_.max_cells || options_.has_barriers) && !options_.fill_rest;
  const bool recounts = is_limited && detail_ >= Detail::totals;
  std::mutex mutex;
  TileWatcher watch;
  if (detail_ >= Detail::totals || options_.watches_nodata) {
    watch = [&](const Ground& tile) {
      Census census;
      if (detail_ >= Detail::totals) census.count_tile(tile);
      if (options_.watches_nodata) census.watch_tile(tile);
      const std::lock_guard lock(mutex);
      account.Census::operator+=(census);
    };
  }
  // Raised walls would pass for heights.
  if (watch && (!watches_tiles() || !closed.empty())) {
    const Tiling tiles = block.ground.tiles();
    run_jobs(worker_count(options_.threads, tiles.size()), tiles.size(),
             [&](unsigned, std::size_t i) { watch(block.ground.part(tiles[i])); });
    watch = nullptr;
  }
  if (recounts && action_ == Action::check)
    account.undrained = check(block.ground, block.ground.cells, false).undrained;

  Arena arena;
  Block original = block;
  if (keeps_ground() && result.data == block.ground.cells.data)
    original.ground.cells = copy_of(result, arena);
  if (result.empty() && (keeps_ground() || options_.may_have_walls()))
    result = take_cells(arena, block.ground.cells.type, block.ground.cells.extent());
  change(original, closed, result, watch, account);
  if (detail_ != Detail::none && !measures_itself())
    account.add_all(original.ground, result, options_.units.cells(0, result.rows));
  account.deepest_free_cut = account.lowered.max;

  if (!recounts)
    account.undrained += account.stranded + (action_ == Action::check ? account.raised.cells : 0);
  if (recounts && action_ != Action::check)
    account.undrained = check(block.ground, result, false).undrained;
  if (recounts && action_ == Action::carve && !options_.max_cells && !options_.has_barriers &&
      account.undrained > account.stranded)
    account.left_shallow_pit = check(block.ground, result, true).raised.cells > 0;
  return account;
}

Mask sinks_with_deep_pits(const Ground& ground, Arena& arena) {
  const ConstCells cells = ground.cells;
  const GridView sinks(arena.take<std::uint8_t>(cells.rows * cells.stride).data(), cells.rows,
                       cells.columns, cells.stride);
  ground.sinks.empty() ? set_cells(sinks, 0) : copy_cells(ground.sinks, sinks);
  for (const Cell cell : find_deep_pits(ground)) sinks.data()[cell] = 1;
  return sinks;
}

Mask find_sinks(const Ground& ground, const ClosedCells& closed, Arena& arena) {
  if (!ground.options.max_depth) return ground.sinks;
  Arena scratch;
  const Walls walls(ground, closed.empty() ? Cells() : copy_of(ground.cells, scratch), closed);
  return sinks_with_deep_pits(walls.ground(), arena);
}

Account& Account::operator+=(const Account& other) {
  raised += other.raised;
  lowered += other.lowered;
  Census::operator+=(other);
  stranded += other.stranded;
  undrained += other.undrained;
  return *this;
}

std::unique_ptr<Verb> make_verb(Action action, const Options& options, Detail detail) {
  if (action == Action::carve) return std::make_unique<Carve>(action, options, detail);
  if (options.wants_slope()) return std::make_unique<SlopingFill>(action, options, detail);
  if (options.rain || detail == Detail::records) return make_pool_fill(action, options, detail);
  return std::make_unique<LevelFill>(action, options, detail);
}

Account run_in_memory(Action action, const Ground& ground, Cells result, Detail detail) {
  return ground.cells.empty() ? Account()
                              : make_verb(action, ground.options, detail)->finish({ground}, result);
}

}  // namespace spillpoint::terrain
