#include "table/integers.hpp"

#include "../library/support.hpp"

namespace spillpoint::tests {
namespace {

struct Reading {
  std::vector<std::int64_t> values;
  std::uint64_t line = 1;
  bool failed = false;
  bool operator==(const Reading&) const = default;
};

/// Reads `text`, which arrives `piece` bytes at a time.
Reading read_all(std::string_view text, std::size_t piece, Target target = best_target()) {
  table::IntegerReader reader(
      "input",
      [&](std::span<char> buffer) {
        const std::size_t count = text.copy(buffer.data(), std::min(piece, buffer.size()));
        text.remove_prefix(count);
        return count;
      },
      target);
  Reading reading;
  try {
    std::array<std::int64_t, 90> block{};
    while (const std::size_t count = reader.read(block)) {
      reading.values.insert(reading.values.end(), block.begin(), block.begin() + count);
    }
  } catch (const table::BadInteger&) {
    reading = {{}, 0, true};
  }
  reading.line = reader.line();
  return reading;
}

TEST(Integers, AreReadAsWrittenWhateverTheSpacesAndPieces) {
  const std::vector<std::pair<std::string, int>> spaces = {
      {" ", 0},      {" ", 0},  {"\n", 1},   {"\r\n", 1},   {"\t", 0},
      {" \n\n ", 2}, {"\r", 1}, {"\v\f", 0}, {"\u00A0", 0}, {"\r\u2009", 1}};
  const std::vector<std::string> faults = {
      "-1", "1.5", "12x",  "9223372036854775808", "1234567890123456789012345", "+",
      "1:", "/",   "7\xFF"};
  Random random(6);
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text = trial % 5 == 0 ? "\uFEFF" : "";
    Reading wanted;
    for (std::size_t count = random() % 200; count > 0; --count) {
      // Every other text has long runs of short numbers between common spaces.
      const bool is_plain = trial % 2 == 0 && random() % 50 != 0;
      const auto& [space, lines] = spaces[random() % (is_plain ? 6 : spaces.size())];
      const int dropped_bits = is_plain ? 37 + random() % 27 : 1 + random() % 63;
      wanted.line += lines;
      wanted.values.push_back(!is_plain && random() % 20 == 0
                                  ? INT64_MAX
                                  : static_cast<std::int64_t>(random() >> dropped_bits));
      text += space + (!is_plain && random() % 20 == 0 ? "+00" : "") +
              std::to_string(wanted.values.back());
    }
    if (trial % 3 == 0) {
      text += "\n" + faults[random() % faults.size()] + "\n1" + std::string(50, ' ');
      wanted = {{}, wanted.line + 1, true};
    }
    for (const std::size_t piece : {1, 45}) ASSERT_EQ(read_all(text, piece), wanted) << text;
    for (const Target target : supported_targets())
      ASSERT_EQ(read_all(text, 1 << 16, target), wanted) << name_of(target) << text;
  }
}

TEST(Integers, AreReadFromUtf16) {
  using namespace std::string_view_literals;
  const Reading wanted = {{12, 3}, 2};
  EXPECT_EQ(read_all("\xFF\xFE\x31\0\x32\0\r\0\n\0\x33\0"sv, 1), wanted);
  EXPECT_EQ(read_all("\xFE\xFF\0\x31\0\x32\0\n\0\x33"sv, 99), wanted);
}

}  // namespace
}  // namespace spillpoint::tests
