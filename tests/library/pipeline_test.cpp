#include "support/threads.hpp"

#include <array>
#include <numeric>
#include <stdexcept>

#include "support.hpp"

namespace spillpoint::tests {
namespace {

TEST(Pipeline, KeepsOrderAndThrowsForTheEarliestBlock) {
  for (const unsigned workers : {1, 2, 3, 8}) {
    for (const int first_bad : {0, 1, 77, 1000}) {
      std::vector<int> held(workers);
      std::vector<int> written;
      int next = 0;
      const auto take = [&](unsigned worker) { return (held[worker] = next++) < 200; };
      const auto work = [&](unsigned worker) {
        if (held[worker] >= first_bad) throw std::runtime_error(std::to_string(held[worker]));
      };
      const auto write = [&](unsigned worker) { written.push_back(held[worker]); };
      std::string failure = "1000";
      try {
        run_pipeline(workers, take, std::array{Stage{false, work}, Stage{true, write}});
      } catch (const std::runtime_error& error) {
        failure = error.what();
      }
      std::vector<int> wanted(std::min(first_bad, 200));
      std::iota(wanted.begin(), wanted.end(), 0);
      EXPECT_EQ(written, wanted);
      EXPECT_EQ(failure, std::to_string(first_bad));
    }
  }
}

}  // namespace
}  // namespace spillpoint::tests
