// Threads live for one call: pools and OpenMP do not survive the fork() that Python users make.
#pragma once

#include <cstddef>
#include <functional>

namespace spillpoint {

/// How many workers to give `jobs` jobs: at least one. A request of 0 means all usable cores.
unsigned worker_count(unsigned requested, std::size_t jobs);

/// Calls `run(worker, job)` once for each job, in no fixed order. No two calls with one `worker`
/// overlap. If calls throw, the jobs not yet begun are dropped and one exception is thrown here.
void run_jobs(unsigned workers, std::size_t jobs,
              const std::function<void(unsigned worker, std::size_t job)>& run);

}  // namespace spillpoint
