// Text, whatever its encoding. Nothing here consults the user's locale.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace spillpoint::table {

/// Gives at least one byte, or none at the end.
using ByteSource = std::function<std::size_t(std::span<char>)>;

inline bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

inline bool begins_with_digit(std::string_view text) {
  return !text.empty() && is_digit(text[0]);
}

/// Changes ASCII letters only.
inline std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lowered;
}

/// Returns a path's extension in lower case, with its dot.
inline std::string extension_of(const std::string& path) {
  return lower_case(std::filesystem::path(path).extension().string());
}

inline std::string_view trimmed(std::string_view text) {
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
  return text;
}

inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

void replace_all(std::string& text, std::string_view from, std::string_view to);

/// Returns `bytes` if they are UTF-8, and else their meaning in Windows-1252.
std::string to_utf8(std::string_view bytes);

/// Returns UTF-8 text in lower case, whatever its script.
std::string case_folded(std::string_view text);

/// Whether two UTF-8 names differ at most in letter case.
inline bool same_name(std::string_view one, std::string_view other) {
  return case_folded(one) == case_folded(other);
}

/// A file's text, in an encoding that extends ASCII: UTF-16 and UTF-32 become UTF-8, and all else
/// stays as it is, so that a table's own bytes can be written out again.
class Decoder {
 public:
  Decoder(std::string file_name, ByteSource source);

  /// Fails if the file is plainly not text. Call it before the first `read`.
  void require_text() const;

  std::size_t read(std::span<char> buffer);

  /// Turns whole characters back to the file's encoding.
  void encode(std::string& text) const;

 private:
  bool read_more();

  std::string file_name_;
  ByteSource source_;
  const char* wide_encoding_ = nullptr;
  std::string undecoded_;
  std::string decoded_;
  std::size_t given_ = 0;  // Of decoded_.
  std::uint64_t offset_ = 0;
};

}  // namespace spillpoint::table
