// A level fill that lists its outermost pools. In blocks, the levels come from a round of joins.
// Each block then lists the pools within it, and a hub lists those that cross between blocks. All
// the lists wait on the shelf, so the hub's memory follows the blocks' rims and not the pits.
#include "pools/merge.hpp"
#include "pools/outermost.hpp"
#include "pools/patches.hpp"
#include "terrain/block_labeller.hpp"
#include "terrain/verbs.hpp"

namespace spillpoint::terrain {
namespace {

/// What OutermostPools holds at its fullest for a catchment, as measured on noise and on a grid of
/// pits.
constexpr double catchment_bytes = 300;
/// Each rim cell has a label, and each ring cell two links. The crossing catchments need the rest,
/// unless the ground is full of equal levels.
constexpr RimBytes usual_rim_bytes = {.each = 12, .facing = 68};

struct ListingSummary {
  void fields(auto& visit) { visit(own, crossing); }

  PoolList own;
  CrossingCatchments crossing;
};

PoolList to_list(const Listing& listing) {
  PoolList list = {{}, listing.left_out};
  list.pools.reserve(listing.pools.size());
  for (const Pool& pool : listing.pools) list.pools.push_back(RankedPool::of(pool, pool.lowest));
  return list;
}

/// What all the blocks of a terrain use alike.
struct ListingTools {
  ListingTools(const Options& options, Extent size)
      : terrain(size), labeller(options, size, true), weights(Weights::of(options.units, size)) {}

  Extent terrain;
  BlockLabeller labeller;
  Weights weights;
};

/// It is shared with the blocks, which use its tools.
class ListingHub final : public Hub {
 public:
  ListingHub(const Options& options, const Partition& blocks, double bytes, Shelf& shelf)
      : tools_(options, blocks.terrain()),
        options_(options),
        blocks_(blocks),
        bytes_(bytes + usual_rim_bytes.in_all(blocks.terrain(), blocks.down(), blocks.across())),
        stage_(tools_.labeller.needs_round() ? Stage::rims : Stage::pools),
        merge_(shelf, options.query.wants_ids) {}

  [[nodiscard]] bool needs_round() const override { return stage_ != Stage::done; }
  [[nodiscard]] bool is_at_rims() const { return stage_ == Stage::rims; }
  [[nodiscard]] const ListingTools& tools() const { return tools_; }

  /// The final ids of a block's own pools, and then of its crossing catchments.
  Packet brief(std::size_t block) override {
    if (stage_ != Stage::done || !options_.query.wants_ids) return {};
    std::vector<std::uint32_t> ids = merge_.ids(block);
    for (const std::uint32_t id : crossing_ids_[block])
      ids.push_back(merge_.id(blocks_.size(), id));
    return pack(ids);
  }

  /// Past its memory, it only goes on counting, so that it can say how much it needs.
  void add(std::size_t, const Packet& packet) override {
    if (is_at_rims()) return tools_.labeller.add(packet);
    ListingSummary summary;
    unpack(packet, summary);
    merge_.add(summary.own);
    const TileCatchments& described = summary.crossing.described;
    // The lists are held twice as they are put together.
    crossing_bytes_ +=
        usual_rim_bytes.each * described.rim.size() + 48.0 * described.found.onward.size() +
        2.0 * (sizeof(CatchmentPass) + sizeof(Feet)) * described.found.passes.size() +
        catchment_bytes * described.found.bottoms.size();
    if (needed_bytes() > bytes_) return;
    water_.push_back(std::move(summary.crossing.water));
    described_.push_back(std::move(summary.crossing.described));
  }

  void end_round() override {
    if (is_at_rims()) {
      tools_.labeller.end_round();
      stage_ = Stage::pools;
      return;
    }
    if (needed_bytes() > bytes_)
      throw HubTooLarge("the pools between its blocks need", needed_bytes());
    list_crossing_pools();
    merge_.merge();
    stage_ = Stage::done;
  }

  void complete(Account& account) override { merge_.give_to(account.records); }

 private:
  enum class Stage { rims, pools, done };

  [[nodiscard]] double needed_bytes() const {
    return crossing_bytes_ + merge_.needed_bytes() + tools_.labeller.bytes();
  }

  void list_crossing_pools() {
    const Extent all = tools_.terrain;
    OutermostPools pools(std::move(described_), {0, 0, all.rows, all.columns}, all, options_,
                         tools_.weights);
    for (std::size_t block = 0; block < blocks_.size(); ++block) {
      pools.add_water(blocks_[block], water_[block]);
      crossing_ids_.emplace_back(options_.query.wants_ids ? water_[block].size() : 0);
      release(water_[block]);
    }
    merge_.add(to_list(pools.list()));
    for (std::size_t block = 0; block < blocks_.size(); ++block) {
      std::vector<std::uint32_t>& ids = crossing_ids_[block];
      std::ranges::transform(pools.seams().leaves_of(blocks_[block]).last(ids.size()), ids.begin(),
                             [&](Node catchment) { return pools.id_of(catchment); });
    }
  }

  ListingTools tools_;
  const Options& options_;
  Partition blocks_;
  double bytes_;
  Stage stage_;
  PoolMerge merge_;
  double crossing_bytes_ = 0;

  // These are by block.

  std::vector<TileCatchments> described_;
  std::vector<std::vector<CatchmentWater>> water_;
  std::vector<std::vector<std::uint32_t>> crossing_ids_;  // In the hub's own list.
};

class ListingFill final : public VerbWithAccount {
 public:
  using VerbWithAccount::VerbWithAccount;

  [[nodiscard]] std::unique_ptr<Hub> make_hub(const Partition& blocks, CellType, double bytes,
                                              Shelf& shelf) const override {
    return std::make_unique<ListingHub>(options_, blocks, bytes, shelf);
  }

 private:
  [[nodiscard]] Schedule own_schedule() const override {
    return {.joins = 1, .has_hub = true, .shares_hub = true, .halo = rain_halo};
  }
  [[nodiscard]] bool measures_itself() const override { return true; }
  [[nodiscard]] bool keeps_ground() const override { return false; }

  [[nodiscard]] Footprint own_footprint(double cell, double key) const override {
    const Footprint level = level_footprint(cell, key);
    // Noise has a pit in every ninth cell, or with four neighbours in every fifth. At worst it is
    // every fourth or every second.
    const double often = options_.has_diagonals() ? 0.12 : 0.21;
    const double most = options_.has_diagonals() ? 0.25 : 0.5;
    return {.certain = 2,
            .allowance = level.allowance + often * catchment_bytes,
            // The labels, the ids, a copy for raising the walls, and the pools.
            .in_blocks = level.in_blocks + 6 + cell + most * catchment_bytes,
            .joining = level.joining,
            .in_hub = most * catchment_bytes,
            .rims = usual_rim_bytes,
            .hub_share = 0.5};
  }

  static const ListingHub& hub_of(const Block& block) {
    return dynamic_cast<const ListingHub&>(*block.told.hub);
  }

  /// Fills a block, and lists its own pools. `crossing` is null for a whole terrain. If ids are
  /// wanted, the account gets them as OutermostPools numbers them.
  Listing fill_and_list(const ListingTools& tools, const Block& block, const ClosedCells& closed,
                        Cells result, Account& account, CrossingCatchments* crossing) const {
    const Window place = block.place();
    Arena arena;
    std::vector<TileCatchments> tiles;
    const LabelledBlock labelled = tools.labeller.label(block, closed, arena, &tiles);
    OutermostPools pools(std::move(tiles), place, tools.terrain, options_, tools.weights);

    std::vector<std::uint32_t>& ids = account.records.ids;
    ids.resize(options_.query.wants_ids ? place.cells() : 0);
    const GridView wet(ids.data(), ids.empty() ? 0 : place.rows, place.columns);
    raise_to_levels(block, closed, result, {}, account,
                    [&](const Window& tile, const Ground& ground, ConstCells filled) {
                      pools.add_water(labelled.tile(pools.seams(), tile), ground, filled,
                                      crop(wet, tile));
                    });
    if (crossing != nullptr) *crossing = pools.take_crossing();
    Listing listing = pools.list();
    for (std::uint32_t& id : ids) id = pools.id_of(id);
    return listing;
  }

  [[nodiscard]] Packet summarise_for_hub(const Block& block,
                                         const ClosedCells& closed) const override {
    const ListingTools& tools = hub_of(block).tools();
    if (hub_of(block).is_at_rims()) return tools.labeller.summarise(block, closed);
    require_doubles(block.ground);
    Arena arena;
    const ConstCells cells = block.ground.cells;
    const Cells room = closed.empty() ? Cells() : take_cells(arena, cells.type, cells.extent());
    Account unused;
    ListingSummary summary;
    summary.own = to_list(fill_and_list(tools, block, closed, room, unused, &summary.crossing));
    return pack(summary);
  }

  void change(const Block& block, const ClosedCells& closed, Cells result, const TileWatcher&,
              Account& account) const override {
    if (block.edges == all_sides) return change_whole(block, closed, result, account);
    if (!options_.query.wants_ids) return raise_to_levels(block, closed, result, {}, account);
    CrossingCatchments crossing;
    const Listing listing =
        fill_and_list(hub_of(block).tools(), block, closed, result, account, &crossing);
    std::vector<std::uint32_t> listed;
    unpack(block.told.brief, listed);
    if (listed.size() != listing.pools.size() + crossing.water.size()) throw GroundChanged();
    for (std::uint32_t& id : account.records.ids) id = id == 0 ? 0 : listed[id - 1];
  }

  void change_whole(const Block& block, const ClosedCells& closed, Cells result,
                    Account& account) const {
    const Ground& ground = block.ground;
    if (fits_doubles(ground)) {
      Listing listing =
          fill_and_list({options_, ground.cells.extent()}, block, closed, result, account, nullptr);
      account.records.pools = std::move(listing.pools);
      account.records.left_out = listing.left_out;
      return;
    }
    // The tree compares doubles, so the pools of larger integers are taken from the raised cells.
    Arena arena;
    const Cells filled = take_cells(arena, ground.cells.type, ground.cells.extent());
    raise_to_levels(block, closed, filled, {}, account);
    account.records = find_raised_patches(ground, filled, closed);
    if (!result.empty()) copy_cells(filled, result);
  }
};

}  // namespace

std::unique_ptr<Verb> make_listing_fill(Action action, const Options& options) {
  return std::make_unique<ListingFill>(action, options, Detail::records);
}

}  // namespace spillpoint::terrain
