// Runs a verb's rounds for a driver that visits the blocks. The packets wait on a shelf, which the
// driver may keep on disk, and only four at a time are in memory to be joined.
#pragma once

#include <mutex>
#include <vector>

#include "fill/join_tree.hpp"
#include "terrain/verb.hpp"

namespace spillpoint::terrain {

/// During a round, any thread may ask what a block is told, even while summaries are added.
class Rounds {
 public:
  /// The verb's hub may hold `hub_bytes`. Keeps references to the verb and the shelf.
  Rounds(const Verb& verb, const Partition& blocks, CellType type, double hub_bytes, Shelf& shelf)
      : schedule_(verb.schedule()),
        hub_(blocks.size() > 1 ? verb.make_hub(blocks, type, hub_bytes, shelf) : nullptr),
        tree_({blocks.down(), blocks.across()}, 2),
        shelf_(shelf) {
    begin_round();
  }

  [[nodiscard]] bool needs_another() const {
    return tree_.pieces() > 1 &&
           (is_for_hub_ || answers_.size() < schedule_.joins + schedule_.joins_after_hub);
  }

  [[nodiscard]] bool is_due(std::size_t block) const;
  /// Ask it once for each visit to the block.
  [[nodiscard]] Told tell(std::size_t block);
  /// Takes the summaries of the blocks that were due, in row order.
  void add_summary(std::size_t block, const Packet& summary);
  void end_round();

  /// Call it with the sum of the blocks' accounts, after the last block.
  void complete(Account& account) {
    if (hub_) hub_->complete(account);
  }

  /// The most rim cells that meet in one join, for blocks of this size.
  static std::size_t longest_joined_rims(Extent terrain, Extent block, bool wraps);

 private:
  [[nodiscard]] bool has_hub_begun() const { return hub_ && answers_.size() >= schedule_.joins; }
  void begin_round() { is_for_hub_ = has_hub_begun() && hub_->needs_round(); }
  void join();

  Schedule schedule_;
  std::unique_ptr<Hub> hub_;
  mutable std::mutex hub_mutex_;
  bool is_for_hub_ = false;
  JoinTree tree_;
  Shelf& shelf_;
  std::vector<Shelf::Place> nodes_;
  std::vector<std::vector<Shelf::Place>> answers_;  // By round and block.
};

}  // namespace spillpoint::terrain
