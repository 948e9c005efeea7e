// What the verbs share.
#pragma once

#include "fill/deep_pits.hpp"
#include "fill/fill.hpp"
#include "terrain/verb.hpp"

namespace spillpoint::terrain {

/// It makes the rounds that find the walls and the deep pits, and completes the account.
class VerbWithAccount : public Verb {
 public:
  VerbWithAccount(Action action, Options options, Detail detail)
      : action_(action), options_(std::move(options)), detail_(detail) {}

  [[nodiscard]] const char* needs_whole() const override { return nullptr; }
  [[nodiscard]] Footprint footprint(CellType type, bool in_place) const override;
  [[nodiscard]] Schedule schedule() const override;
  [[nodiscard]] Packet summarise(const Block& block) const override;
  [[nodiscard]] Account finish(const Block& block, Cells result) const override;

 protected:
  /// Its joins are those of the level fill, which follow the ones about walls and deep pits.
  [[nodiscard]] virtual Schedule own_schedule() const = 0;
  /// Here and in `change`, the deep pits of a fill are among the block's sinks.
  [[nodiscard]] virtual Packet summarise_for_hub(const Block& /*block*/,
                                                 const ClosedCells& /*closed*/) const {
    return {};
  }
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

  /// Sees a tile's ground, with any walls raised, and its fill, from several threads at once.
  using FillObserver =
      std::function<void(const Window& tile, const Ground& ground, ConstCells filled)>;
  /// The `change` of a level fill. `result` may be empty only if no cell is closed.
  void raise_to_levels(const Block& block, const ClosedCells& closed, Cells result,
                       const TileWatcher& watch, Account& account,
                       const FillObserver& observe = {}) const;

  [[nodiscard]] bool with_records() const { return detail_ == Detail::records; }
  [[nodiscard]] Footprint level_footprint(double cell_bytes, double key_bytes) const;
  /// The answer of the level fill's round, or an empty one for a whole terrain.
  [[nodiscard]] Packet levels_of(const Block& block) const;

  Action action_;
  Options options_;
  Detail detail_;

 private:
  [[nodiscard]] bool keeps_deep_pits() const {
    return options_.max_depth && action_ != Action::carve;
  }
  /// Whether limits leave water, which only another fill can count.
  [[nodiscard]] bool recounts() const;
  [[nodiscard]] Mask sinks_of(const Block& block, const ClosedCells& closed, Arena& arena) const;
  [[nodiscard]] std::uint64_t count_undrained(const Block& block, const ClosedCells& closed,
                                              ConstCells heights) const;
  /// Takes a block whose channels are cut.
  [[nodiscard]] Account finish_cut_block(const Block& block, Cells result) const;
};

/// Returns a block's sinks with its deep pits added, if the options have a depth limit. `answer` is
/// as for find_deep_pits.
Mask find_sinks(const Ground& ground, const ClosedCells& closed, Arena& arena,
                const BlockPlace& place = {}, const Packet& answer = {});

/// A level fill that lists its outermost pools.
std::unique_ptr<Verb> make_listing_fill(Action action, const Options& options);
/// A fill from the whole tree of pools.
std::unique_ptr<Verb> make_pool_fill(Action action, const Options& options, Detail detail);
std::unique_ptr<Verb> make_sloping_fill(Action action, const Options& options, Detail detail);
std::unique_ptr<Verb> make_carve(const Options& options, Detail detail);

}  // namespace spillpoint::terrain
