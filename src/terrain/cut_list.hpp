// The list of a carve's cuts, from blocks. Most cuts lie within one block, which makes their
// records itself and drops those that fall short of the limits. It sends the steps of the others to
// the hub. So the hub holds the listed cuts, and steps in proportion to the blocks' rims.
#pragma once

#include <span>
#include <vector>

#include "pools/cuts.hpp"
#include "terrain/hub.hpp"

namespace spillpoint::terrain {

/// A block's part of the list.
class BlockCuts {
 public:
  BlockCuts(CutTrail trail, std::span<const Cell> cut_from_outside, const Window& place,
            Extent terrain, const Options& options);

  [[nodiscard]] Packet summary() &&;
  /// Gives each cell of the block its id. `listed` is what CutList::ids_for returns.
  [[nodiscard]] std::vector<std::uint32_t> ids(std::span<const std::uint32_t> listed) &&;

 private:
  Window place_;
  std::size_t columns_;
  CutTrail own_;
  CutTrail shared_;
  Records records_;
};

/// The hub's part. Keeps references to its arguments.
class CutList {
 public:
  CutList(const Options& options, const Partition& blocks) : options_(options), blocks_(blocks) {}

  /// Takes the blocks in order. Past `bytes` it only goes on counting, so that it can say how much
  /// it needs.
  void add(const Packet& summary, double bytes);
  [[nodiscard]] double needed_bytes() const { return needed_; }

  /// Call it once all the blocks are added.
  void rank();
  /// The ids of a block's own cuts, and then those of its shared cells.
  [[nodiscard]] std::vector<std::uint32_t> ids_for(std::size_t block) const;
  void move_to(Records& records);

 private:
  const Options& options_;
  const Partition& blocks_;
  double needed_ = 0;
  std::vector<std::vector<Cut>> own_cuts_;  // By block.
  CutTrail shared_;
  Records records_;
  std::vector<std::vector<std::uint32_t>> ids_;  // By block.
};

}  // namespace spillpoint::terrain
