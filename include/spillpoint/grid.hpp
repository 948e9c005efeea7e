#pragma once

#include <cstddef>
#include <span>
#include <type_traits>

namespace spillpoint {

/// A rectangle of cells in row order, in memory that someone else owns.
template <typename T>
class GridView {
 public:
  GridView() = default;
  GridView(T* cells, std::size_t rows, std::size_t columns)
      : GridView(cells, rows, columns, columns) {}
  /// `stride` is the number of cells from the start of one row to the start of the next.
  GridView(T* cells, std::size_t rows, std::size_t columns, std::size_t stride)
      : cells_(cells), rows_(rows), columns_(columns), stride_(stride) {}

  operator GridView<const T>() const { return {cells_, rows_, columns_, stride_}; }

  [[nodiscard]] T* data() const { return cells_; }
  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t columns() const { return columns_; }
  [[nodiscard]] std::size_t stride() const { return stride_; }
  [[nodiscard]] bool empty() const { return rows_ == 0 || columns_ == 0; }

  [[nodiscard]] std::span<T> row(std::size_t index) const {
    return {cells_ + index * stride_, columns_};
  }
  [[nodiscard]] T& operator()(std::size_t row, std::size_t column) const {
    return cells_[row * stride_ + column];
  }

 private:
  T* cells_ = nullptr;
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  std::size_t stride_ = 0;
};

}  // namespace spillpoint
