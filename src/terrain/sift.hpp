// Sorting passes out after their ends are renamed. It is a loop of its own because a store whose
// address waits for a table lookup holds up every load behind it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "support/target.hpp"

namespace spillpoint::terrain {

/// The way between two nodes, and how high it climbs.
template <typename Key, typename Node>
struct Pass {
  Key height;
  Node one;
  Node other;
};

/// How many passes past its end a sift may write to `settled`.
constexpr std::size_t sift_slack = 8;

/// Drops loops, and moves the passes between two of the first `fixed` nodes to `settled`, which it
/// advances. Writes the rest from `kept` on, which is not after `passes`, and returns their end.
template <typename Key, typename Node>
Pass<Key, Node>* sift(std::span<const Pass<Key, Node>> passes, std::size_t fixed,
                      Pass<Key, Node>* kept, Pass<Key, Node>*& settled) {
  for (const Pass<Key, Node> pass : passes) {
    const bool is_free = std::max(pass.one, pass.other) >= fixed;
    *kept = pass;
    *settled = pass;
    kept += (pass.one != pass.other) & is_free;
    settled += (pass.one != pass.other) & !is_free;
  }
  return kept;
}

using NarrowPass = Pass<std::int32_t, std::uint16_t>;

/// The same in place, for the passes that fit a vector lane.
NarrowPass* sift_narrow(Target target, std::span<NarrowPass> passes, std::size_t fixed,
                        NarrowPass*& settled);

}  // namespace spillpoint::terrain
