// Numbers texts from 0, in the order in which they first come. A network can have a reach for each
// row, so a key costs only its bytes and about 20 more, where a standard map would take 80.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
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
  [[nodiscard]] std::uint32_t find(std::string_view key) const {
    return number_in(slots_[slot_of(key)]);
  }

  /// Returns the key's number, or `none` if there is no number left for a new one.
  std::uint32_t add(std::string_view key) {
    const std::size_t count = ends_.size() - 1;
    // Rows mostly repeat the last key. In a later pass, the next new one follows it.
    for (const std::size_t guess : {latest_, latest_ + 1}) {
      if (guess < count && has_text(guess, key)) return latest_ = guess;
    }
    std::uint32_t& slot = slots_[slot_of(key)];
    if (slot != none || count == INT32_MAX) return latest_ = number_in(slot);
    slot = tag_of(hash(key)) | count;
    ends_.push_back(text_.append(key).size());
    if (2 * (count + 1) > slots_.size()) {
      slots_.assign(2 * slots_.size(), none);
      for (std::size_t number = 0; number <= count; ++number)
        slots_[slot_of((*this)[number])] = tag_of(hash((*this)[number])) | number;
    }
    return latest_ = count;
  }

  /// Brings into the cache what finding some keys will read. Alone, each would wait three times.
  void expect(std::span<const std::string_view> keys) const {
    if (slots_.size() < 1 << 16) return;
    std::vector<std::size_t> places(keys.size());
    for (std::size_t i = 0; i < keys.size(); ++i)
      __builtin_prefetch(&slots_[places[i] = hash(keys[i]) & (slots_.size() - 1)]);
    for (std::size_t& place : places) {
      place = slots_[place] == none ? 0 : number_in(slots_[place]);
      __builtin_prefetch(&ends_[place]);
    }
    for (const std::size_t place : places) __builtin_prefetch(&text_[ends_[place]]);
  }

 private:
  static std::size_t hash(std::string_view key) { return std::hash<std::string_view>()(key); }

  /// Keys are short and mostly differ at the end, so this is quicker than a call of the library.
  [[nodiscard]] bool has_text(std::size_t number, std::string_view key) const {
    const char* const own = text_.data() + ends_[number];
    std::size_t left = key.size();
    if (ends_[number + 1] - ends_[number] != left) return false;
    if (left > 8) return std::string_view(own, left) == key;
    while (left > 0 && own[left - 1] == key[left - 1]) --left;
    return left == 0;
  }

  // A slot holds a number in its low bits, and in the rest a tag that most other keys lack.
  [[nodiscard]] std::uint32_t tag_of(std::size_t bits) const { return bits & ~(slots_.size() - 1); }
  [[nodiscard]] std::uint32_t number_in(std::uint32_t slot) const {
    return slot == none ? none : slot & (slots_.size() - 1);
  }

  /// Linear probing, in a table that is half full at most.
  [[nodiscard]] std::size_t slot_of(std::string_view key) const {
    const std::size_t start = hash(key);
    for (std::size_t place = start;; ++place) {
      place &= slots_.size() - 1;
      const std::uint32_t slot = slots_[place];
      if (slot == none || (tag_of(slot) == tag_of(start) && has_text(number_in(slot), key)))
        return place;
    }
  }

  std::string text_;
  std::vector<std::size_t> ends_ = {0};
  std::vector<std::uint32_t> slots_ = std::vector<std::uint32_t>(16, none);
  std::size_t latest_ = 0;
};

}  // namespace spillpoint::table
