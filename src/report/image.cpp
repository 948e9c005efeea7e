// Painting pixels, and the built-in font of a map's legend.
#include "report/map.hpp"

#include <algorithm>

namespace spillpoint::report {
namespace {

constexpr std::size_t glyph_rows = 9;
constexpr std::size_t glyph_step = 6;

/// Each line of letters is followed by their shapes. No font file need be found at run time.
constexpr std::array<std::string_view, 30> font = {
    "0     1     2     3     4     5     6     7     8     9     .     +     -     (    ",
    " ###    #    ###  ####     #  #####  ###  #####  ###   ###                       # ",
    "#   #  ##   #   #     #   ##  #     #         # #   # #   #         #           #  ",
    "#   #   #       #     #  # #  ####  #        #  #   # #   #         #          #   ",
    "#   #   #      #   ###  #  #      # ####    #    ###   ####       #####  ###   #   ",
    "#   #   #     #       # #####     # #   #   #   #   #     #         #          #   ",
    "#   #   #    #        #    #  #   # #   #  #    #   #     #  ##     #           #  ",
    " ###   ###  ##### ####     #   ###   ###   #     ###   ###   ##                  # ",
    "                                                                                   ",
    "                                                                                   ",
    ")     a     b     c     d     e     f     g     h     i     j     k     l     m    ",
    " #          #               #         ##        #       #      #  #      ##        ",
    "  #         #               #        #          #                 #       #        ",
    "   #   ###  ####   ####  ####  ###  ####   #### ####   ##     ##  #  #    #   #### ",
    "   #      # #   # #     #   # #   #  #    #   # #   #   #      #  # #     #   # # #",
    "   #   #### #   # #     #   # #####  #    #   # #   #   #      #  ###     #   # # #",
    "  #   #   # #   # #     #   # #      #    #   # #   #   #      #  #  #    #   # # #",
    " #     #### ####   ####  ####  ####  #     #### #   #  ###     #  #   #  ###  # # #",
    "                                              #             #  #                   ",
    "                                           ###               ##                    ",
    "n     o     p     q     r     s     t     u     v     w     x     y     z          ",
    "                                     #                                             ",
    "                                     #                                             ",
    "####   ###  ####   #### # ##   #### ####  #   # #   # #   # #   # #   # #####      ",
    "#   # #   # #   # #   # ##  # #      #    #   # #   # #   #  # #  #   #    #       ",
    "#   # #   # #   # #   # #      ###   #    #   #  # #  # # #   #   #   #   #        ",
    "#   # #   # #   # #   # #         #  #    #   #  # #  # # #  # #  #   #  #         ",
    "#   #  ###  ####   #### #     ####    ##   ####   #    # #  #   #  #### #####      ",
    "            #         #                                               #            ",
    "            #         #                                            ###             ",
};

}  // namespace

void Image::paint(int left, int top, int columns, int rows, Colour colour) {
  for (int y = std::max(top, 0); y < std::min(top + rows, height); ++y) {
    for (int x = std::max(left, 0); x < std::min(left + columns, width); ++x) {
      pixels[1L * y * width + x] = colour;
    }
  }
}

void Image::write(int left, int top, std::string_view text) {
  for (const char given : text) {
    const char letter = given >= 'A' && given <= 'Z' ? given - 'A' + 'a' : given;
    for (std::size_t line = 0; line < font.size() && letter != ' '; line += glyph_rows + 1) {
      const std::size_t place = font[line].find(letter);
      if (place == std::string_view::npos) continue;
      for (std::size_t y = 0; y < glyph_rows; ++y) {
        for (std::size_t x = 0; x + 1 < glyph_step; ++x) {
          if (font[line + 1 + y][place + x] == '#')
            paint(left + 2 * x, top + 2 * y, 2, 2, {40, 40, 40});
        }
      }
    }
    left += letter_width;
  }
}

}  // namespace spillpoint::report
