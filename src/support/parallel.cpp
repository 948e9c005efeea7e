#include "support/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

namespace spillpoint {
namespace {

unsigned usable_cores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::thread::hardware_concurrency();
}

}  // namespace

unsigned worker_count(unsigned requested, std::size_t jobs) {
  if (jobs <= 1) return 1;
  return std::clamp<std::size_t>(requested == 0 ? usable_cores() : requested, 1, jobs);
}

void run_jobs(unsigned workers, std::size_t jobs,
              const std::function<void(unsigned worker, std::size_t job)>& run) {
  // Each worker begins on a share of its own and then helps with the others. That keeps threads off
  // neighbouring tiles, where they would fight over cache lines.
  std::vector<std::atomic<std::size_t>> begun(workers);
  std::atomic<bool> failed = false;
  std::vector<std::exception_ptr> failures(workers);
  const auto work = [&](unsigned worker) {
    try {
      for (unsigned turn = 0; turn < workers; ++turn) {
        const std::size_t share = (worker + turn) % workers;
        const std::size_t first = jobs * share / workers;
        const std::size_t size = jobs * (share + 1) / workers - first;
        for (std::size_t i = 0; !failed && (i = begun[share]++) < size;) run(worker, first + i);
      }
    } catch (...) {
      failures[worker] = std::current_exception();
      failed = true;
    }
  };
  {
    std::vector<std::jthread> threads;
    try {
      for (unsigned worker = 1; worker < workers; ++worker) threads.emplace_back(work, worker);
    } catch (const std::system_error&) {
      // The system has no more threads to give; those that started do all the jobs.
    }
    work(0);
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace spillpoint
