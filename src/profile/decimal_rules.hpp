// The rules of section.hpp for decimals. A slope is kept exactly: a height that it makes is rounded
// to 15 digits away from its neighbour, so the table as written passes `check`.
#pragma once

#include <optional>

#include "support/decimal.hpp"

namespace spillpoint::profile {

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

  [[nodiscard]] Number raised(Number own, Number downstream, Number from, Number to) const {
    return -lowered(-own, -downstream, from, to);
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
