#include "table/solver.hpp"

#include <array>
#include <numeric>

#include "files/errors.hpp"
#include "profile/verbs.hpp"
#include "support/threads.hpp"

namespace spillpoint::table {
namespace {

/// Reading, solving and writing take turns, so more threads would only wait.
constexpr std::size_t most_workers = 8;

}  // namespace

Solver::Solver(const Treatment& treatment, Table& table)
    : treatment_(treatment),
      table_(table),
      rules_(treatment.min_slope.value_or(Decimal{}), treatment.z_factor.value_or(Decimal{1}),
             treatment.max_depth),
      plan_{treatment.outlet.value_or(treatment.action == Action::fill && !table.columns.flows_to
                                          ? Outlet::both
                                          : Outlet::last),
            treatment.max_depth.has_value(), treatment.fill_rest, treatment.fill_pits},
      workers_(
          worker_count(treatment.threads, table.slices.head().is_whole_file ? 1 : most_workers)),
      streams_(treatment.action == Action::carve && plan_.outlet == Outlet::last &&
               !plan_.depth_limit && !plan_.fill_pits && !table.columns.flows_to),
      makes_heights_(rules_.sloped() || treatment.needs_tree()),
      groups_(table.name, table.columns, table.parser) {
  if (table.columns.flows_to && plan_.outlet == Outlet::both)
    throw failure("{}: with --flows-to, --outlet is first or last", table.name);
  if (table.columns.flows_to && treatment.needs_tree())
    throw failure("{}: --rain, --tree and --curves cannot go with --flows-to", table.name);
  if (!streams_) solve_whole();
}

bool Solver::take(Slice& slice) {
  if (streams_) return table_.slices.next(slice);
  if (taken_ == kept_.size()) return false;
  const auto [text, first_line, line_ends] = kept_[taken_++];
  slice.text.assign(text.data(), text.size());
  slice.first_line = first_line;
  slice.line_ends = line_ends;
  return true;
}

/// The system takes longer to clear fresh memory than to read a file, so the threads share that.
void Solver::keep_text() {
  std::vector<Slice> slices(workers_);
  std::vector<std::span<char>> copies(workers_);
  const auto read = [&](unsigned worker) {
    Slice& slice = slices[worker];
    if (!table_.slices.next(slice)) return false;
    copies[worker] = kept_text_.take<char>(slice.text.size());
    kept_.push_back({copies[worker], slice.first_line, slice.line_ends});
    return true;
  };
  const auto copy = [&](unsigned worker) {
    std::ranges::copy(slices[worker].text, copies[worker].begin());
  };
  run_pipeline(workers_, read, std::array{Stage{false, copy}});
}

void Solver::solve(Batch& batch) {
  groups_.locate(batch);
  if (streams_) return carve_as_they_pass(batch);
  for (Row& row : batch.rows) {
    if (row.kind != Row::Kind::value) continue;
    const std::size_t slot = next_slots_[row.group]++;
    row.result = upward(results_[slot]);
    row.drains_to_first = drains_to_first_[slot];
    if (!places_.empty()) places_[slot] = {batch.slice.first_line + row.line, row.distance};
  }
}

void Solver::carve_as_they_pass(Batch& batch) {
  upstream_.resize(groups_.size());
  const auto end = batch.rows.end();
  for (auto row = batch.rows.begin(); row != end;) {
    if (row->kind != Row::Kind::value) {
      ++row;
      continue;
    }
    const std::uint32_t group = row->group;
    const Number ground = upward(row->height);
    require_room_for_fractions(ground, batch.slice.first_line + row->line);
    std::optional<Upstream>& last = upstream_[group];
    Number result = last ? rules_.lowered(ground, last->result, last->x, row->distance) : ground;
    last = {result, row->distance};
    row->result = upward(result);
    ++row;
    if (makes_heights_ || treatment_.depths) continue;
    // A plain carve is a running minimum. The following rows of the same group are done in a loop
    // of their own, in which that minimum can stay in registers.
    for (; row != end && row->kind == Row::Kind::value && row->group == group; ++row) {
      if (const Number height = row->height; !(result < height)) result = height;
      row->result = result;
    }
    last->result = result;
  }
}

void Solver::refuse_size(Number height, std::uint64_t line) const {
  throw failure("{}: line {}: {} is past 2^53, and too large for {}", table_.name, line,
                in_quotes(to_string(upward(height))),
                rules_.sloped() ? "--min-slope" : "--rain, --tree or --curves");
}

/// Parsing again costs less than keeping what was parsed.
template <typename Visit>
void Solver::each_kept_value(Visit visit) {
  std::vector<Batch> batches(workers_);
  const auto visit_values = [&](unsigned worker) {
    Batch& batch = batches[worker];
    groups_.locate(batch);
    for (const Row& row : batch.rows) {
      if (row.kind == Row::Kind::value) visit(row, batch.slice.first_line + row.line);
    }
  };
  run_pipeline(
      workers_, [&](unsigned worker) { return take(batches[worker].slice); },
      std::array{Stage{false, [&](unsigned worker) { table_.parser.parse(batches[worker]); }},
                 Stage{true, visit_values}});
  groups_.rewind();
  taken_ = 0;
}

void Solver::solve_whole() {
  keep_text();
  // Each group gets one stretch of the arrays, so its size must be known first.
  std::vector<std::size_t> starts = {0};
  if (!table_.columns.has_groups()) {
    starts.push_back(1);
    for (const KeptSlice& slice : kept_) starts[1] += slice.line_ends;
  } else {
    each_kept_value([&](const Row& row, std::uint64_t) {
      if (row.group + 2 > starts.size()) starts.resize(row.group + 2);
      ++starts[row.group + 1];
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
  }

  const bool straight = table_.columns.distance.has_value();
  const bool needs_positions =
      rules_.sloped() ||
      (straight && (treatment_.needs_tree() || table_.columns.flows_to ||
                    (treatment_.action == Action::carve && plan_.outlet == Outlet::both)));
  results_ = make_copies<Number>(workers_, starts.back());
  drains_to_first_.resize(starts.back());
  auto positions = make_copies<Number>(workers_, needs_positions ? starts.back() : 0);
  next_slots_ = starts;
  if (table_.columns.flows_to) groups_.expect_reaches_below();
  each_kept_value([&](const Row& row, std::uint64_t line) {
    const std::size_t slot = next_slots_[row.group]++;
    results_[slot] = upward(row.height);
    require_room_for_fractions(results_[slot], line);
    if (needs_positions) positions[slot] = row.distance;
  });

  if (table_.columns.flows_to) {
    next_slots_ = std::move(starts);
    return solve_network(next_slots_, std::move(positions));
  }
  if (!table_.columns.has_groups()) starts[1] = next_slots_[0];
  const auto all =
      profile::Section<profile::DecimalRules>{rules_, results_, positions, straight}.part(
          0, starts.back());
  if (treatment_.needs_tree()) {
    pools_.emplace(all, starts, plan_, treatment_.depths, rain_depth());
    places_.resize(all.size());
    if (treatment_.rain) pools_->raise(all.z);
  }
  for (std::size_t group = 0; group + 1 < starts.size(); ++group)
    solve_section(all.part(starts[group], starts[group + 1] - starts[group]), starts[group]);
  next_slots_ = std::move(starts);
}

void Solver::solve_network(std::span<const std::size_t> starts, LongVector<Number> positions) {
  profile::to_step_lengths<profile::DecimalRules>(positions, starts, plan_.outlet);
  try {
    network_.emplace(
        TableNetwork{profile::link_reaches(starts, groups_.take_reaches_below(), plan_.outlet),
                     std::move(positions), results_, results_});
  } catch (const profile::ReachLoop& loop) {
    throw failure("{}: reach {} flows back into itself, by column {}", table_.name,
                  in_quotes(groups_.labels(loop.reach)[0]),
                  in_quotes(table_.columns.flows_to->name));
  }
  const auto network = network_->with(rules_);
  const bool checking = treatment_.action == Action::check;
  if (checking) undrained_ = count_undrained(network);
  treatment_.action == Action::carve ? carve_network(network, plan_)
                                     : flood(network, find_deep_pits(network, plan_));
  if (!checking && plan_.depth_limit) undrained_ = count_undrained(network);
  if (treatment_.action == Action::carve && plan_.depth_limit && !plan_.fill_rest)
    left_shallow_pit_ = count_undrained(network, find_deep_pits(network, plan_)) > 0;
  places_.resize(results_.size());
}

/// Heights with no unit are in that of the distance, as they are for volumes.
std::optional<double> Solver::rain_depth() {
  if (!treatment_.rain) return std::nullopt;
  const Columns& columns = table_.columns;
  std::optional<double> metres = terrain::in_metres(columns.heights.unit);
  if (const auto along = terrain::in_metres(columns.distance ? columns.distance->unit : "");
      along && !metres)
    metres = *along * to_double(rules_.z_factor());
  return treatment_.rain->in_unit(metres, warnings_);
}

void Solver::solve_section(const profile::Section<profile::DecimalRules>& section,
                           std::size_t start) {
  const auto note = [&](std::size_t i, Outlet end) {
    // Setting a bit would wait for the last one in its word, and most need no change.
    if (drains_to_first_[start + i] != (end == Outlet::first)) drains_to_first_[start + i].flip();
  };
  const bool checking = treatment_.action == Action::check;
  if (checking || treatment_.rain) undrained_ += count_undrained(section, plan_.outlet);
  if (treatment_.rain) return;
  if (treatment_.action == Action::carve) {
    carve_section(section, plan_, note);
  } else {
    fill_section(section, plan_, note);
  }
  if (!checking && plan_.depth_limit) undrained_ += count_undrained(section, plan_.outlet);
  if (treatment_.action != Action::carve || !plan_.depth_limit || plan_.fill_rest) return;
  each_stretch(section, plan_, [&](std::size_t, const auto& part) {
    left_shallow_pit_ |= count_undrained(part, plan_.outlet) > 0;
  });
}

}  // namespace spillpoint::table
