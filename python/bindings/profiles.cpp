// Each row of an array is a profile.
#include <atomic>

#include "arrays.hpp"
#include "profile/general.hpp"
#include "profile/running.hpp"
#include "support/threads.hpp"

namespace spillpoint::python {
namespace {

/// Enough to be worth handing to a thread.
constexpr std::size_t values_in_a_job = 1 << 16;

ProfileOptions profile_options(nb::handle rules) {
  ProfileOptions options = {
      .depths = value_in<bool>(rules, "depths") != (value_in<double>(rules, "scale") < 0),
      .nodata = nodata_in(rules),
      .max_depth = value_in<std::optional<double>>(rules, "max_depth"),
      .min_slope = value_in<double>(rules, "min_slope"),
      .fill_rest = value_in<bool>(rules, "fill_rest"),
      .fill_pits = value_in<bool>(rules, "fill_pits")};
  if (const auto outlet = value_in<std::optional<int>>(rules, "outlet"))
    options.outlet = static_cast<Outlet>(*outlet);
  return options;
}

/// Calls `work(row, values, options)` for each profile, without the GIL.
template <typename Work>
void each_profile(const Input& ground, nb::handle rules, Work work) {
  const auto run = [&]<typename T>(T) {
    const GridView<const T> values = grid_of<const T>(ground);
    const ProfileOptions shared = profile_options(rules);
    const auto distance = grid_in<double>(rules, "distance");
    const auto by = grid_in<std::uint64_t>(rules, "by");
    const auto missing = grid_in<std::uint8_t>(rules, "missing");
    const auto threads = value_in<unsigned>(rules, "threads");

    const Unlocked unlocked;
    const std::size_t batch = values_in_a_job / (values.columns() + 1) + 1;
    const std::size_t jobs = (values.rows() + batch - 1) / batch;
    run_jobs(worker_count(threads, jobs), jobs, [&](unsigned, std::size_t job) {
      ProfileOptions options = shared;
      for (std::size_t row = job * batch; row < std::min((job + 1) * batch, values.rows()); ++row) {
        options.distance = row_of(distance, row);
        options.by = row_of(by, row);
        options.missing = row_of(missing, row);
        work(row, values.row(row), options);
      }
    });
  };
#define RUN_AS(T) \
  if (ground.dtype() == nb::dtype<T>()) return run(static_cast<T>(0));
  SPILLPOINT_EACH_PROFILE_HEIGHT(RUN_AS)
  throw nb::type_error("spillpoint._core has no profiles of this type");
}

void solve(bool carving, const Input& ground, const Output& result, nb::handle rules) {
  if (result.shape(0) != ground.shape(0)) throw nb::value_error("the result has another shape");
  each_profile(ground, rules,
               [&]<typename T>(std::size_t row, std::span<const T> values, const auto& options) {
                 const std::span<T> solved = grid_of<T>(result).row(row);
                 carving ? carve(values, solved, options) : fill(values, solved, options);
               });
}

bool all_drain(const Input& ground, nb::handle rules) {
  std::atomic<bool> all = true;
  each_profile(ground, rules, [&](std::size_t, auto values, const ProfileOptions& options) {
    if (!drains(values, options)) all = false;
  });
  return all;
}

nb::bytes features(bool carving, const Input& ground, nb::handle rules) {
  std::vector<std::vector<double>> by_row(ground.shape(0));
  each_profile(ground, rules, [&](std::size_t row, auto values, const ProfileOptions& options) {
    for (const profile::Feature& one : profile::find_features(carving, values, options)) {
      const Decimal level = options.depths ? -one.level : one.level;
      for (const Decimal field : std::initializer_list<Decimal>{
               Decimal(one.cells), level, one.max_depth, one.length, one.volume,
               Decimal(one.origin.line), Decimal(one.end.line), Decimal(row)}) {
        by_row[row].push_back(to_double(field));
      }
    }
  });
  std::vector<double> all;
  for (const std::vector<double>& own : by_row) all.insert(all.end(), own.begin(), own.end());
  return as_bytes<double>(all);
}

}  // namespace

void bind_profiles(nb::module_& module) {
  const auto array = nb::arg().noconvert();
  module.def("solve_profiles", solve, nb::arg(), array, array, nb::arg());
  module.def("profiles_drain", all_drain, array, nb::arg());
  module.def("profile_features", features, nb::arg(), array, nb::arg());
}

}  // namespace spillpoint::python
