// The summaries of a raster's blocks, and the levels that they give. Once they outgrow their share
// of memory they wait on disk, and only four at a time are joined.
#pragma once

#include <filesystem>
#include <vector>

#include "files/scratch.hpp"
#include "terrain/packets.hpp"

namespace spillpoint::cli {

class BlockLevels {
 public:
  BlockLevels(Extent blocks, const std::filesystem::path& scratch_folder,
              std::size_t bytes_in_memory)
      : blocks_(blocks), shelf_(scratch_folder, bytes_in_memory) {}

  /// In the blocks' order.
  void add_summary(const terrain::Packet& summary) { summaries_.push_back(put(summary)); }

  /// Ends a round.
  void join();

  /// From each round that has ended. Any thread may call it, even while summaries are added.
  [[nodiscard]] std::vector<terrain::Packet> of_block(std::size_t index) const;

 private:
  struct Ticket {
    std::uint64_t offset = 0;
    std::size_t size = 0;
  };
  using Tickets = std::vector<Ticket>;

  Ticket put(const terrain::Packet& packet);
  [[nodiscard]] terrain::Packet get(Ticket ticket) const;
  Tickets levels_of(Tickets parts, Extent size);

  Extent blocks_;
  files::Scratch shelf_;
  std::uint64_t used_ = 0;
  Tickets summaries_;
  std::vector<Tickets> levels_;  // By round.
};

/// The most rim cells that meet in one join.
std::size_t longest_joined_rims(Extent raster, Extent block);

}  // namespace spillpoint::cli
