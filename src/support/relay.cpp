#include "support/relay.hpp"

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <vector>

#include "support/parallel.hpp"

namespace spillpoint {
namespace {

/// Whose turn it is at each stage, and the block at which the stream stops.
class Turns {
 public:
  explicit Turns(std::size_t stages) : next_block_(stages) {}

  std::uint64_t draw() {
    const std::lock_guard lock(mutex_);
    return drawn_++;
  }

  /// Returns false if the turn will never come.
  bool wait(std::size_t stage, std::uint64_t block) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return next_block_[stage] == block || block >= end_; });
    return block < end_;
  }

  void pass(std::size_t stage) {
    const std::lock_guard lock(mutex_);
    ++next_block_[stage];
    changed_.notify_all();
  }

  void stop_at(std::uint64_t block, const std::exception_ptr& failure) {
    const std::lock_guard lock(mutex_);
    if (block >= end_) return;
    end_ = block;
    failure_ = failure;
    changed_.notify_all();
  }

  [[nodiscard]] const std::exception_ptr& failure() const { return failure_; }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::uint64_t> next_block_;
  std::uint64_t drawn_ = 0;
  std::uint64_t end_ = UINT64_MAX;
  std::exception_ptr failure_;
};

}  // namespace

void run_relay(unsigned workers, const std::function<bool(unsigned worker)>& take,
               std::span<const Stage> stages) {
  const std::size_t taking = stages.size();
  Turns turns(taking + 1);
  const auto carry = [&](unsigned worker, std::uint64_t block) {
    if (!turns.wait(taking, block) || !take(worker)) return false;
    turns.pass(taking);
    for (std::size_t stage = 0; stage < stages.size(); ++stage) {
      if (stages[stage].in_order && !turns.wait(stage, block)) return false;
      stages[stage].run(worker);
      if (stages[stage].in_order) turns.pass(stage);
    }
    return true;
  };
  run_jobs(workers, workers, [&](unsigned worker, std::size_t) {
    std::uint64_t block = turns.draw();
    try {
      while (carry(worker, block)) block = turns.draw();
      turns.stop_at(block, nullptr);
    } catch (...) {
      turns.stop_at(block, std::current_exception());
    }
  });
  if (turns.failure()) std::rethrow_exception(turns.failure());
}

}  // namespace spillpoint
