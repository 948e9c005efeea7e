#pragma once

#include <algorithm>
#include <array>
#include <string>

#include "cli/side_output.hpp"
#include "files/errors.hpp"
#include "files/input.hpp"
#include "table/integers.hpp"

namespace spillpoint::cli {

/// The file that --plot names, if any.
inline SideOutput open_picture(const Request& request) {
  if (request.plot == "-") {
    throw failure("the answers and --plot would both go to standard output");
  }
  return {request.plot, {input_file(request)}, "--plot", ".svg"};
}

/// Reads a contest problem's input with `solve(reader)`, and then demands its end. Errors get the
/// file, the line, and whatever `place()` adds.
template <typename Solve, typename Place>
void read_problem(const std::string& path, Solve solve, Place place) {
  files::Input input(path);
  table::IntegerReader reader([&](std::span<char> buffer) { return input.read(buffer); });
  try {
    solve(reader);
    if (const std::string word = reader.next_word(); !word.empty()) {
      throw table::BadInteger(in_quotes(word) + " comes after the end of the input");
    }
  } catch (const table::BadInteger& error) {
    throw failure("{}: line {}{}: {}", input.name(), reader.line(), place(), error.what());
  }
}

/// Hands `take` the next `count` values in blocks, so that `count` is never trusted with memory.
template <typename Take>
void read_values(table::IntegerReader& reader, std::uint64_t count, const char* noun, Take take) {
  std::array<std::int64_t, 2048> buffer;
  for (std::uint64_t done = 0; done < count;) {
    const auto block =
        std::span(buffer).first(std::min<std::uint64_t>(buffer.size(), count - done));
    const std::size_t found = reader.read(block);
    done += found;
    if (found < block.size()) {
      throw table::BadInteger(fmt::format("the input ends after {} of {} {}", done, count, noun));
    }
    take(block);
  }
}

}  // namespace spillpoint::cli
