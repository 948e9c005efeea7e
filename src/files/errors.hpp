// Errors are exceptions whose text is the whole message: the file, the place, and the cause.
#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

namespace spillpoint {

template <typename... Arguments>
[[nodiscard]] std::runtime_error failure(fmt::format_string<Arguments...> text,
                                         Arguments&&... arguments) {
  return std::runtime_error(fmt::format(text, std::forward<Arguments>(arguments)...));
}

/// An error whose cause is errno.
[[nodiscard]] inline std::runtime_error system_failure(std::string_view file,
                                                       std::string_view action) {
  return failure("{}: {}: {}", file, action, std::strerror(errno));
}

/// Text with its control characters spelled out, so that it stays on one line and cannot steer a
/// terminal.
inline std::string printable(std::string_view text) {
  std::string shown;
  for (const unsigned char byte : text) {
    shown += byte < ' ' || byte == 0x7F ? fmt::format("\\x{:02x}", byte)
                                        : std::string(1, static_cast<char>(byte));
  }
  return shown;
}

/// A user's text for a message: in quotes, and cut short between characters if it is long.
inline std::string in_quotes(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 40);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  return fmt::format("\"{}{}\"", printable(text.substr(0, length)),
                     length < text.size() ? "..." : "");
}

}  // namespace spillpoint
