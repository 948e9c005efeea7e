#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace spillpoint {

/// A sum past the largest float is infinite, and still sorts last.
inline float add_cost(float cost, double more) {
  return cost + static_cast<float>(more);
}

/// A priority queue of items with a float `cost` that is not negative, as a tree of matches.
///
/// A push or a pop replays the matches from one leaf to the root. Unlike a heap's sifting, that
/// path is known in advance: there is no branch to mispredict, and no load waits for another.
template <typename Item>
class Tournament {
 public:
  Tournament() { clear(); }

  [[nodiscard]] bool empty() const { return used_ == free_count_; }

  void clear() {
    leaves_ = 16;
    used_ = free_count_ = 0;
    is_stale_ = false;
    make_room();
    std::fill_n(tree_.begin(), 2 * leaves_, nobody);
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
    replay(leaf, std::uint64_t{std::bit_cast<std::uint32_t>(item.cost)} << 32 | leaf);
  }

  /// A push usually follows, and takes the same leaf. So the matches wait, and are played once.
  Item pop() {
    if (std::exchange(is_stale_, true)) replay(free_[free_count_], nobody);
    const auto leaf = static_cast<std::uint32_t>(tree_[1]);
    free_[++free_count_] = leaf;
    return items_[leaf];
  }

 private:
  static constexpr std::uint64_t nobody = UINT64_MAX;

  void replay(std::size_t leaf, std::uint64_t winner) {
    std::uint64_t* const tree = tree_.data();
    for (std::size_t node = leaves_ + leaf; node > 1; node /= 2) {
      tree[node] = winner;
      winner = std::min(winner, tree[node ^ 1]);
    }
    tree[1] = winner;
  }

  /// The old tree becomes the left half of the new one, level by level.
  void grow() {
    leaves_ *= 2;
    make_room();
    for (std::size_t width = leaves_ / 2; width > 0; width /= 2) {
      std::copy_n(&tree_[width], width, &tree_[2 * width]);
      std::fill_n(&tree_[3 * width], width, nobody);
    }
  }

  void make_room() {
    if (items_.size() >= leaves_) return;
    items_.resize(leaves_);
    free_.resize(leaves_ + 1);
    tree_.resize(2 * leaves_);
  }

  std::vector<std::uint64_t> tree_;  // The root is at 1. Each node holds a cost above its leaf.
  std::vector<Item> items_;
  std::vector<std::uint32_t> free_;
  std::size_t leaves_ = 0;
  std::size_t used_ = 0;
  std::size_t free_count_ = 0;
  bool is_stale_ = false;  // The tree still holds the last leaf that was freed.
};

}  // namespace spillpoint
