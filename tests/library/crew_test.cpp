#include <atomic>
#include <chrono>
#include <latch>
#include <stdexcept>
#include <thread>
#include <utility>

#include "support.hpp"
#include "support/threads.hpp"

namespace spillpoint::tests {
namespace {

/// Runs one job on each of `workers` threads at once, and returns how many of them were new.
int count_new_helpers(unsigned workers) {
  static thread_local bool has_worked = false;
  std::latch all_here(workers);
  std::atomic<int> fresh = 0;
  run_jobs(workers, workers, [&](unsigned worker, std::size_t) {
    fresh += worker != 0 && !std::exchange(has_worked, true);
    all_here.arrive_and_wait();
  });
  return fresh;
}

TEST(ThreadCrew, KeepsItsHelpersForItsLifeAndNoLonger) {
  {
    const Crew crew;
    EXPECT_EQ(count_new_helpers(3), 2);
    EXPECT_EQ(count_new_helpers(2), 0);
    {
      const Crew inner;
      EXPECT_EQ(count_new_helpers(5), 2);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));  // The helpers fall asleep.
    EXPECT_EQ(count_new_helpers(5), 0);
  }
  EXPECT_EQ(count_new_helpers(3), 2);
  EXPECT_EQ(count_new_helpers(3), 2);
}

TEST(ThreadCrew, RunsEachJobOnceAndNoWorkerTwiceAtATime) {
  const Crew crew;
  for (unsigned step = 0; step < 2000; ++step) {
    const unsigned workers = 1 + step % 7;
    std::vector<int> runs(step % 23);
    std::vector<std::atomic<int>> busy(workers);
    run_jobs(workers, runs.size(), [&](unsigned worker, std::size_t job) {
      EXPECT_EQ(busy.at(worker)++, 0);
      ++runs[job];
      std::this_thread::yield();
      --busy[worker];
    });
    ASSERT_EQ(runs, std::vector<int>(runs.size(), 1));
  }
}

TEST(ThreadCrew, ServesJobsThatHaveJobsOfTheirOwnAndOutlivesAFailure) {
  const Crew crew;
  const auto fail = [](unsigned, std::size_t job) {
    if (job == 5) throw std::range_error("job 5");
  };
  EXPECT_THROW(run_jobs(3, 9, fail), std::range_error);
  std::atomic<int> fresh = 0;
  run_jobs(3, 6, [&](unsigned, std::size_t) { fresh += count_new_helpers(2); });
  EXPECT_EQ(fresh, 6);
}

}  // namespace
}  // namespace spillpoint::tests
