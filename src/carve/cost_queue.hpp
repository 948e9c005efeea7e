// The carve's priority queue, which is a tournament tree: each node holds the cheaper of its two
// children. A push or a pop takes O(log n) time. Knuth, volume 3, section 5.4.1.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace spillpoint::terrain {

/// A sum past the largest float is infinite, and still sorts last.
inline float add_cost(float cost, double more) {
  return cost + static_cast<float>(more);
}

/// Items have a `cost` of 32 bits, a float or an integer, that is not negative. A push or a pop
/// updates the nodes from one leaf to the root. Unlike a heap's sifting, that path is known in
/// advance: there is no branch to mispredict, and no load waits for another.
template <typename Item>
class CostQueue {
 public:
  CostQueue() { clear(); }

  [[nodiscard]] bool empty() const { return used_ == free_count_; }

  void clear() {
    leaves_ = 16;
    used_ = free_count_ = 0;
    is_stale_ = false;
    make_room();
    std::fill_n(tree_.begin(), 2 * leaves_, no_item);
  }

  void push(const Item& item) {
    if (free_count_ == 0 && used_ == leaves_) grow();
    // free_[0] is no freed leaf but the first unused one, so that taking either needs no branch.
    free_[0] = used_;
    const std::size_t leaf = free_[free_count_];
    used_ += free_count_ == 0;
    free_count_ -= free_count_ != 0;
    items_[leaf] = item;
    is_stale_ = false;
    // The bits of such a float sort as it does.
    update_path(leaf, std::uint64_t{std::bit_cast<std::uint32_t>(item.cost)} << 32 | leaf);
  }

  /// A push usually follows, and takes the same leaf. So the update waits, and is made once.
  Item pop() {
    if (std::exchange(is_stale_, true)) update_path(free_[free_count_], no_item);
    const auto leaf = static_cast<std::uint32_t>(tree_[1]);
    free_[++free_count_] = leaf;
    return items_[leaf];
  }

 private:
  static constexpr std::uint64_t no_item = UINT64_MAX;

  void update_path(std::size_t leaf, std::uint64_t cheapest) {
    std::uint64_t* const tree = tree_.data();
    for (std::size_t node = leaves_ + leaf; node > 1; node /= 2) {
      tree[node] = cheapest;
      cheapest = std::min(cheapest, tree[node ^ 1]);
    }
    tree[1] = cheapest;
  }

  /// The old tree becomes the left half of the new one, level by level.
  void grow() {
    leaves_ *= 2;
    make_room();
    for (std::size_t width = leaves_ / 2; width > 0; width /= 2) {
      std::copy_n(&tree_[width], width, &tree_[2 * width]);
      std::fill_n(&tree_[3 * width], width, no_item);
    }
  }

  void make_room() {
    if (items_.size() >= leaves_) return;
    items_.resize(leaves_);
    free_.resize(leaves_ + 1);
    tree_.resize(2 * leaves_);
  }

  std::vector<std::uint64_t> tree_;  // The root is at 1. Each node holds a cost, then a leaf.
  std::vector<Item> items_;
  std::vector<std::uint32_t> free_;
  std::size_t leaves_ = 0;
  std::size_t used_ = 0;
  std::size_t free_count_ = 0;
  bool is_stale_ = false;  // The tree still holds the last leaf that was freed.
};

}  // namespace spillpoint::terrain
