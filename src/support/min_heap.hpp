#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace spillpoint {

/// A heap of integers that sifts without branching on which child is less. That branch is a coin
/// toss, and std::priority_queue pays for it at every level.
class MinHeap {
 public:
  [[nodiscard]] bool empty() const { return size_ == 0; }
  void clear() { size_ = 0; }

  void push(std::uint64_t value) {
    if (size_ + 2 > values_.size()) values_.resize(2 * size_ + 64);
    rise(++size_, value);
  }

  std::uint64_t pop() {
    std::uint64_t* const values = values_.data();
    const std::uint64_t least = values[1];
    const std::uint64_t last = std::exchange(values[size_], UINT64_MAX);
    const std::size_t size = --size_;
    std::size_t hole = 1;
    for (std::size_t child = 2; child <= size; child = 2 * hole) {
      child += values[child + 1] < values[child];
      values[hole] = values[child];
      hole = child;
    }
    rise(hole, last);
    return least;
  }

 private:
  void rise(std::size_t hole, std::uint64_t value) {
    std::uint64_t* const values = values_.data();
    for (; values[hole / 2] > value; hole /= 2) values[hole] = values[hole / 2];
    values[hole] = value;
  }

  std::vector<std::uint64_t> values_;  // The root is at 1, below a 0 that stops every rise.
  std::size_t size_ = 0;
};

}  // namespace spillpoint
