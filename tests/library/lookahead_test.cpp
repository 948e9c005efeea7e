#include "carve/lookahead.hpp"

#include <stdexcept>
#include <thread>

#include "ground.hpp"
#include "support/threads.hpp"

namespace spillpoint::tests {
namespace {

/// Walks at random over the waypoints of a few sectors, until it tires or meets an earlier way.
class RandomWalker final : public terrain::WaySearcher {
 public:
  RandomWalker(unsigned sectors, std::size_t failing_way = SIZE_MAX)
      : is_crossed_(sectors * waypoints), failing_way_(failing_way) {}

  void add_crossed(std::span<const terrain::Stop> stops) override {
    for (const terrain::Stop stop : stops)
      is_crossed_[stop.sector * waypoints + stop.waypoint] = true;
  }

  std::optional<terrain::PlannedWay> find(std::size_t number, terrain::Reached& reached,
                                          const std::function<bool()>& is_wanted) override {
    if (number == failing_way_) throw std::runtime_error("this search fails");
    Random random(number);
    terrain::PlannedWay way;
    for (std::size_t steps = 1 + random() % 40; steps > 0; --steps) {
      const std::size_t place = random() % is_crossed_.size();
      const terrain::Stop stop = {static_cast<std::uint32_t>(place / waypoints),
                                  static_cast<std::uint16_t>(place % waypoints), false};
      reached.try_emplace(stop.sector, waypoints).first->second[stop.waypoint] = true;
      if (is_crossed_[place]) break;
      way.stops.push_back(stop);
      if (steps % 8 != 0) continue;
      std::this_thread::yield();  // This lets the others get ahead, even on one core.
      if (!is_wanted()) return std::nullopt;
    }
    way.expansions = way.stops.size();
    return way;
  }

 private:
  static constexpr std::size_t waypoints = 1000;

  std::vector<bool> is_crossed_;
  std::size_t failing_way_;
};

TEST(Lookahead, AnyThreadsAcceptTheWaysThatOneWouldFind) {
  constexpr std::size_t ways = 500;
  for (const unsigned sectors : {1, 10, 200}) {
    std::vector<std::uint64_t> wanted;
    RandomWalker alone(sectors);
    for (std::size_t number = 0; number < ways; ++number) {
      terrain::Reached reached;
      const terrain::PlannedWay way = alone.find(number, reached, [] { return true; }).value();
      alone.add_crossed(way.crossed());
      wanted.push_back(way.expansions);
    }
    for (const unsigned threads : {1, 2, 7}) {
      for (const std::size_t count : {ways, std::size_t{100}}) {
        std::vector<std::uint64_t> found;
        terrain::Lookahead lookahead(ways, [&](std::size_t number, const auto& way) {
          EXPECT_EQ(number, found.size());
          found.push_back(way.expansions);
          return count == ways || found.size() < count;
        });
        run_jobs(threads, threads, [&](unsigned, std::size_t) {
          RandomWalker walker(sectors);
          lookahead.work(walker);
        });
        EXPECT_EQ(found, std::vector(wanted.begin(), wanted.begin() + count));
        EXPECT_EQ(lookahead.accepted(), count);
      }
    }
  }
}

TEST(Lookahead, ASearchThatThrowsStopsAllThreads) {
  terrain::Lookahead lookahead(500, [](std::size_t, const auto&) { return true; });
  const auto work = [&](unsigned, std::size_t) {
    RandomWalker walker(10, 130);
    lookahead.work(walker);
  };
  EXPECT_THROW(run_jobs(4, 4, work), std::runtime_error);
  EXPECT_LE(lookahead.accepted(), 130U);
}

}  // namespace
}  // namespace spillpoint::tests
