// The font is built in, as strokes of a round pen. So no font file need be found at run time, and a
// map has the same pixels on every machine.
#include "report/image.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <map>

namespace spillpoint::report {
namespace {

using Dot = std::complex<double>;
using Stroke = std::vector<Dot>;

/// Spaces part a letter's strokes. A point is an x and a y, each one digit in base 36. Capitals
/// stand from y = 2 to 20, and small letters from 8. After a ~, every second point pulls a
/// quadratic curve.
const std::map<char, std::string_view> font = {{'0', "~0B0252A2ABAK5K0K0B"},
                                               {'1', "05525K"},
                                               {'2', "~061252A2A7AA6E 6E0KAK"},
                                               {'3', "~14225292969A4AAAAFAK5K1K0H"},
                                               {'4', "8K820FBF"},
                                               {'5', "92221A ~1A3959A9AEAK5K1K0H"},
                                               {'6', "~938262020C0K5KAKAEA959090E"},
                                               {'7', "02A24K"},
                                               {'8', "~5A1A16125292969A5A0A0F0K5KAKAFAA5A"},
                                               {'9', "~1J2K4KAKAAA25202080D5DADA8"},
                                               {'a', "~0E0858A8AEAK5K0K0E A8AK"},
                                               {'b', "~0E0858A8AEAK5K0K0E 020K"},
                                               {'c', "~9A8858080E0K5K8K9I"},
                                               {'d', "~0E0858A8AEAK5K0K0E A2AK"},
                                               {'e', "0EAE ~AEA858080E0K5K8K9I"},
                                               {'f', "~723236 363K 0878"},
                                               {'g', "~0E0858A8AEAK5K0K0E A8AL ~ALAQ5Q2Q1O"},
                                               {'h', "020K ~0D0858A8AD ADAK"},
                                               {'i', "080K 0303"},
                                               {'j', "484M ~4M4Q0Q 4343"},
                                               {'k', "020K 880G 3D9K"},
                                               {'l', "020K"},
                                               {'m', "080K ~0C0848787C 7C7K ~7C78B8E8EC ECEK"},
                                               {'n', "080K ~0D0858A8AD ADAK"},
                                               {'o', "~0E0858A8AEAK5K0K0E"},
                                               {'p', "~0E0858A8AEAK5K0K0E 080Q"},
                                               {'q', "~0E0858A8AEAK5K0K0E A8AQ"},
                                               {'r', "080K ~0E0868"},
                                               {'s', "~8A7848080B0D4E8F8H8K4K1K0I"},
                                               {'t', "333H ~3H3K7K 0878"},
                                               {'u', "080F ~0F0K5KAKAF A8AK"},
                                               {'v', "085KA8"},
                                               {'w', "083K7ABKE8"},
                                               {'x', "089K 980K"},
                                               {'y', "085K A84N ~4N3Q1Q"},
                                               {'z', "08980K9K"},
                                               {'C', "~C5A272020B0K7KAKCH"},
                                               {'N', "0K02BKB2"},
                                               {'R', "0K0252 ~52A2A7AC5C 5C0C 5CAK"},
                                               {'S', "~A592520207095BADAFAK5K1K0H"},
                                               {'T', "02C2 626K"},
                                               {'U', "020E ~0E0K6KCKCE CEC2"},
                                               {'W', "024K86CKG2"},
                                               {'.', "0K0K"},
                                               {',', "1K0N"},
                                               {':', "0A0A 0K0K"},
                                               {'-', "0D6D"},
                                               {'+', "0C8C 484G"},
                                               {'(', "~420C4M"},
                                               {')', "~024C0M"}};

constexpr double base_line = 20;
constexpr double digit_height = 18;

Stroke read_stroke(std::string_view code) {
  const bool is_curved = code.starts_with('~');
  const auto value = [](char digit) { return digit <= '9' ? digit - '0' : digit - 'A' + 10; };
  Stroke points;
  for (std::size_t i = is_curved; i + 1 < code.size(); i += 2)
    points.emplace_back(value(code[i]), value(code[i + 1]) - base_line);
  if (!is_curved) return points;
  Stroke curve;
  for (std::size_t i = 0; i + 2 < points.size(); i += 2) {
    for (int step = 0; step <= 6; ++step) {
      const double t = step / 6.0;
      curve.push_back((1 - t) * (1 - t) * points[i] + 2 * t * (1 - t) * points[i + 1] +
                      t * t * points[i + 2]);
    }
  }
  return curve;
}

/// Returns the width of the text, in the font's units.
double lay_out(std::string_view text, std::vector<Stroke>& strokes) {
  double pen = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_power = text.substr(i, 2) == "²" || text.substr(i, 2) == "³";
    char letter = is_power ? text[++i] - '\xB0' + '0' : text[i];
    if (letter >= 'A' && letter <= 'Z' && !font.contains(letter)) letter += 'a' - 'A';
    std::string_view codes = font.contains(letter) ? font.at(letter) : "";
    double right = pen + (codes.empty() ? 4 : 0);
    for (std::size_t end = 0; !codes.empty();
         codes.remove_prefix(std::min(end + 1, codes.size()))) {
      end = std::min(codes.find(' '), codes.size());
      for (Dot& dot : strokes.emplace_back(read_stroke(codes.substr(0, end)))) {
        dot = (is_power ? 0.55 * dot - Dot(0, 9) : dot) + pen;
        right = std::max(right, dot.real());
      }
    }
    pen = right + 4.5;
  }
  return pen - 4.5;
}

double distance_to(Dot from, Dot to, Dot point) {
  const double along = from == to ? 0 : ((point - from) / (to - from)).real();
  return std::sqrt(std::norm(point - from - std::clamp(along, 0.0, 1.0) * (to - from)));
}

/// Each pixel takes as much colour as the pen covers of it, which smooths the edges.
void draw_strokes(Image& image, const std::vector<Stroke>& strokes, double radius, Colour colour) {
  std::map<long, double> covered;
  for (const Stroke& stroke : strokes) {
    for (std::size_t i = 1; i < stroke.size(); ++i) {
      const auto range = [&](double one, double other, int size) {
        return std::pair(std::max<long>(std::lround(std::min(one, other) - radius) - 1, 0),
                         std::min<long>(std::lround(std::max(one, other) + radius) + 1, size));
      };
      const auto [top, bottom] = range(stroke[i - 1].imag(), stroke[i].imag(), image.height);
      const auto [left, right] = range(stroke[i - 1].real(), stroke[i].real(), image.width);
      for (long y = top; y < bottom; ++y) {
        for (long x = left; x < right; ++x) {
          double& share = covered[y * image.width + x];
          share = std::max(
              share, radius + 0.5 - distance_to(stroke[i - 1], stroke[i], {x + 0.5, y + 0.5}));
        }
      }
    }
  }
  for (const auto& [pixel, share] : covered)
    image.pixels[pixel] = blend(image.pixels[pixel], colour, std::min(share, 1.0));
}

}  // namespace

Colour blend(Colour under, Colour over, double share) {
  for (std::size_t i = 0; i < under.size(); ++i)
    under[i] = std::lrint(under[i] + share * (over[i] - under[i]));
  return under;
}

void Image::paint(int left, int top, int columns, int rows, Colour colour) {
  for (int y = std::max(top, 0); y < std::min(top + rows, height); ++y) {
    for (int x = std::max(left, 0); x < std::min(left + columns, width); ++x) {
      pixels[1L * y * width + x] = colour;
    }
  }
}

void Image::draw_disc(double x, double y, double radius, Colour colour) {
  draw_strokes(*this, {{{x, y}, {x, y}}}, radius, colour);
}

void Image::write(double left, double base, double size, std::string_view text, double boldness) {
  std::vector<Stroke> strokes;
  lay_out(text, strokes);
  for (Stroke& stroke : strokes) {
    for (Dot& dot : stroke) dot = dot * (size / digit_height) + Dot(left, base);
  }
  draw_strokes(*this, strokes, boldness * size / 16, ink);
}

double Image::width_of(std::string_view text, double size) {
  std::vector<Stroke> strokes;
  return lay_out(text, strokes) * size / digit_height;
}

}  // namespace spillpoint::report
