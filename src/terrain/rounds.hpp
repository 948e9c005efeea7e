// Runs a verb's rounds for a driver that visits the blocks. The packets wait on a shelf, which the
// driver may keep on disk, and only four at a time are in memory to be joined.
#pragma once

#include <vector>

#include "fill/join_tree.hpp"
#include "terrain/verb.hpp"

namespace spillpoint::terrain {

/// Bytes by their offset. A range is read as it was written, perhaps by several threads at once.
struct Shelf {
  std::function<void(std::uint64_t offset, std::span<const char> bytes)> write;
  std::function<void(std::uint64_t offset, std::span<char> bytes)> read;
};

class Rounds {
 public:
  /// `blocks` counts them down and across. `hub` is the verb's, or null. Both must outlive this.
  Rounds(const Verb& verb, Extent blocks, Shelf shelf, Hub* hub = nullptr)
      : verb_(verb), hub_(hub), tree_(blocks, 2), shelf_(std::move(shelf)) {}

  [[nodiscard]] bool needs_another() const {
    return tree_.pieces() > 1 && (needs_join() || (hub_ != nullptr && hub_->needs_round()));
  }

  /// Takes the blocks' summaries in row order.
  void add_summary(const Packet& summary) {
    if (nodes_.empty() && !needs_join()) return hub_->add(summary);
    nodes_.push_back(put(summary));
  }

  /// Joins the summaries, which ends a round.
  void end_round();

  /// Returns a block's answers so far. Any thread may call it, even while summaries are added.
  [[nodiscard]] std::vector<Packet> answers(std::size_t block) const;

  /// The most rim cells that meet in one join, for blocks of this size.
  static std::size_t longest_joined_rims(Extent terrain, Extent block, bool wraps);

 private:
  struct Place {
    std::uint64_t offset = 0;
    std::size_t size = 0;
  };

  [[nodiscard]] bool needs_join() const {
    return verb_.needs_round(answers_.size(), [&] { return get(whole_); });
  }
  Place put(const Packet& packet);
  [[nodiscard]] Packet get(Place place) const;

  const Verb& verb_;
  Hub* hub_;
  JoinTree tree_;
  Shelf shelf_;
  std::uint64_t used_ = 0;
  std::vector<Place> nodes_;
  Place whole_;
  std::vector<std::vector<Place>> answers_;  // By round and block.
};

}  // namespace spillpoint::terrain
