#include "carve/cost_queue.hpp"

#include <set>

#include "support.hpp"

namespace spillpoint::tests {
namespace {

TEST(CostQueue, GivesItemsCheapestFirst) {
  struct Item {
    float cost;
    int name;
  };
  Random random(30);
  terrain::CostQueue<Item> queue;
  for (const int steps : {20000, 50, 3000}) {
    queue.clear();
    std::set<std::pair<float, int>> wanted;
    for (int step = 0; step < steps || !wanted.empty(); ++step) {
      ASSERT_EQ(queue.empty(), wanted.empty());
      if (step < steps && (wanted.empty() || random() % 5 < 3)) {
        const float cost = step % 99 == 0 ? INFINITY : static_cast<float>(random() % 200) / 8;
        queue.push({cost, step});
        wanted.emplace(cost, step);
      } else {
        const Item item = queue.pop();
        ASSERT_EQ(item.cost, wanted.begin()->first);
        ASSERT_EQ(wanted.erase({item.cost, item.name}), 1U);
      }
    }
  }
}

}  // namespace
}  // namespace spillpoint::tests
