// A progress bar on standard error, if that is a terminal and the run is long. Or else lines that
// another program can draw its own bar from.
#pragma once

#include <atomic>
#include <thread>

namespace spillpoint::report {

class Progress {
 public:
  explicit Progress(bool wants_bar, bool wants_lines = false);

  /// The next stage takes the bar from where it is up to `end`, of 1.
  void begin(const char* stage, double end) {
    stage_ = stage;
    start_ = done_ = end_;
    end_ = end;
  }

  /// How much of the stage is done, of 1. One thread at a time may call it.
  void set(double share) { done_ = start_ + share * (end_ - start_); }

 private:
  void show(const std::stop_token& stop, bool as_lines);

  std::atomic<const char*> stage_ = "starting";
  std::atomic<double> done_ = 0;
  double start_ = 0;
  double end_ = 0;
  std::jthread painter_;
};

}  // namespace spillpoint::report
