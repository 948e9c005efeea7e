#include "support/threads.hpp"
#include <sched.h>
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <fstream>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace spillpoint {
namespace {

thread_local void (*interruption_check)() = nullptr;

unsigned usable_cores() {
#ifdef __linux__
  static const unsigned quota = cores_by_quota("/");
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
    return std::min<unsigned>(CPU_COUNT(&allowed), quota);
#endif
  return std::thread::hardware_concurrency();
}

/// Which item may enter each stage of a pipeline next, and the item at which the stream stops.
class Turns {
 public:
  explicit Turns(std::size_t stages) : next_item_(stages) {}

  std::uint64_t draw() {
    const std::lock_guard lock(mutex_);
    return drawn_++;
  }

  /// Returns false if the turn will never come.
  bool wait(std::size_t stage, std::uint64_t item) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return next_item_[stage] == item || item >= end_; });
    return item < end_;
  }

  void pass(std::size_t stage) {
    const std::lock_guard lock(mutex_);
    ++next_item_[stage];
    changed_.notify_all();
  }

  void stop_at(std::uint64_t item, const std::exception_ptr& failure) {
    const std::lock_guard lock(mutex_);
    if (item >= end_) return;
    end_ = item;
    failure_ = failure;
    changed_.notify_all();
  }

  [[nodiscard]] const std::exception_ptr& failure() const { return failure_; }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::uint64_t> next_item_;
  std::uint64_t drawn_ = 0;
  std::uint64_t end_ = UINT64_MAX;
  std::exception_ptr failure_;
};

/// The helpers of this thread's crew. It is null if there is none, or while they are at work.
thread_local Crew::Helpers* idle_helpers = nullptr;

}  // namespace

/// The threads of a crew. Each is started when it is first needed, and then waits for more work.
class Crew::Helpers {
 public:
  ~Helpers() {
    const std::lock_guard lock(mutex_);
    has_ended_ = true;
    posted_.notify_all();
  }

  /// Calls `work(0)` on this thread, and offers the other worker numbers to the helpers. A number
  /// that no helper has taken when `work(0)` returns is dropped, so worker 0 must be able to do all
  /// the work. Returns once every call has ended. `work` must not throw.
  void share(unsigned workers, const std::function<void(unsigned worker)>& work) {
    {
      const std::lock_guard lock(mutex_);
      work_ = &work;
      vacancies_ = workers - 1;
    }
    for (std::size_t i = 1; i < workers && i <= threads_.size(); ++i) posted_.notify_one();
    try {
      while (threads_.size() + 1 < workers) threads_.emplace_back([this] { serve(); });
    } catch (const std::exception&) {
      // The system has no more threads to give; those that started do all the jobs.
    }
    work(0);
    {
      const std::lock_guard lock(mutex_);
      vacancies_ = 0;
    }
    lock_when(finished_, [this] { return busy_ == 0; });
  }

 private:
  /// Waits until `holds()` is true, and returns with the mutex locked. A sleeping thread is slow to
  /// wake and most waits are short, so this polls for a moment before it sleeps.
  template <typename Test>
  std::unique_lock<std::mutex> lock_when(std::condition_variable& changed, Test holds) {
    const auto bedtime = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
    while (!holds() && std::chrono::steady_clock::now() < bedtime) std::this_thread::yield();
    std::unique_lock lock(mutex_);
    changed.wait(lock, holds);
    return lock;
  }

  void serve() {
    for (;;) {
      auto lock = lock_when(posted_, [this] { return vacancies_ > 0 || has_ended_; });
      if (has_ended_) return;
      const unsigned worker = vacancies_--;
      ++busy_;
      lock.unlock();
      (*work_)(worker);
      lock.lock();
      if (--busy_ == 0) finished_.notify_one();
    }
  }

  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  const std::function<void(unsigned)>* work_ = nullptr;
  // These three change only under the mutex, but a thread that is awake watches them without it.
  std::atomic<unsigned> vacancies_ = 0;
  std::atomic<unsigned> busy_ = 0;
  std::atomic<bool> has_ended_ = false;
  // This is the last member, so the threads are joined before anything that they use is destroyed.
  std::vector<std::jthread> threads_;
};

Crew::Crew() : helpers_(idle_helpers == nullptr ? std::make_unique<Helpers>() : nullptr) {
  if (helpers_) idle_helpers = helpers_.get();
}

Crew::~Crew() {
  if (helpers_) idle_helpers = nullptr;
}

unsigned cores_by_quota(const std::string& root) {
  std::string group;
  for (std::ifstream groups(root + "/proc/self/cgroup");
       std::getline(groups, group) && !group.starts_with("0::");) {
  }
  group.erase(0, 3);
  double cores = UINT16_MAX;
  const auto lower_to = [&](std::istream& quota_file, std::istream& period_file) {
    double quota = 0;
    double period = 0;
    if (quota_file >> quota && period_file >> period && quota > 0 && period > 0)
      cores = std::min(cores, std::ceil(quota / period));
  };
  std::ifstream quota(root + "/sys/fs/cgroup/cpu/cpu.cfs_quota_us");
  std::ifstream period(root + "/sys/fs/cgroup/cpu/cpu.cfs_period_us");
  lower_to(quota, period);
  // Any group above the process can hold the limit.
  group += "/";
  for (std::size_t end = 0; (end = group.find('/', end)) != std::string::npos; ++end) {
    std::ifstream both(root + "/sys/fs/cgroup" + group.substr(0, end) + "/cpu.max");
    lower_to(both, both);
  }
  return static_cast<unsigned>(cores);
}

void set_interruption_check(void (*check)()) {
  interruption_check = check;
}

void allow_interruption() {
  if (interruption_check != nullptr) interruption_check();
}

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
        for (std::size_t i = 0; !failed && (i = begun[share]++) < size;) {
          allow_interruption();
          run(worker, first + i);
        }
      }
    } catch (...) {
      failures[worker] = std::current_exception();
      failed = true;
    }
  };
  if (workers > 1) {
    const Crew crew;
    // The busy helpers are hidden, so that a job which calls run_jobs itself starts new ones.
    Crew::Helpers* const helpers = std::exchange(idle_helpers, nullptr);
    helpers->share(workers, std::cref(work));
    idle_helpers = helpers;
  } else {
    work(0);
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

void run_ranges(unsigned threads, std::size_t count,
                const std::function<void(std::size_t, std::size_t)>& run) {
  const std::size_t jobs = (count + range_length - 1) / range_length;
  run_jobs(worker_count(threads, jobs / 2), jobs, [&](unsigned, std::size_t job) {
    run(job * range_length, std::min(count, (job + 1) * range_length));
  });
}

void run_pipeline(unsigned workers, const std::function<bool(unsigned worker)>& take,
                  std::span<const Stage> stages) {
  const std::size_t taking = stages.size();
  Turns turns(taking + 1);
  const auto carry = [&](unsigned worker, std::uint64_t item) {
    if (!turns.wait(taking, item) || !take(worker)) return false;
    turns.pass(taking);
    for (std::size_t stage = 0; stage < stages.size(); ++stage) {
      if (stages[stage].in_order && !turns.wait(stage, item)) return false;
      stages[stage].run(worker);
      if (stages[stage].in_order) turns.pass(stage);
    }
    return true;
  };
  run_jobs(workers, workers, [&](unsigned worker, std::size_t) {
    std::uint64_t item = turns.draw();
    try {
      while (carry(worker, item)) item = turns.draw();
      turns.stop_at(item, nullptr);
    } catch (...) {
      turns.stop_at(item, std::current_exception());
    }
  });
  if (turns.failure()) std::rethrow_exception(turns.failure());
}

}  // namespace spillpoint
