// A profile with no missing values, and the rules by which its heights are compared and moved.
//
// The verbs are written once, over `Rules`, for binary numbers (the library) and for decimals
// (tables). Rules give the types Height, Position and Cost, and:
//
//   lowered(own, upstream, from, to)  `own`, or the highest height that is a fall below `upstream`
//   raised(own, downstream, from, to) `own`, or the lowest height that is a fall above `downstream`
//   excess(own, upstream, from, to)   how far `own` is above that fall, times any fixed factor
//   length(from, to)                  the distance between two positions
//   exceeds(high, low)                whether that climb is past the depth limit
//   within_limit(level)               the lowest height from which the climb to `level` is not
#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <type_traits>
#include "spillpoint/profile.hpp"
#include "support/decimal.hpp"
#include "support/steps.hpp"

namespace spillpoint::profile {

/// The options of a verb that do not depend on the type of the heights.
struct Plan {
  Outlet outlet = Outlet::last;
  bool depth_limit = false;
  bool fill_rest = false;
  bool fill_pits = false;
};

template <typename Rules>
struct Section {
  using Height = typename Rules::Height;
  using Position = typename Rules::Position;

  const Rules& rules;
  std::span<Height> z;
  /// May be empty where neither a slope nor a width needs it.
  std::span<const Position> x = {};
  /// The ground is straight between points. Otherwise each is a level stretch of width 1.
  bool straight = false;

  [[nodiscard]] std::size_t size() const { return z.size(); }
  [[nodiscard]] Position position(std::size_t i) const { return x.empty() ? Position{} : x[i]; }

  [[nodiscard]] Section part(std::size_t first, std::size_t count) const {
    return {rules, z.subspan(first, count), x.empty() ? x : x.subspan(first, count), straight};
  }

  /// Point `i`, cut so that the water of its neighbour `from` can come to it.
  [[gnu::always_inline]] [[nodiscard]] Height lowered(std::size_t i, std::size_t from) const {
    return rules.lowered(z[i], z[from], position(from), position(i));
  }

  /// Point `i`, raised so that it drains to its neighbour `to`, which stands at `level`.
  [[gnu::always_inline]] [[nodiscard]] Height raised(std::size_t i, std::size_t to,
                                                     const Height& level) const {
    return rules.raised(z[i], level, position(i), position(to));
  }
};

/// The rules for the library's integers and floats.
template <typename T, typename CostType>
struct BinaryRules {
  using Height = T;
  using Position = double;
  using Cost = CostType;

  /// In heights for a unit of distance. Zero for integers.
  double slope = 0;
  double max_depth = 0;
  /// Values that no new height may take.
  std::span<const T> nodata = {};

  [[nodiscard]] BinaryRules without_slope() const { return {0, max_depth, nodata}; }

  [[nodiscard]] static Cost length(double from, double to) {
    return static_cast<Cost>(std::abs(static_cast<long double>(to) - from));
  }

  [[nodiscard]] T lowered(T own, T upstream, double from, double to) const {
    if constexpr (std::is_floating_point_v<T>) {
      if (const double drop = slope * std::abs(to - from); drop > 0) {
        return falls(upstream, own, drop) ? own : step_from(upstream, Toward::down, drop, nodata);
      }
    }
    return std::min(own, upstream);
  }

  [[nodiscard]] T raised(T own, T downstream, double from, double to) const {
    if constexpr (std::is_floating_point_v<T>) {
      if (const double drop = slope * std::abs(to - from); drop > 0) {
        return falls(own, downstream, drop) ? own : step_from(downstream, Toward::up, drop, nodata);
      }
    }
    return std::max(own, downstream);
  }

  [[nodiscard]] Cost excess(T own, T upstream, double from, double to) const {
    const Cost rise = own == upstream ? 0 : static_cast<Cost>(own) - static_cast<Cost>(upstream);
    return slope == 0 ? rise : rise + static_cast<Cost>(slope) * length(from, to);
  }

  [[nodiscard]] bool exceeds(T high, T low) const {
    return spillpoint::exceeds(high, low, max_depth);
  }

  [[nodiscard]] T within_limit(T level) const { return depth_below(level, max_depth, nodata); }
};

/// The rules for decimals. A slope is kept exactly: a height that it makes is rounded to 15 digits
/// away from its neighbour, so the table as written passes `check`.
class DecimalRules {
 public:
  using Height = Number;
  using Position = Number;
  using Cost = Decimal;

  DecimalRules(Decimal slope, Decimal z_factor, std::optional<Decimal> max_depth)
      : slope_(slope),
        z_factor_(z_factor),
        converts_(z_factor != Decimal{1}),
        max_depth_(max_depth) {}

  [[nodiscard]] bool sloped() const { return sloped_; }
  [[nodiscard]] Decimal z_factor() const { return z_factor_; }
  [[nodiscard]] DecimalRules without_slope() const { return {{}, z_factor_, max_depth_}; }

  [[nodiscard]] static Decimal length(Number from, Number to) { return abs(to - from); }

  /// The least fall between two positions, in the unit of the heights.
  [[nodiscard]] Decimal drop(Number from, Number to) const {
    const Decimal fall = slope_ * length(from, to);
    return converts_ ? quotient(fall, z_factor_) : fall;
  }

  [[gnu::always_inline]] [[nodiscard]] Number lowered(const Number& own, const Number& upstream,
                                                      const Number& from, const Number& to) const {
    if (!sloped() || from == to) return upstream < own ? upstream : own;
    return lowered_by_slope(own, upstream, from, to);
  }

  [[gnu::always_inline]] [[nodiscard]] Number raised(const Number& own, const Number& downstream,
                                                     const Number& from, const Number& to) const {
    if (!sloped() || from == to) return own < downstream ? downstream : own;
    return -lowered_by_slope(-own, -downstream, from, to);
  }

  [[nodiscard]] Decimal excess(Number own, Number upstream, Number from, Number to) const {
    return sloped() ? (own - upstream) * z_factor_ + slope_ * length(from, to) : own - upstream;
  }

  [[nodiscard]] bool exceeds(Number high, Number low) const { return *max_depth_ < high - low; }

  [[nodiscard]] Number within_limit(Number level) const {
    return Number(level - *max_depth_, Round::up);
  }

 private:
  [[gnu::noinline]] [[nodiscard]] Number lowered_by_slope(Number own, Decimal upstream, Number from,
                                                          Number to) const {
    const Decimal fall = drop(from, to);
    if (!(upstream - own < fall)) return own;
    constexpr int digits = 15;
    const Decimal aim = upstream - fall;
    const int place = std::min(order_of(aim) - digits, 0);
    const Decimal height = round_to_place(aim, place, Round::down);
    // A fall that is 37 digits smaller than the height is lost in the subtraction.
    return Number(upstream - height < fall ? height - Decimal{1, place} : height, Round::down);
  }

  Decimal slope_;
  Decimal z_factor_;
  bool sloped_ = slope_.digits != 0;
  bool converts_;
  std::optional<Decimal> max_depth_;
};

}  // namespace spillpoint::profile
