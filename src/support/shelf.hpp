// A place where packets wait until they are needed again. Its owner may keep it on a disk.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>

#include "support/packing.hpp"

namespace spillpoint {

/// Several threads may get packets at once, while one puts others.
class Shelf {
 public:
  struct Place {
    std::uint64_t offset = 0;
    std::size_t size = 0;
  };
  /// These two move bytes by their offset. A range is read just as it was written.
  using Write = std::function<void(std::uint64_t offset, std::span<const char> bytes)>;
  using Read = std::function<void(std::uint64_t offset, std::span<char> bytes)>;

  Shelf(Write write, Read read, bool is_roomy = true)
      : write_(std::move(write)), read_(std::move(read)), is_roomy_(is_roomy) {}

  /// Unlike other shelves, this one serves only one thread at a time.
  static Shelf in_memory(bool is_roomy) {
    const auto stored = std::make_shared<Packet>();
    return {[stored](std::uint64_t, std::span<const char> bytes) {
              stored->append(bytes.data(), bytes.size());
            },
            [stored](std::uint64_t offset, std::span<char> bytes) {
              stored->copy(bytes.data(), bytes.size(), offset);
            },
            is_roomy};
  }

  /// Whether the shelf has room for bulky packets that could also be made again.
  [[nodiscard]] bool is_roomy() const { return is_roomy_; }

  Place put(const Packet& packet) {
    write_(used_, packet);
    return {std::exchange(used_, used_ + packet.size()), packet.size()};
  }

  [[nodiscard]] Packet get(Place place) const {
    Packet packet(place.size, '\0');
    read_(place.offset, packet);
    return packet;
  }

 private:
  Write write_;
  Read read_;
  bool is_roomy_;
  std::uint64_t used_ = 0;
};

}  // namespace spillpoint
