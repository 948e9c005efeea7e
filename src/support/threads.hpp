// Running work on several threads. They live for one call, because thread pools and OpenMP do not
// survive the fork() that Python users make.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

namespace spillpoint {

/// How many cores a container's quota of processor time amounts to. `root` holds proc and sys.
unsigned cores_by_quota(const std::string& root);

/// Gives the calling thread a function that may throw to stop its work, or null for none.
void set_interruption_check(void (*check)());
/// Calls that function. Long loops do so now and then.
void allow_interruption();

/// Lets a loop allow an interruption once in many steps.
class Heartbeat {
 public:
  void step() {
    if (++steps_ == 0) allow_interruption();
  }

 private:
  std::uint16_t steps_ = 0;
};

/// How many workers to give `jobs` jobs: at least one. A request of 0 means all usable cores.
unsigned worker_count(unsigned requested, std::size_t jobs);

/// Calls `run(worker, job)` once for each job, in no fixed order. No two calls with one `worker`
/// overlap. If calls throw, the jobs not yet begun are dropped and one exception is thrown here.
void run_jobs(unsigned workers, std::size_t jobs,
              const std::function<void(unsigned worker, std::size_t job)>& run);

/// Work of many short steps would spend much of its time on starting threads. While a crew exists,
/// the thread that made it keeps its helpers from one run_jobs to the next. They end with the crew,
/// so it must be a local variable. A crew that is made within another's life shares its helpers.
class Crew {
 public:
  class Helpers;

  Crew();
  ~Crew();

 private:
  std::unique_ptr<Helpers> helpers_;
};

constexpr std::size_t range_length = 1 << 12;

/// Calls `run(first, end)` for ranges that cover `count` small items, on up to `threads` threads.
/// All but the last have `range_length` items, however many threads there are.
void run_ranges(unsigned threads, std::size_t count,
                const std::function<void(std::size_t first, std::size_t end)>& run);

/// One step of a pipeline.
struct Stage {
  /// Whether the stage takes one item at a time, in the stream's order.
  bool in_order;
  std::function<void(unsigned worker)> run;
};

/// Works on several items of a stream at once. Each worker calls `take` for the next item and
/// carries it through the stages, until `take` returns false. If calls throw, all earlier items are
/// finished and the earliest exception is thrown here, so it is the same for any number of workers.
void run_pipeline(unsigned workers, const std::function<bool(unsigned worker)>& take,
                  std::span<const Stage> stages);

}  // namespace spillpoint
