// The pools and cuts of a network. A pool may back up into several reaches. A cut follows its pit's
// water downstream, and ends where that of a lower pit joins it.
#include "profile/ledger.hpp"

namespace spillpoint::profile {
namespace {

class NetworkLedger {
 public:
  NetworkLedger(const SolvedNetwork& solved, const Ledger::Settings& settings)
      : network_(solved.network), ground_(solved.ground), settings_(settings) {
    // Of the neighbours upstream, the one that needs the lowest ground causes a point's cut.
    causes_.assign(settings.carving ? ground_.size() : 0, nowhere);
    for (Link point = 0; point < causes_.size(); ++point) {
      const Link below = network_.drainage.below[point];
      if (below != nowhere &&
          (causes_[below] == nowhere || network_.z[point] < network_.z[causes_[below]]))
        causes_[below] = point;
    }
    next_members_.assign(ground_.size(), nowhere);
    network_.drainage.downstream_first([&](Link point, Link below) {
      if (continues(point)) next_members_[point] = std::exchange(next_members_[below], point);
    });
  }

  /// Whether this is the point of a pool or cut that is furthest downstream.
  [[nodiscard]] bool ends_feature(Link point) const {
    return move(point) != 0 && !continues(point);
  }
  [[nodiscard]] Link next_member(Link point) const { return next_members_[point]; }
  [[nodiscard]] int move(Link point) const { return compare(network_.z[point], ground_[point]); }

  /// Its places hold the numbers of points.
  Feature measure(Link last, Totals& totals) const {
    Feature feature;
    Decimal sum;
    Decimal length;
    Decimal twice_area;
    Link origin = last;
    for (Link point = last; point != nowhere; point = next_members_[point], ++feature.cells) {
      sum += depth(point);
      feature.max_depth = std::max(feature.max_depth, Number(depth(point)));
      const bool is_lower =
          ground_[point] < ground_[origin] || (ground_[point] == ground_[origin] && point < origin);
      if (move(last) < 0 || is_lower) origin = point;
      if (!settings_.straight) continue;
      each_step(point, [&](Link other, Number step) {
        const bool is_member = move(other) == move(point);
        const Decimal reach =
            settings_.carving || is_member
                ? Decimal(step)
                : shore(network_.rules, step, depth(point), ground_[other] - network_.z[point]);
        twice_area += depth(point) * reach;
        // A step between two members counts once. A cut is measured from its pit to its end.
        if (other != network_.drainage.below[point] || !(is_member || settings_.carving))
          length += reach;
      });
    }
    const Decimal volume =
        (settings_.straight ? half(twice_area) : sum) * network_.rules.z_factor();
    totals.add(feature.cells, sum, feature.max_depth, volume);
    feature.volume = settings_.straight ? tidy(volume) : volume;
    feature.length = Number(settings_.straight ? tidy(length) : Decimal(feature.cells));
    feature.origin.line = move(last) < 0 ? causes_[origin] : origin;
    feature.end.line = move(last) < 0 ? last : network_.drainage.below[last];
    feature.level = network_.z[feature.origin.line];
    return feature;
  }

 private:
  [[nodiscard]] Decimal depth(Link point) const { return abs(network_.z[point] - ground_[point]); }

  [[nodiscard]] bool continues(Link point) const {
    const Link below = network_.drainage.below[point];
    return below != nowhere && move(point) != 0 && move(point) == move(below) &&
           (move(point) > 0 || causes_[below] == point);
  }

  /// Visits a point's steps that have a length. They lie within its reach, so they lead to the
  /// points that are numbered next to it.
  template <typename Visit>
  void each_step(Link point, Visit visit) const {
    for (const Link other : {point - 1, point + 1}) {
      if (other >= ground_.size()) continue;
      if (network_.drainage.below[point] == other) visit(other, network_.length(point));
      if (network_.drainage.below[other] == point) visit(other, network_.length(other));
    }
  }

  const Network<DecimalRules>& network_;
  std::span<const Number> ground_;
  const Ledger::Settings& settings_;
  std::vector<Link> causes_;
  std::vector<Link> next_members_;
};

}  // namespace

Account account_for(const SolvedNetwork& solved, const Ledger::Settings& settings,
                    std::vector<bool>* left_out) {
  const NetworkLedger ledger(solved, settings);
  Account account;
  account.cells = solved.ground.size();
  for (Link last = 0; last < account.cells; ++last) {
    if (!ledger.ends_feature(last)) continue;
    const bool is_cut = ledger.move(last) < 0;
    Feature feature = ledger.measure(last, is_cut ? account.lowered : account.raised);
    if (is_cut != settings.carving) continue;
    const bool may_be_largest = !account.largest || !(feature.volume < account.largest->volume);
    if (!may_be_largest && !settings.keeps_features && !settings.counts) continue;
    solved.locate(feature);
    const bool counts = !settings.counts || settings.counts(feature, feature.origin, feature.end);
    account.enter({feature}, counts, settings.keeps_features);
    for (Link point = last; !counts && left_out != nullptr && point != nowhere;
         point = ledger.next_member(point))
      (*left_out)[point] = true;
  }
  account.finish(settings.straight);
  return account;
}

}  // namespace spillpoint::profile
