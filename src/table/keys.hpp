// Numbers texts from 0, in the order in which they first come. A network can have a reach for each
// row, so a key costs only its bytes and about 20 more, where a standard map would take 80.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace spillpoint::table {

class Keys {
 public:
  static constexpr std::uint32_t none = UINT32_MAX;

  [[nodiscard]] std::string_view operator[](std::uint32_t number) const {
    return std::string_view(text_).substr(ends_[number], ends_[number + 1] - ends_[number]);
  }
  [[nodiscard]] std::uint32_t find(std::string_view key) const { return slots_[slot_of(key)]; }

  /// Returns the key's number, or `none` if there is no number left for a new one.
  std::uint32_t add(std::string_view key) {
    const std::size_t count = ends_.size() - 1;
    // Rows mostly repeat the last key. In a later pass, the next new one follows it.
    for (const std::size_t guess : {latest_, latest_ + 1}) {
      if (guess < count && (*this)[guess] == key) return latest_ = guess;
    }
    std::uint32_t& slot = slots_[slot_of(key)];
    if (slot != none || count == none) return latest_ = slot;
    slot = count;
    ends_.push_back(text_.append(key).size());
    if (2 * count > slots_.size()) {
      slots_.assign(2 * slots_.size(), none);
      for (std::size_t number = 0; number <= count; ++number)
        slots_[slot_of((*this)[number])] = number;
    }
    return latest_ = count;
  }

 private:
  /// Linear probing, in a table that is about half full at most.
  [[nodiscard]] std::size_t slot_of(std::string_view key) const {
    for (std::size_t slot = std::hash<std::string_view>()(key);; ++slot) {
      slot &= slots_.size() - 1;
      if (slots_[slot] == none || (*this)[slots_[slot]] == key) return slot;
    }
  }

  std::string text_;
  std::vector<std::size_t> ends_ = {0};
  std::vector<std::uint32_t> slots_ = std::vector<std::uint32_t>(16, none);
  std::size_t latest_ = 0;
};

}  // namespace spillpoint::table
