// The three verbs: the level fill, which can go in blocks, the sloping fill and the carve.
#include "terrain/verb.hpp"

#include <atomic>
#include <mutex>

#include "fill/fill.hpp"
#include "slope/slope.hpp"
#include "support/threads.hpp"
#include "terrain/wall_rounds.hpp"

namespace spillpoint::terrain {
namespace {

void count_cells(const Ground& ground, Account& account) {
  const Tiling bands(ground.cells.extent(), {64, ground.cells.columns});
  std::atomic<std::uint64_t> all_missing = 0;
  std::atomic<std::uint64_t> all_sinks = 0;
  run_jobs(worker_count(ground.options.threads, bands.size()), bands.size(),
           [&](unsigned, std::size_t index) {
             std::uint64_t missing = 0;
             std::uint64_t sinks = 0;
             each_strip(bands[index], [&](const Window& window) {
               const Ground strip = ground.part(window);
               const auto flags = strip.missing_in_row(0);
               std::uint16_t count = 0;
               for (const std::uint8_t flag : flags) count += flag;
               missing += count;
               for (std::size_t i = 0; i < strip.sinks.columns(); ++i)
                 sinks += strip.sinks(0, i) > flags[i];
             });
             all_missing += missing;
             all_sinks += sinks;
           });
  account.valid = ground.cells.extent().cells() - all_missing;
  account.sinks = all_sinks;
}

/// Counts the cells that a fill with no limits would raise, or that can reach no outlet.
std::uint64_t count_undrained(const Ground& ground, ConstCells heights) {
  Options unlimited = ground.options;
  unlimited.max_depth.reset();
  return run_in_memory(Action::check, {heights, ground.missing, ground.sinks, unlimited}, {},
                       Detail::verdict)
      .undrained;
}

/// What the verbs share: the rounds that find the walls, and the account.
class VerbWithAccount : public Verb {
 public:
  VerbWithAccount(Action action, Options options, Detail detail)
      : action_(action), options_(std::move(options)), detail_(detail) {}

  [[nodiscard]] Footprint footprint(CellType type, bool in_place) const override {
    const double cell = type.bytes;
    const auto key = static_cast<double>(type.key_bytes());
    Footprint need = own_footprint(cell, key);
    if (!in_place || keeps_ground()) need.certain += cell;
    if (detail_ == Detail::records) need.allowance = std::max(need.allowance, 24.0);
    if (options_.may_have_walls()) need.allowance += 16;
    need.each_thread = (4 + 1.5 * key) * (1 << 20);  // A tile's scratch space, in whole huge pages.
    return need;
  }

  [[nodiscard]] bool needs_round(std::size_t rounds_done,
                                 const std::function<Packet()>&) const override {
    return rounds_done <= count_questions(options_);
  }

  [[nodiscard]] Packet summarise(const Block& block) const override {
    Packet question;
    const std::optional<ClosedCells> closed = find_closed_cells(block, question);
    if (!closed) return question;
    Arena arena;
    const Walls walls(block.ground, closed->empty() ? Cells() : copy_of(block.ground.cells, arena),
                      *closed);
    return summarise_levels(walls.ground(), block.edges);
  }

  [[nodiscard]] Account finish(const Block& block, Cells result) const override {
    Account account;
    Packet unasked;
    const ClosedCells closed = find_closed_cells(block, unasked).value();
    for (const Run& run : closed.stranded) account.stranded += run.end - run.begin;
    const bool is_limited = (options_.max_depth || options_.max_cells) && !options_.fill_rest;
    const bool recounts = is_limited && detail_ >= Detail::totals;
    if (detail_ >= Detail::totals) count_cells(block.ground, account);
    if (recounts && action_ == Action::check)
      account.undrained = count_undrained(block.ground, block.ground.cells);

    Arena arena;
    Block original = block;
    if (keeps_ground() && result.data == block.ground.cells.data)
      original.ground.cells = copy_of(result, arena);
    if (result.empty() && (keeps_ground() || options_.may_have_walls()))
      result = take_cells(arena, block.ground.cells.type, block.ground.cells.extent());
    change(original, closed, result, account);
    if (detail_ != Detail::none && !measures_itself())
      account.add_all(original.ground, result, options_.units.cells(0, result.rows));
    if (detail_ == Detail::records && action_ != Action::carve)
      account.pools = find_pools(original.ground, result, closed);

    if (!recounts)
      account.undrained = account.stranded + (action_ == Action::check ? account.raised.cells : 0);
    if (recounts && action_ != Action::check)
      account.undrained = count_undrained(block.ground, result);
    return account;
  }

 protected:
  /// Writes the result.
  virtual void change(const Block& block, const ClosedCells& closed, Cells result,
                      Account& account) const = 0;
  /// Whether `change` adds its changes to the account, so that no copy of the ground is needed.
  [[nodiscard]] virtual bool measures_itself() const = 0;
  [[nodiscard]] virtual Footprint own_footprint(double cell_bytes, double key_bytes) const = 0;

  [[nodiscard]] bool keeps_ground() const {
    return detail_ == Detail::records || (detail_ != Detail::none && !measures_itself());
  }

  Action action_;
  Options options_;
  Detail detail_;
};

class LevelFill : public VerbWithAccount {
 public:
  using VerbWithAccount::VerbWithAccount;

  [[nodiscard]] const char* needs_whole() const override {
    return options_.max_depth ? "max_depth" : nullptr;
  }

 private:
  [[nodiscard]] bool measures_itself() const override { return true; }

  [[nodiscard]] Footprint own_footprint(double cell, double key) const override {
    const bool has_walls = options_.may_have_walls();
    const bool is_limited = options_.max_depth.has_value();
    return {.certain =
                (is_limited && has_walls ? cell : 0) + (is_limited || detail_ == Detail::records),
            .allowance = (is_limited ? 1.5 : 0.75) * key,
            // The result and the routes. The runs of a block's walls take the most on a chessboard.
            .in_blocks = cell + 4.5 + key + (has_walls ? cell + 48 : 0),
            .joining = 24 * key,
            .each_thread = 0};
  }

  void change(const Block& block, const ClosedCells& closed, Cells result,
              Account& account) const override {
    if (!closed.empty()) copy_cells(block.ground.cells, result);
    const Walls walls(block.ground, result, closed);
    Ground ground = walls.ground();
    Arena arena;
    if (options_.max_depth) ground.sinks = sinks_with_deep_pits(ground, arena);
    const Packet levels = block.edges == all_sides ? Packet() : block.answers.back();
    if (detail_ == Detail::none) return fill_level(ground, block.edges, levels, result);

    const std::vector<CellShape> shapes = options_.units.cells(block.top, ground.cells.rows);
    std::mutex mutex;
    fill_level(ground, block.edges, levels, {}, [&](const Window& tile, ConstCells filled) {
      Changes raised;
      raised.add_tile(ground.cells.part(tile), filled, std::span(shapes).subspan(tile.top),
                      options_.target);
      if (!result.empty() && (raised.cells > 0 || result.data != ground.cells.data))
        copy_cells(filled, result.part(tile));
      const std::lock_guard lock(mutex);
      account.raised += raised;
    });
  }

  static Mask sinks_with_deep_pits(const Ground& ground, Arena& arena) {
    const ConstCells cells = ground.cells;
    const GridView sinks(arena.take<std::uint8_t>(cells.rows * cells.stride).data(), cells.rows,
                         cells.columns, cells.stride);
    ground.sinks.empty() ? set_cells(sinks, 0) : copy_cells(ground.sinks, sinks);
    for (const Cell cell : find_deep_pits(ground)) sinks.data()[cell] = 1;
    return sinks;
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
    // The marks, a copy with a margin, and a copy for counting what stays undrained.
    const int copies = options_.only_sinks + (options_.max_depth && options_.may_have_walls());
    return {1 + copies * cell, 44, 0, 0, 0};
  }

  void change(const Block& block, const ClosedCells& closed, Cells result,
              Account&) const override {
    copy_cells(block.ground.cells, result);
    fill_sloping(Workspace(block.ground, result, closed));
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

  [[nodiscard]] Footprint own_footprint(double cell, double) const override {
    // The marks, a copy that is wider or has a margin, and a copy from which depths are measured.
    const int copies = (options_.only_sinks || cell == 1) + options_.max_depth.has_value();
    const double log = options_.max_depth || options_.max_cells ? 20 : 16;
    return {1 + copies * std::max(cell, 2.0),
            (options_.wants_slope() ? 32 : log) + (detail_ == Detail::records ? 40 : 0), 0, 0, 0};
  }

  void change(const Block& block, const ClosedCells& closed, Cells result,
              Account& account) const override {
    copy_cells(block.ground.cells, result);
    std::vector<CutStep> steps;
    {
      Workspace work(block.ground, result, closed);
      carve(work, {detail_ != Detail::none && measures_itself() ? &account : nullptr,
                   detail_ == Detail::records ? &steps : nullptr});
    }
    if (detail_ == Detail::records) account.cuts = find_cuts(block.ground, result, steps);
  }
};

}  // namespace

Account& Account::operator+=(const Account& other) {
  raised += other.raised;
  lowered += other.lowered;
  valid += other.valid;
  sinks += other.sinks;
  stranded += other.stranded;
  undrained += other.undrained;
  return *this;
}

std::unique_ptr<Verb> make_verb(Action action, const Options& options, Detail detail) {
  if (action == Action::carve) return std::make_unique<Carve>(action, options, detail);
  if (options.wants_slope()) return std::make_unique<SlopingFill>(action, options, detail);
  return std::make_unique<LevelFill>(action, options, detail);
}

Account run_in_memory(Action action, const Ground& ground, Cells result, Detail detail) {
  return ground.cells.empty() ? Account()
                              : make_verb(action, ground.options, detail)->finish({ground}, result);
}

}  // namespace spillpoint::terrain
