#include "table/text.hpp"

#include <iconv.h>

#include <array>
#include <clocale>
#include <cstring>
#include <cwctype>
#include <utility>

#include "files/errors.hpp"

namespace spillpoint::table {
namespace {

using namespace std::string_view_literals;

/// How much of a file's start is looked at to tell its encoding.
constexpr std::size_t telling_bytes = 1024;

/// Converts as much as is valid and whole, and takes that off `bytes`.
std::string convert(std::string_view& bytes, const char* from, const char* to) {
  iconv_t converter = iconv_open(to, from);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) throw system_failure(from, "no converter");
  std::string converted(4 * bytes.size(), '\0');
  char* in = const_cast<char*>(bytes.data());
  char* out = converted.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = converted.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  bytes.remove_prefix(bytes.size() - in_left);
  converted.resize(converted.size() - out_left);
  return converted;
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

const char* wide_encoding_of(std::string_view start) {
  if (start.starts_with("\xFF\xFE\0\0"sv)) return "UTF-32LE";
  if (start.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32BE";
  if (start.starts_with("\xFF\xFE")) return "UTF-16LE";
  if (start.starts_with("\xFE\xFF")) return "UTF-16BE";
  // With no mark, UTF-16 shows in the zero half of every digit and line end.
  std::array<std::size_t, 2> zeros{};
  for (std::size_t i = 0; i < start.size(); ++i) zeros[i % 2] += start[i] == '\0';
  if (4 * zeros[1] > start.size() && 16 * zeros[0] < zeros[1]) return "UTF-16LE";
  if (4 * zeros[0] > start.size() && 16 * zeros[1] < zeros[0]) return "UTF-16BE";
  return nullptr;
}

/// Says what a file that is not text seems to be, and what to do with it. Returns null for text.
const char* binary_kind(std::string_view start) {
  if (start.starts_with("PK\3\4")) return "a workbook or a zip file; name it .xlsx, or unpack it";
  if (start.starts_with("\xD0\xCF\x11\xE0")) return "an old or locked workbook; save it as .xlsx";
  if (start.starts_with("\x1F\x8B")) return "compressed; pipe it through gunzip";
  const auto is_control = [](unsigned char byte) { return byte < '\t'; };
  const std::size_t controls = std::ranges::count_if(start, is_control);
  return controls > 4 && 50 * controls > start.size()
             ? "not text; save it as CSV, or give --as raster"
             : nullptr;
}

}  // namespace

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  std::string replaced;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = text.find(from, done)) != std::string::npos;) {
    replaced.append(text, done, at - done).append(to);
    done = at + from.size();
  }
  text = replaced.append(text, done);
}

std::string to_utf8(std::string_view bytes) {
  if (is_ascii(bytes)) return std::string(bytes);
  std::string_view rest = bytes;
  convert(rest, "UTF-8", "UTF-32LE");
  if (rest.empty()) return std::string(bytes);
  std::string text;
  // Five bytes have no meaning in Windows-1252.
  for (text = convert(bytes, "CP1252", "UTF-8"); !bytes.empty();) {
    bytes.remove_prefix(1);
    text += "\uFFFD" + convert(bytes, "CP1252", "UTF-8");
  }
  return text;
}

std::string case_folded(std::string_view text) {
  if (is_ascii(text)) return lower_case(text);
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  std::string letters = convert(text, "UTF-8", "WCHAR_T");
  for (std::size_t at = 0; at < letters.size(); at += sizeof(wchar_t)) {
    wchar_t letter = 0;
    std::memcpy(&letter, &letters[at], sizeof letter);
    letter = unicode != nullptr ? towlower_l(letter, unicode) : std::towlower(letter);
    std::memcpy(&letters[at], &letter, sizeof letter);
  }
  std::string_view folded = letters;
  return convert(folded, "WCHAR_T", "UTF-8");
}

Decoder::Decoder(std::string file_name, ByteSource source)
    : file_name_(std::move(file_name)), source_(std::move(source)) {
  while (undecoded_.size() < telling_bytes && read_more()) continue;
  wide_encoding_ = wide_encoding_of(std::string_view(undecoded_).substr(0, telling_bytes));
  if (wide_encoding_ == nullptr) decoded_.swap(undecoded_);
}

void Decoder::require_text() const {
  const char* kind = binary_kind(std::string_view(decoded_).substr(0, telling_bytes));
  if (kind != nullptr) throw failure("{}: this is {}", file_name_, kind);
}

bool Decoder::read_more() {
  if (!source_) return false;
  std::array<char, 1 << 16> bytes;
  const std::size_t count = source_(bytes);
  undecoded_.append(bytes.data(), count);
  if (count == 0) source_ = nullptr;  // A terminal would wait for a second end.
  return count > 0;
}

std::size_t Decoder::read(std::span<char> buffer) {
  while (given_ == decoded_.size()) {
    if (wide_encoding_ == nullptr) return source_ ? source_(buffer) : 0;
    const bool has_more = read_more();
    if (undecoded_.empty()) return 0;
    std::string_view rest = undecoded_;
    decoded_ = convert(rest, wide_encoding_, "UTF-8");
    given_ = 0;
    offset_ += undecoded_.size() - rest.size();
    if (rest.size() >= (has_more ? 4 : 1)) {
      throw failure("{}: byte {}: this is not valid {}", file_name_, offset_ + 1, wide_encoding_);
    }
    undecoded_ = std::string(rest);
  }
  const std::size_t count = decoded_.copy(buffer.data(), buffer.size(), given_);
  given_ += count;
  return count;
}

void Decoder::encode(std::string& text) const {
  std::string_view rest = text;
  if (wide_encoding_ != nullptr) text = convert(rest, "UTF-8", wide_encoding_);
}

}  // namespace spillpoint::table
