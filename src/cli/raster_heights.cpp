#include "cli/raster_heights.hpp"

#include <cmath>
#include <limits>

#include "files/errors.hpp"
#include "support/tally.hpp"
#include "table/numbers.hpp"

namespace spillpoint::cli {
namespace {

template <typename T>
T to_cell(const std::string& word, const Request& request, const raster::Description& raster) {
  using Limits = std::numeric_limits<T>;
  const table::Parsed number = table::read_number(word, {.doubted = ","});
  if constexpr (std::is_integral_v<T>) {
    const Decimal whole = round_to_place(number.value, 0, Round::down);
    if (number && whole == Decimal(number.value) && !(whole < Decimal(Limits::min())) &&
        !(Decimal(Limits::max()) < whole)) {
      return static_cast<T>(whole.digits * powers_of_ten[whole.exponent]);
    }
  } else {
    const std::string lowered = table::lower_case(word);
    if (lowered == "nan") return Limits::quiet_NaN();
    if (lowered == "inf" || lowered == "-inf")
      return (lowered == "inf" ? 1 : -1) * Limits::infinity();
    // The largest float, written with too few digits, can lie just outside the range.
    const double value = to_double(number.value);
    const double share = std::abs(value) / Limits::max();
    if ((number || number.fault == table::NumberFault::too_long) && share < 1 + 1e-5) {
      return static_cast<T>(share > 1 - 1e-5 ? std::copysign(Limits::max(), value) : value);
    }
  }
  throw failure("{}: --nodata {} is no value of its cells, which are {}", request.input,
                in_quotes(word), raster.type_name);
}

/// A file can name only one missing value, so the others become that one.
template <typename T>
void unite_nodata(Heights& heights, const std::vector<T>& further) {
  raster::Description& raster = heights.raster;
  for (const T value : further) {
    if (std::isnan(value)) continue;
    if (!raster.has_nodata && !raster.nodata_is_nan) {
      raster.nodata = value;
      raster.has_nodata = true;
    }
    T* const cells = heights.grid<T>().data();
    std::replace(
        cells, cells + raster.rows * raster.columns, value,
        raster.has_nodata ? std::get<T>(raster.nodata) : std::numeric_limits<T>::quiet_NaN());
  }
}

/// A slope in whole units would cut hundreds of times as much, so integers become the smallest
/// floats that hold them.
template <typename T>
void convert_to_floats(Heights& heights, T nodata, const std::string& name, Arena& arena) {
  using Float = std::conditional_t<sizeof(T) <= 2, float, double>;
  raster::Description& raster = heights.raster;
  const T* const cells = heights.grid<T>().data();
  const std::span<Float> floats = arena.take<Float>(raster.rows * raster.columns);
  for (std::size_t i = 0; i < floats.size(); ++i) {
    floats[i] = static_cast<Float>(cells[i]);
    const bool is_nodata = raster.has_nodata && cells[i] == nodata;
    if (is_nodata || (!heights.hidden.empty() && heights.hidden[i] != 0)) continue;
    if (gap<T>(cells[i], 0) > std::uint64_t{1} << 53) {
      throw failure("{}: row {}, column {}: a slope needs floats, which cannot hold {} exactly",
                    name, i / raster.columns + 1, i % raster.columns + 1, cells[i]);
    }
  }
  heights.cells = floats.data();
  raster.nodata = static_cast<Float>(nodata);
}

}  // namespace

Heights read_heights(const Request& request, raster::Raster& file, Arena& arena,
                     Progress& progress) {
  Heights heights = {file.description(), nullptr, {}};
  const auto read = [&]<typename T>(T) {
    std::vector<T> further;
    for (const std::string& word : request.table.nodata) {
      further.push_back(to_cell<T>(word, request, heights.raster));
    }
    heights.cells = arena.take<T>(heights.raster.rows * heights.raster.columns).data();
    heights.hidden = file.read(heights.cells, [&](double share) { progress.set(share); });
    unite_nodata(heights, further);
    if constexpr (std::is_integral_v<T>) {
      if (request.strict || request.min_slope.value_or(Decimal{}).digits > 0) {
        convert_to_floats(heights, std::get<T>(heights.raster.nodata), request.input, arena);
      }
    }
  };
  std::visit(read, file.description().nodata);
  if (request.z_factor) heights.raster.geometry.z_factor = to_double(*request.z_factor);
  return heights;
}

}  // namespace spillpoint::cli
