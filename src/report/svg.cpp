#include "report/svg.hpp"
#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>
#include "files/errors.hpp"
#include "support/decimal.hpp"

namespace spillpoint::report {
namespace {

/// An axis of a picture: where a value goes, and round values to label.
class Axis {
 public:
  struct Tick {
    double pixel;
    std::string label;
  };

  /// Puts the value `low` at the pixel `from`, and `high` at `to`.
  Axis(long double low, long double high, double from, double to)
      : low_(low), high_(high), from_(from), to_(to) {
    // A level profile needs some room, and a double tells no closer values apart.
    const long double least = std::max(std::abs(low), std::abs(high)) * 1e-14L;
    if (high - low > least) return;
    const long double room = std::max(least, 1.0L);
    low_ -= room;
    high_ += room;
  }

  [[nodiscard]] double pixel(long double value) const {
    return from_ + static_cast<double>((value - low_) / (high_ - low_)) * (to_ - from_);
  }

  /// Returns at most about `count`. With `negated`, a label gives the opposite of its value.
  [[nodiscard]] std::vector<Tick> ticks(int count, bool whole_numbers, bool negated) const {
    const long double least_step = std::max((high_ - low_) / count, whole_numbers ? 1.0L : 0.0L);
    const int exponent = static_cast<int>(std::floor(std::log10(least_step)));
    const long double power = std::pow(10.0L, exponent);
    int factor = 10;
    for (const int smaller : {5, 2, 1}) factor = smaller * power >= least_step ? smaller : factor;

    std::vector<Tick> ticks;
    const long double step = factor * power;
    for (std::int64_t i = std::llround(std::ceil(low_ / step)); i * step <= high_; ++i) {
      const Decimal value = {__int128_t{negated ? -i : i} * factor, exponent};
      const std::string label = to_string(value);
      ticks.push_back(
          {pixel(i * step), label.size() < 20 ? label : fmt::format("{}", to_double(value))});
    }
    return ticks;
  }

 private:
  long double low_;
  long double high_;
  double from_;
  double to_;
};

constexpr double width = 880;
constexpr double letter_width = 7;
constexpr const char* ground_colour = "#d9cbb0";
constexpr const char* water_colour = "#4a9bdc";
constexpr const char* cut_colour = "#d9412f";

/// As text of at most `most` characters that XML can hold.
std::string escaped(std::string_view text, std::size_t most) {
  const std::string shown = printable(text);
  std::string markup;
  std::size_t count = 0;
  for (std::size_t i = 0; i < shown.size(); ++i) {
    const std::string_view rest = std::string_view(shown).substr(i);
    if ((rest[0] & 0xC0) != 0x80 && ++count > most) return markup + "…";
    if (rest.starts_with("\uFFFE") || rest.starts_with("\uFFFF")) {
      i += 2;
    } else if (std::string_view("<>&\"").find(rest[0]) != std::string_view::npos) {
      markup += fmt::format("&#{};", static_cast<int>(rest[0]));
    } else {
      markup += rest[0];
    }
  }
  return markup;
}

std::string text_at(double x, double y, const char* attributes, std::string_view text,
                    double room = width) {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" {}>{}</text>\n", x, y, attributes,
                     escaped(text, static_cast<std::size_t>(room / letter_width)));
}

/// A path in tenths of a pixel, each step counted from the last, which keeps it short.
class Path {
 public:
  void move_to(double x, double y) { step('m', x, y); }
  void line_to(double x, double y) { step('l', x, y); }

  [[nodiscard]] std::string element(std::string_view attributes) const {
    if (steps_.empty()) return "";
    return fmt::format("<path transform=\"scale(.1)\" {} d=\"{}\"/>\n", attributes, steps_);
  }

 private:
  void step(char kind, double x, double y) {
    const std::pair to(std::lround(10 * x), std::lround(10 * y));
    if (kind == 'l' && to == at_) return;
    steps_ += fmt::format("{}{} {}", kind, to.first - at_.first, to.second - at_.second);
    at_ = to;
  }

  std::string steps_;
  std::pair<long, long> at_;
};

struct Box {
  double left;
  double top;
  double right;
  double bottom;
};

std::vector<Sample> samples_of(const Panel& panel, bool stepped, double pixels) {
  std::vector<Sample> samples = panel.sketch.thinned(static_cast<std::size_t>(pixels));
  if (!stepped || samples.size() < panel.sketch.count()) return samples;
  std::vector<Sample> corners;
  for (const Sample& sample : samples) {
    for (const double side : {-0.5, 0.5}) {
      corners.push_back({sample.x + side, sample.ground, sample.result});
    }
  }
  return corners;
}

/// The area between ground and result, wherever `is_moved`. Water runs on level into its banks,
/// where the ground hides it.
template <typename IsMoved>
Path outline_changes(std::span<const Sample> samples, const Axis& x, const Axis& y, bool is_water,
                     IsMoved is_moved) {
  Path path;
  auto first = samples.begin();
  while ((first = std::find_if(first, samples.end(), is_moved)) != samples.end()) {
    const auto end = std::find_if_not(first, samples.end(), is_moved);
    const auto before = first == samples.begin() ? first : first - 1;
    const auto after = end == samples.end() ? end - 1 : end;
    const auto edge = [&](const Sample& bank, const Sample& moved) {
      return y.pixel(is_water && !is_moved(bank) ? std::min(bank.ground, moved.result)
                                                 : bank.ground);
    };
    path.move_to(x.pixel(before->x), edge(*before, *first));
    for (auto at = first; at != end; ++at) {
      const bool is_inside_level =
          at != first && at + 1 != end && at[-1].result == at->result && at[1].result == at->result;
      if (!is_inside_level) path.line_to(x.pixel(at->x), y.pixel(at->result));
    }
    path.line_to(x.pixel(after->x), edge(*after, end[-1]));
    for (auto at = after + 1; at-- != before + 1;)
      path.line_to(x.pixel(at->x), y.pixel(at->ground));
    path.line_to(x.pixel(before->x), y.pixel(before->ground));
    first = end;
  }
  return path;
}

/// Which colours a picture has used, for its legend.
struct Used {
  bool raised = false;
  bool lowered = false;
};

/// With no `bottom`, the ground is only a line.
std::string draw_profile(std::span<const Sample> samples, const Axis& x, const Axis& y,
                         std::optional<double> bottom, Used& used) {
  const auto is_raised = [](const Sample& sample) { return sample.result > sample.ground; };
  const auto is_lowered = [](const Sample& sample) { return sample.result < sample.ground; };
  used.raised |= std::ranges::any_of(samples, is_raised);
  used.lowered |= std::ranges::any_of(samples, is_lowered);
  Path ground;
  ground.move_to(x.pixel(samples.front().x), bottom.value_or(y.pixel(samples.front().ground)));
  for (const Sample& sample : samples) ground.line_to(x.pixel(sample.x), y.pixel(sample.ground));
  if (bottom) ground.line_to(x.pixel(samples.back().x), *bottom);

  // A change has an outline in its own colour, so that one thinner than a pixel still shows.
  const auto paint = [](const char* colour) {
    return fmt::format(R"(fill="{0}" stroke="{0}" stroke-width="8")", colour);
  };
  const bool is_dense = samples.size() > 1000;
  const std::string water =
      outline_changes(samples, x, y, true, is_raised).element(paint(water_colour));
  const std::string land =
      ground.element(fmt::format(R"(fill="{}" stroke="#6b5b3e" stroke-width="{}")",
                                 bottom ? ground_colour : "none", is_dense ? 4 : 10));
  return (is_dense ? land + water : water + land) +
         outline_changes(samples, x, y, false, is_lowered).element(paint(cut_colour));
}

std::string draw_graph(std::span<const Sample> samples, const Axis& x, const Axis& y) {
  Path line;
  line.move_to(x.pixel(samples.front().x), y.pixel(samples.front().ground));
  for (const Sample& sample : samples) line.line_to(x.pixel(sample.x), y.pixel(sample.ground));
  return line.element(fmt::format(R"(fill="none" stroke="{}" stroke-width="25")", water_colour));
}

Axis height_axis(const Figure& figure, std::span<const Sample> samples, const Box& box) {
  long double low = figure.shows_zero ? 0 : samples[0].ground;
  long double high = low;
  for (const Sample& sample : samples) {
    low = std::min<long double>({low, sample.ground, sample.result});
    high = std::max<long double>({high, sample.ground, sample.result});
  }
  const long double margin = (high - low) / 16;
  return {figure.shows_zero && low == 0 ? 0 : low - margin, high + margin, box.bottom, box.top};
}

std::string draw_panel(const Figure& figure, const Panel& panel, const Box& cell, Used& used) {
  Box box = {cell.left + 70, cell.top + 26, cell.right - 24, cell.bottom - 46};
  const std::vector<Sample> samples = samples_of(panel, figure.stepped, box.right - box.left);
  const auto title = [&] {
    return text_at(box.left, cell.top + 17, R"(font-weight="bold")", panel.title,
                   box.right - box.left);
  };
  if (samples.empty()) return title() + text_at(box.left, box.top + 20, "", "No values");

  std::vector<std::vector<Sample>> tributaries;
  std::vector<Sample> all = samples;
  for (const Sketch& sketch : panel.tributaries) {
    tributaries.push_back(sketch.thinned(static_cast<std::size_t>(box.right - box.left) / 4));
    all.insert(all.end(), tributaries.back().begin(), tributaries.back().end());
  }
  const Axis y = height_axis(figure, all, box);
  const auto y_ticks = y.ticks(6, figure.shows_zero, figure.downward);
  for (const auto& tick : y_ticks) {
    box.left = std::max(box.left, cell.left + 42 + letter_width * tick.label.size());
  }
  const auto [x_low, x_high] = std::minmax(samples.front().x, samples.back().x);
  const Axis x(x_low, x_high, box.left, box.right);

  std::string svg = title();
  Path grid;
  Path frame;
  for (const auto& tick : y_ticks) {
    grid.move_to(box.left - 4, tick.pixel);
    grid.line_to(box.right, tick.pixel);
    svg += text_at(box.left - 7, tick.pixel + 4, R"(text-anchor="end")", tick.label);
  }
  const std::size_t longest = fmt::format("{:.9g}", std::max(-x_low, x_high)).size();
  const double room = std::max(60.0, letter_width * (longest + 3));
  for (const auto& tick :
       x.ticks(static_cast<int>((box.right - box.left) / room) + 1, figure.stepped, false)) {
    frame.move_to(tick.pixel, box.bottom);
    frame.line_to(tick.pixel, box.bottom + 4);
    svg += text_at(tick.pixel, box.bottom + 17, R"(text-anchor="middle")", tick.label);
  }
  frame.move_to(box.left, box.bottom);
  frame.line_to(box.right, box.bottom);
  Path boards;
  for (const double side : {box.left, box.right}) {
    if (!panel.has_boards) break;
    boards.move_to(side, box.bottom);
    boards.line_to(side, y.pixel(0));
  }
  svg += grid.element(R"(stroke="#e4e4e4" stroke-width="10")");
  svg +=
      figure.is_graph ? draw_graph(samples, x, y) : draw_profile(samples, x, y, box.bottom, used);
  for (const auto& tributary : tributaries) svg += draw_profile(tributary, x, y, {}, used);
  return svg + frame.element(R"(stroke="#444" stroke-width="10")") +
         boards.element(R"(stroke="#333" stroke-width="50")") +
         text_at((box.left + box.right) / 2, box.bottom + 35, R"(text-anchor="middle")",
                 figure.x_label, box.right - box.left) +
         text_at(-(box.top + box.bottom) / 2, cell.left + 24,
                 R"svg(text-anchor="middle" transform="rotate(-90)")svg", figure.y_label,
                 cell.bottom - cell.top);
}

std::string draw_legend(const Figure& figure, Used used, double y) {
  std::string svg;
  double x = 16;
  const auto add = [&](const char* colour, const std::string& word) {
    svg += fmt::format("<rect x=\"{}\" y=\"{}\" width=\"12\" height=\"12\" fill=\"{}\"/>\n", x,
                       y - 10, colour);
    svg += text_at(x + 17, y, "", word);
    x += 34 + letter_width * word.size();
  };
  if (!figure.is_graph) add(ground_colour, figure.ground);
  if (used.raised) add(water_colour, figure.raised);
  if (used.lowered) add(cut_colour, figure.lowered);
  if (figure.note.empty()) return svg;
  return svg + text_at(width - 24, y, R"(text-anchor="end")", figure.note, width - x);
}

}  // namespace

void Sketch::add(Sample sample) {
  // Several times finer than a picture, so that thinning again and again moves nothing visibly.
  constexpr std::size_t columns = 2500;
  ++count_;
  samples_.push_back(sample);
  if (samples_.size() >= 24 * columns) samples_ = thinned(columns);
}

void Sketch::hide_change(double from, double to) {
  const auto is_inside = [&](const Sample& one) {
    return one.x >= std::min(from, to) && one.x <= std::max(from, to);
  };
  for (auto at = samples_.rbegin();
       at != samples_.rend() && (at == samples_.rbegin() || is_inside(*at)); ++at) {
    if (is_inside(*at)) at->result = at->ground;
  }
}

std::vector<Sample> Sketch::thinned(std::size_t columns) const {
  if (samples_.size() <= 2 * columns) return samples_;
  const long double origin = samples_.front().x;
  const long double extent = samples_.back().x - origin;
  const auto column_of = [&](const Sample& sample) {
    return extent == 0 ? 0 : static_cast<std::size_t>((sample.x - origin) / extent * columns);
  };
  const auto change = [](const Sample& sample) { return sample.result - sample.ground; };

  std::vector<Sample> kept;
  for (auto first = samples_.begin(); first != samples_.end();) {
    const std::size_t column = column_of(*first);
    const auto end = std::partition_point(
        first, samples_.end(), [&](const Sample& sample) { return column_of(sample) <= column; });
    const auto ground = std::ranges::minmax_element(first, end, {}, &Sample::ground);
    const auto most = std::ranges::max_element(
        first, end, {}, [&](const Sample& sample) { return std::abs(change(sample)); });
    std::array picks = {first, ground.min, ground.max, most, end - 1};
    std::ranges::sort(picks);
    for (std::size_t i = 0; i < picks.size(); ++i) {
      if (i == 0 || picks[i] != picks[i - 1]) kept.push_back(*picks[i]);
    }
    first = end;
  }
  return kept;
}

std::string to_svg(const Figure& figure) {
  constexpr double top = 56;
  const std::size_t across = figure.panels_in_a_row;
  const double cell_width = width / across;
  const double cell_height = figure.panels.size() == 1 ? 340 : 240;
  std::string panels;
  Used used;
  double bottom = top;
  for (std::size_t i = 0; i < figure.panels.size(); ++i) {
    const double left = cell_width * (i % across);
    if (i % across == 0) bottom += cell_height;
    panels += draw_panel(figure, figure.panels[i],
                         {left, bottom - cell_height, left + cell_width, bottom}, used);
  }
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
      R"(font-family="sans-serif" font-size="12" fill="#222" stroke-linejoin="round">)"
      "\n<title>{2}</title>\n<rect width=\"{0}\" height=\"{1}\" fill=\"#fff\"/>\n{3}{4}{5}</svg>\n",
      width, bottom, escaped(figure.title, 200),
      text_at(16, 24, R"(font-size="15" font-weight="bold")", figure.title, 0.75 * width),
      draw_legend(figure, used, 46), panels);
}

}  // namespace spillpoint::report
