#include "cli/raster_heights.hpp"

#include <cmath>
#include <limits>
#include <mutex>

#include "files/errors.hpp"
#include "support/relay.hpp"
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
  throw failure("{}: --nodata {} is no value of its cells, which are {}", input_name(request),
                in_quotes(word), raster.type_name);
}

/// A slope in whole units would cut hundreds of times as much, so integers become the smallest
/// floats that hold them.
template <typename T>
using FloatFor = std::conditional_t<sizeof(T) <= 2 || std::is_same_v<T, float>, float, double>;

template <typename T>
void convert_to_floats(const T* cells, std::optional<T> nodata, const raster::Mask& hidden,
                       const Window& window, const std::string& name, FloatFor<T>* floats) {
  for (std::size_t i = 0; i < window.cells(); ++i) {
    floats[i] = static_cast<FloatFor<T>>(cells[i]);
    if (cells[i] == nodata || (!hidden.empty() && hidden[i] != 0)) continue;
    if (gap<T>(cells[i], 0) > std::uint64_t{1} << 53) {
      throw failure("{}: row {}, column {}: a slope needs floats, which cannot hold {} exactly",
                    name, window.top + i / window.columns + 1, window.left + i % window.columns + 1,
                    cells[i]);
    }
  }
}

}  // namespace

raster::Cell float_for(const raster::Cell& type) {
  return std::visit([]<typename T>(T cell) { return raster::Cell(static_cast<FloatFor<T>>(cell)); },
                    type);
}

/// A file can name only one missing value, so the others become that one.
HeightReader::HeightReader(const Request& request, raster::Raster& file)
    : request_(request), file_(file), raster_(file.description()) {
  const auto unite = [&]<typename T>(T) {
    for (const std::string& word : request.table.nodata) {
      const T value = to_cell<T>(word, request, raster_);
      if (std::isnan(value)) continue;
      further_nodata_.emplace_back(value);
      if (raster_.has_nodata || raster_.nodata_is_nan) continue;
      raster_.nodata = value;
      raster_.has_nodata = true;
    }
    united_nodata_ = raster_.has_nodata ? raster_.nodata : std::numeric_limits<T>::quiet_NaN();
  };
  std::visit(unite, file.description().nodata);
  if (request.wants_slope()) raster_.nodata = float_for(raster_.nodata);
  if (request.z_factor) raster_.geometry.z_factor = to_double(*request.z_factor);
}

raster::Mask HeightReader::read(const Window& window, void* cells) const {
  const auto read_as = [&]<typename T>(T nodata) {
    std::vector<T> integers(std::is_integral_v<T> && request_.wants_slope() ? window.cells() : 0);
    T* const stored = integers.empty() ? static_cast<T*>(cells) : integers.data();
    raster::Mask hidden = file_.read(window, stored);
    for (const raster::Cell& value : further_nodata_)
      std::replace(stored, stored + window.cells(), std::get<T>(value), nodata);
    if constexpr (std::is_integral_v<T>) {
      if (!integers.empty()) {
        convert_to_floats(stored, raster_.has_nodata ? std::optional(nodata) : std::nullopt, hidden,
                          window, input_name(request_), static_cast<FloatFor<T>*>(cells));
      }
    }
    return hidden;
  };
  return std::visit(read_as, united_nodata_);
}

Heights HeightReader::read_whole(unsigned readers, Arena& arena, Progress& progress) const {
  const Extent extent = raster_.extent();
  char* const cells = arena.take<char>(extent.cells() * raster_.cell_bytes()).data();
  Heights heights = {{0, 0, extent.rows, extent.columns}, cells};
  const Tiling bands(extent, raster_.piece(extent.columns));
  std::vector<Window> taken(readers);
  std::size_t next = 0;
  const auto take = [&](unsigned reader) {
    progress.set(static_cast<double>(next) / bands.size());
    if (next < bands.size()) taken[reader] = bands[next];
    return next++ < bands.size();
  };
  std::once_flag first_hidden;
  const auto read_band = [&](unsigned reader) {
    const std::size_t first = taken[reader].top * extent.columns;
    const raster::Mask hidden = read(taken[reader], cells + first * raster_.cell_bytes());
    if (hidden.empty()) return;
    std::call_once(first_hidden, [&] { heights.hidden.resize(extent.cells()); });
    std::ranges::copy(hidden, &heights.hidden[first]);
  };
  run_relay(std::min<std::size_t>(readers, bands.size()), take,
            std::array{Stage{false, read_band}});
  return heights;
}

}  // namespace spillpoint::cli
