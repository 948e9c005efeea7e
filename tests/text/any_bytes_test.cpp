// The fuzzers' properties, on seeded damage to ordinary inputs.
#include <array>

#include "../fuzz/properties.hpp"
#include "../library/support.hpp"

namespace spillpoint::tests {
namespace {

std::string damaged(std::string text, Random& random) {
  static const std::vector<std::string> pieces = {",",
                                                  ";",
                                                  "\t",
                                                  " ",
                                                  "\n",
                                                  "\r",
                                                  "\r\n",
                                                  "\"",
                                                  "\"\"",
                                                  ".",
                                                  "-",
                                                  "+",
                                                  "0",
                                                  "17",
                                                  "NA",
                                                  "e300",
                                                  "e-9",
                                                  "\xA0",
                                                  "é",
                                                  "#",
                                                  "\uFEFF",
                                                  "1,250",
                                                  "(m)",
                                                  "z",
                                                  "|",
                                                  "x",
                                                  {'\0'},
                                                  "-9999",
                                                  "9223372036854775807",
                                                  "0.10000000000000001"};
  for (std::size_t left = random() % 5; left > 0; --left) {
    text.replace(random() % (text.size() + 1), random() % 3, pieces[random() % pieces.size()]);
  }
  return text;
}

TEST(AnyBytes, ATableIsReadOneWayOrRefused) {
  constexpr std::array samples = {"x,z\n0,10.5\n1,-3\n2.5,7\n4,NA\n5,1e2\n",
                                  "Ditch;\r\n;\r\nkm;level\r\n(km);(m)\r\n0,0;1.000,5\r\n0,5;2\r\n",
                                  "name,height,note\n\"a\",5,\"one,\ntwo\"\nb, 6,\"\"\"\"\na,4,x",
                                  "# x z\n  0+00  1.5\n  0+50\t2.25\n\n  1+00  2\n",
                                  "5\n6\n7\n",
                                  "day,z,y\n2024-02-27,5,1\n2024-02-28T10:30:00+01:00,6,2\n",
                                  "land,2020,2021,note\na,1,2.5,x\nb,,4,y\n",
                                  "a\tz\t\n1\t2\t\n3\t4\t\n"};
  Random random(1);
  int tables_read = 0;
  for (int trial = 0; trial < 20'000; ++trial) {
    const std::string bytes =
        static_cast<char>(random()) + damaged(samples[trial % samples.size()], random);
    ASSERT_NO_THROW(tables_read += check_table(bytes)) << testing::PrintToString(bytes);
  }
  EXPECT_GT(tables_read, 4000);
}

TEST(AnyBytes, NumbersOfEveryLengthAreReadOneWay) {
  Random random(4);
  const auto digits = [&](std::size_t count) {
    const std::vector<char> drawn = draw<char>(random, {'0', '1', '5', '9'}, count);
    return std::string(drawn.begin(), drawn.end());
  };
  for (const std::string line_end : {"\n", "\r\n", "\r"}) {
    std::string bytes = "\1name,z" + line_end;  // The first byte chooses the second column.
    for (std::size_t whole = 1; whole < 19; ++whole) {
      for (std::size_t places = 0; places < 19; ++places) {
        bytes += fmt::format("a{},{}{}{}{}{}", digits(random() % 70), random() % 2 ? "-" : "",
                             digits(whole), places > 0 ? "." : "", digits(places), line_end);
      }
    }
    EXPECT_TRUE(check_table(bytes));
  }
}

/// Rows that differ only in their digits take a path of their own, until their shape changes.
TEST(AnyBytes, RunsOfRowsAlikeAreReadOneWay) {
  constexpr std::array shapes = {"#,#",
                                 "#.#,-##.###",
                                 "###,#.##",
                                 "#, ##.#",
                                 "-#.##,-#",
                                 "#,########.######",
                                 "#,#.#################",
                                 "#,-9999",
                                 "#,NA"};
  constexpr std::array line_ends = {"\n", "\r\n", "\r"};
  Random random(5);
  int tables_read = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const std::string note = trial % 2 == 0 ? "" : ",well #" + std::string(trial % 70, 'x');
    std::string body;
    for (int run = 0; run < 6; ++run) {
      const std::string row = shapes[random() % shapes.size()] + note + line_ends[random() % 3];
      for (std::size_t left = 1 + random() % (trial % 30 == 0 ? 700 : 60); left > 0; --left)
        body += row;
      if (random() % 4 == 0) body += '\n';
    }
    for (char& byte : body) byte = byte == '#' ? static_cast<char>('0' + random() % 10) : byte;
    // The first byte chooses the second column, and sometimes distances and a nodata value.
    const std::string bytes = std::string(1, trial % 3 == 0 ? 1 : 11) +
                              (note.empty() ? "x,z\n" : "x,z,note\n") +
                              (trial % 4 == 0 ? damaged(body, random) : body);
    ASSERT_NO_THROW(tables_read += check_table(bytes)) << testing::PrintToString(bytes);
  }
  EXPECT_GT(tables_read, 200);
}

TEST(AnyBytes, ATextGridIsReadOneWayOrRefused) {
  constexpr std::array samples = {
      "ncols 2\nnrows 2\nxllcorner 0\nyllcenter 5\ncellsize 1\nNODATA_value -9\n1 2.5\n* -9\n",
      "north: 46:30N\nsouth: 46N\neast: 7E\nwest: 6:59:30W\nrows: 3\ncols: 1\n1 2,5 nan"};
  Random random(3);
  int grids_read = 0;
  for (int trial = 0; trial < 10'000; ++trial) {
    const std::string bytes = damaged(samples[trial % samples.size()], random);
    ASSERT_NO_THROW(grids_read += check_text_grid(bytes)) << testing::PrintToString(bytes);
  }
  EXPECT_GT(grids_read, 2000);
}

TEST(AnyBytes, IntegersAreReadOneWayOrRefused) {
  Random random(2);
  for (int trial = 0; trial < 3000; ++trial) {
    std::string bytes;
    for (int i = 0; i < 12; ++i) bytes += fmt::format("{}\n", random() >> (1 + random() % 63));
    bytes = damaged(bytes, random);
    ASSERT_NO_THROW(check_integers(bytes)) << testing::PrintToString(bytes);
  }
}

}  // namespace
}  // namespace spillpoint::tests
