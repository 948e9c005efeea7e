// Threads that work on the blocks of a stream at once, and take turns where order matters.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace spillpoint {

struct Stage {
  /// One block at a time, in the stream's order.
  bool in_order;
  std::function<void(unsigned worker)> run;
};

/// Each worker calls `take` for the next block, and carries it through the stages, until `take`
/// returns false. If calls throw, all earlier blocks are finished, and the exception of the
/// earliest is thrown here; so it is the same for any number of workers.
void run_relay(unsigned workers, const std::function<bool(unsigned worker)>& take,
               std::span<const Stage> stages);

}  // namespace spillpoint
