// A verb on a terrain, as rounds over blocks. In a round each block is summarised, the summaries
// are joined, and each block gets its answer. After the last round each block is finished. Nothing
// else passes between blocks, so they may be in memory, on a disk or on many machines. A terrain in
// memory is a single block, which has no neighbours and so needs no rounds.
//
// Some verbs need all the summaries in one place. After the rounds of joins, they go on with the
// rounds of a hub (hub.hpp).
#pragma once

#include <memory>
#include <span>

#include "fill/packets.hpp"
#include "ground/changes.hpp"
#include "pools/records.hpp"
#include "support/shelf.hpp"
#include "terrain/hub.hpp"

namespace spillpoint::terrain {

/// What the rounds so far have told a block.
struct Told {
  /// One for each round of joins that has ended.
  std::vector<Packet> answers;
  /// Whether the block's next summary goes to the hub.
  bool is_for_hub = false;
  Packet brief;
  /// It is null unless the verb shares its hub.
  const Hub* hub = nullptr;
};

/// A rectangle of a terrain, with its own masks. It is not empty.
struct Block {
  Ground ground;
  /// The sides that lie on the terrain's edge.
  Sides edges = all_sides;
  /// Its first row and column in the terrain.
  std::size_t top = 0;
  std::size_t left = 0;
  /// The ground with the verb's halo, wherever the terrain has one, and the block's place in that.
  std::optional<Ground> with_halo = {};
  Window inside = {};
  Told told = {};

  /// Once a verb has cut the channels into a copy: the cells as they were.
  ConstCells uncut = {};

  [[nodiscard]] Window place() const {
    return {top, left, ground.cells.rows, ground.cells.columns};
  }
};

/// How much a verb must tell of what it did. Each includes those before it.
enum class Detail {
  none,
  verdict,  // The changes, and for a check, how many cells do not drain.
  totals,   // All the counts of an Account.
  records   // Each pool or cut, as the options' query asks.
};

struct Account : Movement, Census {
  std::uint64_t stranded = 0;  // Valid cells that can reach no outlet.
  /// The stranded cells, and those under water: in the ground for a check, and else in the result.
  std::uint64_t undrained = 0;
  /// A carve lowered the rim of a deep pit that it kept, so a check with that limit now fails.
  bool left_shallow_pit = false;
  /// The deepest cut that no channel made.
  Value deepest_free_cut = 0;
  /// No draining surface lowers the ground by less than this in all.
  std::optional<Value> least_cut;
  /// A block of several has only its ids.
  Records records;

  /// A check's verdict. Pools that fall short of the query's limits do not count.
  [[nodiscard]] bool drains(const Query& query) const {
    return stranded == 0 && (query.has_limits ? records.pool_count() == 0 : raised.cells == 0);
  }

  /// Adds the counts of another block.
  Account& operator+=(const Account& other);
};

/// The memory that a verb needs besides the ground and its masks, in bytes for each cell.
struct Footprint {
  /// What a whole terrain always needs.
  double certain = 0;
  /// What it may need besides, depending on the ground. It is measured on noise, flats and spirals.
  double allowance = 0;
  /// Not for each cell, but for each row and each column of a whole terrain, whose copies are
  /// padded.
  double each_row = 0;
  double each_column = 0;
  /// A bound for a block of any ground, with its result.
  double in_blocks = 0;
  /// For each cell of the rims that meet in one join.
  double joining = 0;
  /// Not for each cell, but for each thread.
  double each_thread = 0;
  /// The most that its hub can need on any ground, and what it needs on ground with few pits.
  double in_hub = 0;
  double often_in_hub = 0;
  /// What the hub needs besides.
  RimBytes rims = {};
  /// How much of the spare memory the hub gets, since what it needs is not known in advance.
  double hub_share = 0.8;
};

/// How a verb goes through a terrain of several blocks.
struct Schedule {
  std::size_t joins = 0;
  bool has_hub = false;
  bool shares_hub = false;
  std::size_t joins_after_hub = 0;
  /// How many cells a block must see beyond each of its sides.
  std::size_t halo = 0;
  /// Blocks must begin at rows and columns that are multiples of this.
  std::size_t grain = 1;
};

/// All methods may be called from several threads at once.
class Verb {
 public:
  virtual ~Verb() = default;

  /// Names the option for which the terrain must be one block, or returns null.
  [[nodiscard]] virtual const char* needs_whole() const = 0;
  /// `in_place` says that the result will overwrite the ground.
  [[nodiscard]] virtual Footprint footprint(CellType type, bool in_place) const = 0;

  [[nodiscard]] virtual Schedule schedule() const = 0;
  /// The summaries of a round of joins go to join_packets.
  [[nodiscard]] virtual Packet summarise(const Block& block) const = 0;
  /// The hub may hold `bytes`, and keeps references to the verb and the shelf. `type` is that of
  /// the cells.
  [[nodiscard]] virtual std::unique_ptr<Hub> make_hub(const Partition& /*blocks*/,
                                                      CellType /*type*/, double /*bytes*/,
                                                      Shelf& /*shelf*/) const {
    return nullptr;
  }

  /// `result` may be the block's ground, or empty if only the account is wanted.
  [[nodiscard]] virtual Account finish(const Block& block, Cells result) const = 0;
};

/// The options must have passed check_options, and must be those of every block's ground.
std::unique_ptr<Verb> make_verb(Action action, const Options& options, Detail detail);

/// Runs a verb on a whole terrain, which may be empty.
Account run_in_memory(Action action, const Ground& ground, Cells result, Detail detail);

}  // namespace spillpoint::terrain
