// Sets of numbers that can be united, in close to constant time for each operation. Tarjan 1975.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <type_traits>
#include <vector>

namespace spillpoint {

/// Follows links to a number that links to itself, and halves the way for the next search.
template <typename Links, typename Number = typename Links::value_type>
Number find_root(Links& links, std::type_identity_t<Number> number) {
  while (links[number] != number) number = links[number] = links[links[number]];
  return number;
}

class UnionFind {
 public:
  explicit UnionFind(std::size_t count) : links_(count) {
    std::iota(links_.begin(), links_.end(), 0);
  }

  /// The least number in the same set.
  std::size_t first_of(std::size_t number) { return find_root(links_, number); }

  void unite(std::size_t one, std::size_t other) {
    one = first_of(one);
    other = first_of(other);
    links_[std::max(one, other)] = std::min(one, other);
  }

  /// Gives each number that of its set. The sets are numbered as they first appear.
  std::vector<std::size_t> number_sets(std::size_t& count) && {
    count = 0;
    for (std::size_t i = 0; i < links_.size(); ++i)
      links_[i] = links_[i] == i ? count++ : links_[links_[i]];
    return std::move(links_);
  }

 private:
  std::vector<std::size_t> links_;  // Each leads to a smaller number of its set, or to itself.
};

}  // namespace spillpoint
