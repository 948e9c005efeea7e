// Pictures of profiles as SVG: ground, water in blue and cuts in red. Graphs share their axes.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace spillpoint::report {

/// Larger is higher, whatever the axis says.
struct Sample {
  double x;
  double ground;
  double result;
};

/// A profile of any length, thinned in constant memory to what a picture can show.
class Sketch {
 public:
  /// Positions must keep one direction.
  void add(Sample sample);

  /// All samples, if they are few. Otherwise those that are first, last, highest, lowest or most
  /// changed in one of `columns` equal stretches; so no spike or pit is lost.
  [[nodiscard]] std::vector<Sample> thinned(std::size_t columns) const;

  /// Shows no change between two positions, which end with the latest sample or the one before it.
  void hide_change(double from, double to);

  [[nodiscard]] std::size_t count() const { return count_; }

 private:
  std::vector<Sample> samples_;
  std::size_t count_ = 0;
};

/// How many profiles a picture shows at most.
inline constexpr std::size_t most_panels = 6;

/// All text is UTF-8, and is shown as it is.
struct Panel {
  std::string title;
  Sketch sketch;
  /// A tank's end boards are drawn, up to height 0.
  bool has_boards = false;
  /// They are drawn as lines, on the same axes.
  std::vector<Sketch> tributaries = {};
};

struct Figure {
  std::string title;
  std::string note = {};
  std::string x_label;
  std::string y_label;
  /// The legend's words.
  std::string ground = "ground";
  std::string raised = "water";
  std::string lowered = "cut";
  /// Each sample is a level section of width 1. Otherwise the ground is straight between them.
  bool stepped = true;
  /// The axis counts downward, as depths do.
  bool downward = false;
  /// The height axis reaches 0.
  bool shows_zero = false;
  /// The samples are a curve of water, and no ground. It is drawn as a line, with no legend.
  bool is_graph = false;
  std::size_t panels_in_a_row = 1;
  std::vector<Panel> panels = {};
};

std::string to_svg(const Figure& figure);

}  // namespace spillpoint::report
