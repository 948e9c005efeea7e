#include "report/progress.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <string>

namespace spillpoint::report {

Progress::Progress(bool wants_bar, bool wants_lines) {
  if (!wants_lines && (!wants_bar || isatty(STDERR_FILENO) == 0)) return;
  painter_ = std::jthread([=, this](const std::stop_token& stop) { show(stop, wants_lines); });
}

/// The seconds keep counting through a stage that cannot say how far it is.
void Progress::show(const std::stop_token& stop, bool as_lines) {
  using namespace std::chrono_literals;
  constexpr int width = 30;
  const auto start = std::chrono::steady_clock::now();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  bool is_shown = false;
  for (auto wait = as_lines ? 0ms : 500ms;
       !never.wait_for(lock, stop, wait, [&] { return stop.stop_requested(); }); wait = 100ms) {
    const double done = std::clamp(done_.load(), 0.0, 1.0);
    if (as_lines) {
      dprintf(STDERR_FILENO, "spillpoint: progress: %.0f%% %s\n", 100 * done, stage_.load());
      continue;
    }
    const std::string bar(static_cast<std::size_t>(done * width), '#');
    const auto seconds = static_cast<int>((std::chrono::steady_clock::now() - start) / 1s);
    dprintf(STDERR_FILENO, "\r[%-*s] %s, %d s\x1b[K", width, bar.c_str(), stage_.load(), seconds);
    is_shown = true;
  }
  if (is_shown) dprintf(STDERR_FILENO, "\r\x1b[K");
}

}  // namespace spillpoint::report
