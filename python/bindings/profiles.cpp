// Each row of an array is a profile.
#include <atomic>

#include "pools/records.hpp"
#include "profile/general.hpp"
#include "profile/running.hpp"
#include "records.hpp"
#include "support/threads.hpp"
#include "terrain/kept_pools.hpp"

namespace spillpoint::python {
namespace {

/// Enough to be worth handing to a thread.
constexpr std::size_t values_in_a_job = 1 << 16;

ProfileOptions profile_options(nb::handle rules) {
  ProfileOptions options = {
      .depths = value_in<bool>(rules, "depths") != (value_in<double>(rules, "scale") < 0),
      .nodata = nodata_in(rules),
      .fill_rest = value_in<bool>(rules, "fill_rest"),
      .fill_pits = value_in<bool>(rules, "fill_pits")};
  // The library counts a profile in stored values, and in sections of width 1.
  const terrain::Options real = terrain_options(rules);
  if (real.max_depth) options.max_depth = real.depth_limit();
  options.min_slope = real.min_slope * value_in<double>(rules, "width") /
                      (std::abs(real.units.scale) * real.units.z_factor);
  if (const auto outlet = value_in<std::optional<int>>(rules, "outlet"))
    options.outlet = static_cast<Outlet>(*outlet);
  return options;
}

/// Calls `work(row, values, options)` for each profile, without the GIL.
template <typename Work>
void each_profile(const Input& ground, nb::handle rules, Work work, bool in_order = false) {
  const auto run = [&]<typename T>(T) {
    const GridView<const T> values = grid_of<const T>(ground);
    const ProfileOptions shared = profile_options(rules);
    const auto distance = grid_in<double>(rules, "distance");
    const auto by = grid_in<std::uint64_t>(rules, "by");
    const auto flows_to = grid_in<std::uint64_t>(rules, "flows_to");
    const auto missing = grid_in<std::uint8_t>(rules, "missing");
    const auto threads = in_order ? 1 : value_in<unsigned>(rules, "threads");

    const Unlocked unlocked;
    const std::size_t batch = values_in_a_job / (values.columns() + 1) + 1;
    const std::size_t jobs = (values.rows() + batch - 1) / batch;
    run_jobs(worker_count(threads, jobs), jobs, [&](unsigned, std::size_t job) {
      ProfileOptions options = shared;
      for (std::size_t row = job * batch; row < std::min((job + 1) * batch, values.rows()); ++row) {
        options.distance = row_of(distance, row);
        options.by = row_of(by, row);
        options.flows_to = row_of(flows_to, row);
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

nb::dict list_records(bool carving, const Input& ground, nb::handle rules) {
  std::vector<terrain::Records> by_row(ground.shape(0));
  each_profile(ground, rules, [&](std::size_t row, auto values, const ProfileOptions& options) {
    add_profile_records(carving, values, options, row * values.size(), by_row[row]);
  });
  const terrain::Options options = terrain_options(rules);
  const terrain::RealUnits units = {options.units.scale, options.units.offset,
                                    value_in<double>(rules, "width"), options.units.z_factor};
  const auto convert = [&](auto& record, double& height) {
    height = units.level(height);
    record.max_depth *= units.depth();
    record.area *= units.area;
    record.volume *= units.volume();
    return std::move(record);
  };
  terrain::Records all;
  for (terrain::Records& own : by_row) {
    for (Pool& pool : own.pools) all.pools.push_back(convert(pool, pool.level));
    for (Cut& cut : own.cuts) {
      cut.length *= units.area;
      all.cuts.push_back(convert(cut, cut.pit_height));
    }
  }
  rank_records(all, options.query.limits);
  return as_dict(std::move(all));
}

std::unique_ptr<terrain::KeptPools> keep_profiles(const Input& ground, nb::handle rules) {
  profile::Strung points;
  const auto add = [&](std::size_t row, auto values, const ProfileOptions& options) {
    add_to_string(values, options, row * values.size(), points);
  };
  each_profile(ground, rules, add, true);
  const terrain::Options options = terrain_options(rules);
  const terrain::Ground whole = {
      cells_of<terrain::ConstCells>(ground), grid_in<std::uint8_t>(rules, "missing"), {}, options};
  const auto width = value_in<double>(rules, "width");
  const Unlocked unlocked;
  return std::make_unique<terrain::KeptPools>(whole, std::move(points), width);
}

}  // namespace

void bind_profiles(nb::module_& module) {
  const auto array = nb::arg().noconvert();
  module.def("solve_profiles", solve, nb::arg(), array, array, nb::arg());
  module.def("profiles_drain", all_drain, array, nb::arg());
  module.def("profile_records", list_records, nb::arg(), array, nb::arg());
  module.def("keep_profiles", keep_profiles, array, nb::arg());
}

}  // namespace spillpoint::python
