// What the verbs share, and the level fill, on which the fill from the tree of pools builds.
#pragma once

#include "fill/fill.hpp"
#include "terrain/verb.hpp"

namespace spillpoint::terrain {

/// It makes the rounds that find the walls, and completes the account.
class VerbWithAccount : public Verb {
 public:
  VerbWithAccount(Action action, Options options, Detail detail)
      : action_(action), options_(std::move(options)), detail_(detail) {}

  [[nodiscard]] Footprint footprint(CellType type, bool in_place) const override;
  [[nodiscard]] bool needs_round(std::size_t rounds_done,
                                 const std::function<Packet()>& whole) const override;
  [[nodiscard]] Packet summarise(const Block& block) const override;
  [[nodiscard]] Account finish(const Block& block, Cells result) const override;

 protected:
  /// Summarises a block whose walls are known.
  [[nodiscard]] virtual Packet summarise_within(const Block& block,
                                                const ClosedCells& closed) const;
  /// Writes the result, and any records.
  virtual void change(const Block& block, const ClosedCells& closed, Cells result,
                      const TileWatcher& watch, Account& account) const = 0;
  /// Whether `change` can show each tile to `watch`, which saves reading the ground once more.
  [[nodiscard]] virtual bool watches_tiles() const { return false; }
  /// Whether `change` adds its changes to the account.
  [[nodiscard]] virtual bool measures_itself() const = 0;
  /// Whether the ground is needed after the result is written.
  [[nodiscard]] virtual bool keeps_ground() const {
    return detail_ == Detail::records || (detail_ != Detail::none && !measures_itself());
  }
  [[nodiscard]] virtual Footprint own_footprint(double cell_bytes, double key_bytes) const = 0;

  Action action_;
  Options options_;
  Detail detail_;

 private:
  /// Takes a block whose channels are cut.
  [[nodiscard]] Account finish_cut_block(const Block& block, Cells result) const;
};

/// Returns the ground's sinks with its deep pits added. Its walls must have been raised.
Mask sinks_with_deep_pits(const Ground& ground, Arena& arena);

/// The same for ground whose walls are still missing cells. Without a depth limit it is the sinks.
Mask find_sinks(const Ground& ground, const ClosedCells& closed, Arena& arena);

/// Fills and lists the pools from their tree.
std::unique_ptr<Verb> make_pool_fill(Action action, const Options& options, Detail detail);

}  // namespace spillpoint::terrain
