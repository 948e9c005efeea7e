#include "terrain/rounds.hpp"

#include "support/threads.hpp"

namespace spillpoint::terrain {

bool Rounds::is_due(std::size_t block) const {
  const std::lock_guard lock(hub_mutex_);
  return !is_for_hub_ || hub_->is_due(block);
}

Told Rounds::tell(std::size_t block) {
  Told told = {{}, is_for_hub_, {}, schedule_.shares_hub ? hub_.get() : nullptr};
  for (const std::vector<Shelf::Place>& round : answers_)
    told.answers.push_back(shelf_.get(round[block]));
  const std::lock_guard lock(hub_mutex_);
  if (has_hub_begun()) told.brief = hub_->brief(block);
  return told;
}

void Rounds::add_summary(std::size_t block, const Packet& summary) {
  if (!is_for_hub_) return nodes_.push_back(shelf_.put(summary));
  const std::lock_guard lock(hub_mutex_);
  hub_->add(block, summary);
}

void Rounds::end_round() {
  const Crew crew;
  is_for_hub_ ? hub_->end_round() : join();
  begin_round();
}

/// Each node's place holds first its summary, then what the join kept for it, and then its answer.
void Rounds::join() {
  for (std::size_t node = tree_.pieces(); node < tree_.nodes(); ++node) {
    const JoinTree::Group group = tree_.group(node);
    std::vector<Packet> summaries(group.parts.size());
    for (std::size_t i = 0; i < summaries.size(); ++i)
      summaries[i] = shelf_.get(nodes_[group.parts[i]]);
    const JoinedPackets joined =
        join_packets({summaries.data(), group.size.rows, group.size.columns});
    for (std::size_t i = 0; i < summaries.size(); ++i)
      nodes_[group.parts[i]] = shelf_.put(joined.spills[i]);
    nodes_.push_back(shelf_.put(joined.summary));
  }
  nodes_.back() = {};
  for (std::size_t node = tree_.nodes(); node-- > tree_.pieces();) {
    const Packet answer = shelf_.get(nodes_[node]);
    for (const std::size_t part : tree_.group(node).parts)
      nodes_[part] = shelf_.put(descend_packets(shelf_.get(nodes_[part]), answer));
  }
  answers_.emplace_back(nodes_.data(), nodes_.data() + tree_.pieces());
  nodes_.clear();
}

/// In each direction, a group's parts have four rims, less those along the terrain's edge.
std::size_t Rounds::longest_joined_rims(Extent terrain, Extent block, bool wraps) {
  std::size_t longest = 0;
  for (Extent part = block; part.rows < terrain.rows || part.columns < terrain.columns;) {
    const Extent group = {std::min(2 * part.rows, terrain.rows),
                          std::min(2 * part.columns, terrain.columns)};
    const auto rims = [](std::size_t own, std::size_t all, std::size_t whole) {
      return own >= whole ? 0 : all == whole ? 2 : 4;
    };
    longest = std::max(
        longest, group.rows * (wraps ? 4 : rims(part.columns, group.columns, terrain.columns)) +
                     group.columns * rims(part.rows, group.rows, terrain.rows));
    part = group;
  }
  return longest;
}

}  // namespace spillpoint::terrain
