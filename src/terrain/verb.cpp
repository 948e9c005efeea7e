// What all verbs share, and the level fill.
#include "terrain/verb.hpp"

#include <atomic>
#include <mutex>

#include "carve/channels.hpp"
#include "fill/fill.hpp"
#include "support/threads.hpp"
#include "terrain/verbs.hpp"
#include "terrain/wall_rounds.hpp"

namespace spillpoint::terrain {
namespace {

/// Calls `work(ground)` with these heights in place of the block's, and with its walls raised.
template <typename Work>
auto within_walls(Ground ground, ConstCells heights, const ClosedCells& closed, Work work) {
  Arena arena;
  ground.cells = heights;
  const Walls walls(ground, closed.empty() ? Cells() : copy_of(heights, arena), closed);
  return work(walls.ground());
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
  return {wide.part(inside), given.edges, given.top, given.left, wide, inside, given.told, own};
}

class LevelFill : public VerbWithAccount {
 public:
  using VerbWithAccount::VerbWithAccount;

 private:
  [[nodiscard]] Schedule own_schedule() const override { return {.joins = 1}; }
  [[nodiscard]] bool measures_itself() const override { return true; }
  /// Deep pits would pass for sinks.
  [[nodiscard]] bool watches_tiles() const override { return !options_.max_depth; }

  [[nodiscard]] Footprint own_footprint(double cell, double key) const override {
    return level_footprint(cell, key);
  }

  void change(const Block& block, const ClosedCells& closed, Cells result, const TileWatcher& watch,
              Account& account) const override {
    raise_to_levels(block, closed, result, watch, account);
  }
};

}  // namespace

void VerbWithAccount::raise_to_levels(const Block& block, const ClosedCells& closed, Cells result,
                                      const TileWatcher& watch, Account& account,
                                      const FillObserver& observe) const {
  if (!closed.empty()) copy_cells(block.ground.cells, result);
  const Walls walls(block.ground, result, closed);
  const Ground& ground = walls.ground();
  const Packet levels = levels_of(block);
  if (detail_ == Detail::none && !observe)
    return fill_level(ground, block.edges, levels, result, {}, watch);

  const std::vector<CellShape> shapes = options_.units.cells(block.top, ground.cells.rows);
  std::mutex mutex;
  fill_level(
      ground, block.edges, levels, {},
      [&](const Window& tile, ConstCells filled) {
        if (observe) observe(tile, ground.part(tile), filled);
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

Footprint VerbWithAccount::level_footprint(double cell, double key) const {
  return {.allowance = 0.75 * key,
          // The result and the routes. The runs of a block's walls take the most on a chessboard.
          .in_blocks = cell + 4.5 + key + (options_.may_have_walls() ? cell + 48 : 0),
          .joining = 24 * key};
}

Footprint VerbWithAccount::footprint(CellType type, bool in_place) const {
  const double cell = type.bytes;
  const auto key = static_cast<double>(type.key_bytes());
  Footprint need = own_footprint(cell, key);
  if (!in_place || keeps_ground()) need.certain += cell;
  if (options_.has_channels) {
    need.certain += cell;
    need.in_blocks += cell;
  }
  if (keeps_deep_pits()) {
    need.certain += 1 + (options_.may_have_walls() ? cell : 0);
    need.allowance += 0.75 * key;
    need.in_blocks += 12 + 2 * cell + key;
    need.joining = std::max(need.joining, 64 * key);
  }
  if (options_.query.wants_ids) need.certain += 4;
  if (options_.may_have_walls()) need.allowance += 16;
  // A tile's scratch space, in whole huge pages.
  need.each_thread = std::max(need.each_thread, (4 + 1.5 * key) * (1 << 20));
  return need;
}

bool VerbWithAccount::recounts() const {
  return (options_.max_depth || options_.max_cells || options_.has_barriers) &&
         !options_.fill_rest && detail_ >= Detail::totals;
}

Schedule VerbWithAccount::schedule() const {
  Schedule schedule = own_schedule();
  schedule.joins += count_questions(options_) + keeps_deep_pits();
  schedule.joins_after_hub = recounts();
  return schedule;
}

Packet VerbWithAccount::levels_of(const Block& block) const {
  return block.edges == all_sides ? Packet() : block.told.answers[schedule().joins - 1];
}

Mask VerbWithAccount::sinks_of(const Block& block, const ClosedCells& closed, Arena& arena) const {
  if (!keeps_deep_pits()) return block.ground.sinks;
  return find_sinks(
      block.ground, closed, arena, {block.edges, block.top, block.left},
      block.edges == all_sides ? Packet() : block.told.answers[count_questions(options_)]);
}

Packet VerbWithAccount::summarise(const Block& given) const {
  Arena arena;
  Cells copy;
  Block block = given.ground.channels != nullptr ? with_channels_cut(given, arena, copy) : given;
  Packet question;
  const std::optional<ClosedCells> closed = find_closed_cells(block, question);
  if (!closed) return question;
  const std::size_t joins_done = block.told.answers.size();
  ConstCells heights = block.ground.cells;
  if (keeps_deep_pits() && joins_done == count_questions(options_)) {
    return within_walls(block.ground, heights, *closed, [&](const Ground& ground) {
      return summarise_depths(ground, {block.edges, block.top, block.left});
    });
  }
  block.ground.sinks = sinks_of(block, *closed, arena);
  if (block.told.is_for_hub) return summarise_for_hub(block, *closed);
  if (joins_done == schedule().joins) {
    // This round is for count_undrained.
    if (action_ != Action::check) {
      const Cells result = take_cells(arena, heights.type, heights.extent());
      Account unused;
      change(block, *closed, result, {}, unused);
      heights = result;
    }
    block.ground.sinks = given.ground.sinks;
  }
  return within_walls(block.ground, heights, *closed,
                      [&](const Ground& ground) { return summarise_levels(ground, block.edges); });
}

/// Counts the cells that a fill with no limit would raise.
std::uint64_t VerbWithAccount::count_undrained(const Block& block, const ClosedCells& closed,
                                               ConstCells heights) const {
  std::atomic<std::uint64_t> count = 0;
  const std::vector shapes(tile_rows, CellShape{1, 1, 1});
  within_walls(block.ground, heights, closed, [&](const Ground& ground) {
    fill_level(ground, block.edges, block.edges == all_sides ? Packet() : block.told.answers.back(),
               {}, [&](const Window& tile, ConstCells filled) {
                 Changes raised;
                 raised.add_tile(ground.cells.part(tile), filled, shapes, options_.target);
                 count += raised.cells;
               });
  });
  return count;
}

Account VerbWithAccount::finish(const Block& given, Cells result) const {
  const Crew crew;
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
  if (recounts() && action_ == Action::check)
    account.undrained = count_undrained(block, closed, block.ground.cells);

  Arena arena;
  Block original = block;
  original.ground.sinks = sinks_of(block, closed, arena);
  if (keeps_ground() && result.data == block.ground.cells.data)
    original.ground.cells = copy_of(result, arena);
  if (result.empty() && (keeps_ground() || options_.may_have_walls() || recounts()))
    result = take_cells(arena, block.ground.cells.type, block.ground.cells.extent());
  const std::uint64_t undrained_ground = account.undrained;
  change(original, closed, result, watch, account);
  if (detail_ != Detail::none && !measures_itself())
    account.add_all(original.ground, result, options_.units.cells(block.top, result.rows));
  account.deepest_free_cut = account.lowered.max;

  if (action_ == Action::check) {
    account.undrained = recounts() ? undrained_ground : account.raised.cells;
  } else if (recounts()) {
    account.undrained = count_undrained(block, closed, result);
  }
  if (recounts() && action_ == Action::carve && !options_.max_cells && !options_.has_barriers &&
      account.undrained > 0) {
    original.ground.cells = result;
    original.ground.sinks = find_sinks(original.ground, closed, arena);
    account.left_shallow_pit = count_undrained(original, closed, result) > 0;
  }
  account.undrained += account.stranded;
  return account;
}

Mask find_sinks(const Ground& ground, const ClosedCells& closed, Arena& arena,
                const BlockPlace& place, const Packet& answer) {
  if (!ground.options.max_depth) return ground.sinks;
  const auto sinks =
      take_cells(arena, CellType::of<std::uint8_t>(), ground.cells.extent()).as<std::uint8_t>();
  ground.sinks.empty() ? set_cells(sinks, 0) : copy_cells(ground.sinks, sinks);
  within_walls(ground, ground.cells, closed, [&](const Ground& walled) {
    const std::vector<Cell> pits = find_deep_pits(walled, place, answer);
    // A level fill needs one outlet in a flat pit, but a slope would rise from that one.
    if (ground.options.wants_slope()) return mark_level_patches(walled, pits, sinks);
    for (const Cell cell : pits) sinks(cell / walled.cells.stride, cell % walled.cells.stride) = 1;
  });
  return sinks;
}

Account& Account::operator+=(const Account& other) {
  raised += other.raised;
  lowered += other.lowered;
  Census::operator+=(other);
  stranded += other.stranded;
  undrained += other.undrained;
  deepest_free_cut = std::max(deepest_free_cut, other.deepest_free_cut);
  return *this;
}

std::unique_ptr<Verb> make_verb(Action action, const Options& options, Detail detail) {
  if (action == Action::carve) return make_carve(options, detail);
  if (options.wants_slope()) return make_sloping_fill(action, options, detail);
  const Query& query = options.query;
  const bool has_inner_pools = query.is_nested || query.wants_curves || query.wants_wet_at;
  if (options.rain || (detail == Detail::records && has_inner_pools))
    return make_pool_fill(action, options, detail);
  if (detail == Detail::records) return make_listing_fill(action, options);
  return std::make_unique<LevelFill>(action, options, detail);
}

Account run_in_memory(Action action, const Ground& ground, Cells result, Detail detail) {
  return ground.cells.empty() ? Account()
                              : make_verb(action, ground.options, detail)->finish({ground}, result);
}

}  // namespace spillpoint::terrain
