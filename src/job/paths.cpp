#include "job/paths.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "files/errors.hpp"
#include "files/staging.hpp"
#include "files/streams.hpp"
#include "table/text.hpp"

namespace spillpoint::job {
namespace {

namespace fs = std::filesystem;

bool is_ascii_grid(const std::string& path) {
  std::array<char, 512> start{};
  const std::string text = table::lower_case({start.data(), files::Input(path).read(start)});
  return std::ranges::all_of(std::array{"ncols", "nrows", "xll"},
                             [&](const char* key) { return text.find(key) != std::string::npos; });
}

bool has_header_file(const std::string& path) {
  return std::ranges::any_of(std::array{".hdr", ".HDR"}, [&](const char* extension) {
    return fs::exists(fs::path(path).replace_extension(extension)) || fs::exists(path + extension);
  });
}

}  // namespace

bool is_table(const std::string& path) {
  std::error_code absent;
  // A pipe, such as the shell's <(...), cannot be looked into and then read.
  if (path == "-" || path == "/dev/stdin" || fs::is_other(path, absent)) return true;
  return table::is_one_of(table::extension_of(path), {".csv", ".tsv", ".txt", ".dat", ".xlsx"}) &&
         !is_ascii_grid(path) && !has_header_file(path);
}

void require_separate_outputs(const Paths& paths, const std::string& result) {
  const std::array<std::pair<const char*, std::string>, 5> outputs = {{{"-o", result},
                                                                       {"--json", paths.json},
                                                                       {"--report", paths.report},
                                                                       {"--change", paths.change},
                                                                       {"--plot", paths.plot}}};
  for (std::size_t later = 1; later < outputs.size(); ++later) {
    const auto& [option, path] = outputs[later];
    for (const auto& [other_option, other] : std::span(outputs).first(later)) {
      if (path.empty() || other.empty() || !files::same_file(other, path)) continue;
      if (other == "-" && other_option == outputs[0].first) {
        throw failure("the result and {} would both go to standard output; give -o FILE", option);
      }
      throw failure("{}: both {} and {} name this file", path, other_option, option);
    }
  }
}

}  // namespace spillpoint::job
