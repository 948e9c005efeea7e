// Rasters as text, in ESRI's and GRASS's formats. GDAL reads a word such as `*` as 0, and does not
// notice values that are too few or too many, so the values are read here. Linear time; the memory
// is one offset for each row.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "support/window.hpp"

namespace spillpoint::table {

/// How much of a file's start holds its header.
constexpr std::size_t grid_header_bytes = 2048;

bool is_text_grid(std::string_view start);

/// Reads a number with either decimal mark, rounded to the nearest double.
std::optional<double> read_double(std::string_view word);
/// Whether a word in a grid stands for a missing cell.
bool means_missing(std::string_view word);

struct GridHeader {
  Extent size;
  double left = 0;
  double top = 0;
  double cell_width = 1;
  double cell_height = 1;
  std::optional<double> nodata;
  double multiplier = 1;
  /// Its edges were given as latitudes and longitudes, such as 46:30N.
  bool is_in_degrees = false;
};

class TextGrid {
 public:
  /// Fills a buffer from an offset, and returns how many bytes there were.
  using ReadAt = std::function<std::size_t(std::uint64_t offset, std::span<char>)>;

  /// Fails if the header is incomplete, or if the file is plainly too short for it.
  TextGrid(std::string name, ReadAt read_at);

  [[nodiscard]] const GridHeader& header() const { return header_; }

  /// Missing cells get the nodata value, or NaN if there is none. Reading the last row fails if
  /// more values follow it. Lines need not be rows.
  void read(const Window& window, double* cells);

 private:
  void seek(std::uint64_t offset);
  std::string_view next_word();
  [[nodiscard]] double value_of(std::string_view word, std::size_t row, std::size_t column) const;
  [[noreturn]] void refuse_count();

  std::string name_;
  ReadAt read_at_;
  GridHeader header_;
  std::string nodata_word_;
  std::vector<std::uint64_t> row_starts_;  // As far as they are known.
  std::string buffer_;
  std::uint64_t buffer_start_ = 0;
  std::size_t position_ = 0;
};

}  // namespace spillpoint::table
