// A verb on a terrain, as rounds over blocks. In a round each block is summarised, the summaries
// are joined, and each block gets its answer. After the last round each block is finished. Nothing
// else passes between blocks, so they may be in memory, on a disk or on many machines. A terrain in
// memory is a single block, which has no neighbours and so needs no rounds.
//
// Some verbs need all the summaries in one place. After the rounds of joins, they go on with rounds
// in which a hub gathers the summaries, and is itself the answer to every block.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "fill/packets.hpp"
#include "ground/changes.hpp"
#include "pools/records.hpp"

namespace spillpoint::terrain {

class Hub;

/// A rectangle of a terrain, with its own masks. It is not empty.
struct Block {
  Ground ground;
  /// The sides that lie on the terrain's edge.
  Sides edges = all_sides;
  /// Its first row in the terrain, which decides the size of its cells.
  std::size_t top = 0;
  /// One for each round of joins that has ended.
  std::span<const Packet> answers = {};

  // These are for a verb with a hub, on a terrain of several blocks.

  std::size_t left = 0;
  /// The ground with the verb's halo, wherever the terrain has one, and the block's place in that.
  std::optional<Ground> with_halo = {};
  Window inside = {};
  const Hub* hub = nullptr;

  /// Once a verb has cut the channels into a copy: the cells as they were.
  ConstCells uncut = {};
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
    return stranded == 0 && (query.has_limits ? records.pools.empty() : raised.cells == 0);
  }

  /// Adds the counts of another block.
  Account& operator+=(const Account& other);
};

/// The memory that a verb needs besides the ground and its masks, in bytes for each cell.
struct Footprint {
  /// What a whole terrain always needs.
  double certain;
  /// What it may need besides, depending on the ground. It is measured on noise, flats and spirals.
  double allowance;
  /// A bound for a block of any ground, with its result.
  double in_blocks;
  /// For each cell of the rims that meet in one join.
  double joining;
  /// Not for each cell, but for each thread.
  double each_thread;
  /// The most that its hub can need, on any ground.
  double in_hub = 0;
};

/// Thrown by a hub that has counted what it would have to hold.
struct HubTooLarge : std::runtime_error {
  HubTooLarge(std::uint64_t count, double size)
      : runtime_error("there are too many pits for the memory"), pits(count), bytes(size) {}

  std::uint64_t pits;
  double bytes;
};

/// Blocks may be summarised while the summaries of others are added.
class Hub {
 public:
  virtual ~Hub() = default;

  [[nodiscard]] virtual bool needs_round() const = 0;
  /// How many rounds it needs at most, if its memory has no limit.
  [[nodiscard]] virtual std::size_t most_rounds() const = 0;
  virtual void add(const Packet& summary) = 0;
  virtual void end_round() = 0;
  /// Moves what it knows to the sum of the blocks' accounts, after the last block.
  virtual void complete(Account& account) = 0;

  /// Between two rounds, it can travel to a new hub of the same verb.
  [[nodiscard]] virtual Packet save() const = 0;
  virtual void load(const Packet& saved) = 0;
};

/// All methods may be called from several threads at once.
class Verb {
 public:
  virtual ~Verb() = default;

  /// Names the action or option for which the terrain must be one block, or returns null.
  [[nodiscard]] virtual const char* needs_whole() const = 0;
  /// `in_place` says that the result will overwrite the ground.
  [[nodiscard]] virtual Footprint footprint(CellType type, bool in_place) const = 0;

  /// Whether another round is needed. A verb that cannot know that in advance calls `whole` for the
  /// last round's summary of the whole terrain.
  [[nodiscard]] virtual bool needs_round(std::size_t rounds_done,
                                         const std::function<Packet()>& whole) const = 0;
  [[nodiscard]] virtual Packet summarise(const Block& block) const = 0;
  [[nodiscard]] virtual JoinedPackets join(GridView<const Packet> parts) const {
    return join_packets(parts);
  }
  /// Returns a part's answer, from what `join` kept for it and from its group's answer.
  [[nodiscard]] virtual Packet descend(const Packet& kept, const Packet& of_group) const {
    return descend_packets(kept, of_group);
  }

  /// How many cells a block must see beyond each of its sides. A verb with a halo has a hub.
  [[nodiscard]] virtual std::size_t halo() const { return 0; }
  /// The hub may hold `bytes`, and keeps a reference to the verb. `type` is that of the cells.
  [[nodiscard]] virtual std::unique_ptr<Hub> make_hub(Extent /*terrain*/, CellType /*type*/,
                                                      double /*bytes*/) const {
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
