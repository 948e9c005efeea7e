// Files as plain bytes through GDAL, and the one data file inside a .gz or a .zip.
#include <fmt/ranges.h>

#include <map>

#include "raster/gdal/module.hpp"
#include "table/text.hpp"

namespace spillpoint::raster {
namespace {

constexpr std::uint64_t most_unpacked_bytes = std::uint64_t{2} << 30;

void require_small_enough(std::uint64_t bytes, const std::string& name) {
  if (bytes <= most_unpacked_bytes) return;
  throw failure(
      "{}: it unpacks to more than {} GiB, which is the limit for an archive; unpack it first",
      name, most_unpacked_bytes >> 30);
}

/// Whether a member only describes the data, or was added by the program that packed it.
bool is_side_file(const std::string& member) {
  const std::string name = table::lower_case(std::filesystem::path(member).filename().string());
  const auto is_called = [&](const char* start) { return name.starts_with(start); };
  return name.empty() || member.starts_with("__MACOSX") ||
         std::ranges::any_of(
             std::array{".", "readme", "read_me", "licen", "copyright", "metadata", "thumbs.db"},
             is_called) ||
         table::is_one_of(
             table::extension_of(name),
             {".prj",  ".xml",  ".aux", ".ovr", ".rrd", ".msk",  ".hdr",  ".stx",  ".tfw",
              ".tifw", ".pgw",  ".blw", ".wld", ".rdc", ".ref",  ".sgrd", ".mgrd", ".csvt",
              ".dbf",  ".shx",  ".cpg", ".sbn", ".sbx", ".qix",  ".qml",  ".qmd",  ".lyr",
              ".pdf",  ".html", ".htm", ".md",  ".doc", ".docx", ".md5"});
}

std::string open_zip(const std::string& path) {
  const std::string folder = "/vsizip/{" + path + "}/";
  const auto members = take_strings(VSIReadDirRecursive(folder.c_str()));
  std::vector<std::string> data = members;
  std::erase_if(data, is_side_file);
  // Beside data of its own kind, a file such as licence_area_7.csv only begins like a note.
  const std::string kind = data.size() == 1 ? table::extension_of(data[0]) : "";
  for (const std::string& member : members) {
    const std::string stem = table::lower_case(std::filesystem::path(member).stem().string());
    if (!table::is_one_of(kind, {"", ".txt"}) && table::extension_of(member) == kind &&
        member != data[0] && stem.starts_with("licen") && stem.size() > std::strlen("licences"))
      data.push_back(member);
  }
  ignore_failures();
  if (data.empty())
    throw failure(
        "{}: {}", path,
        members.empty() ? "it is no zip file, or it is empty or damaged" : "it holds no data file");
  if (data.size() > 1) {
    throw failure("{}: it holds {} data files: {}{}; name one as /vsizip/{}/{}", path, data.size(),
                  fmt::join(std::span(data).first(std::min<std::size_t>(data.size(), 20)), ", "),
                  data.size() > 20 ? " and more" : "", path, data[0]);
  }
  require_modest_zip(path);
  return folder + data[0];
}

/// A gzip file ends with its unpacked size modulo 2^32. Unpacking it once settles the rest, and
/// shows whether it is whole.
std::string open_gzip(const std::string& path) {
  const auto packed = open_bytes(path, path);
  VSIStatBufL status{};
  std::array<char, 2> magic{};
  std::uint32_t stated = 0;
  if (VSIStatL(path.c_str(), &status) != 0 || status.st_size < 18 || packed(0, magic) < 2 ||
      magic != std::array{'\x1F', '\x8B'})
    throw failure("{}: it is no gzip file, or it is cut short", path);
  packed(status.st_size - 4, {reinterpret_cast<char*>(&stated), 4});
  // The end of a file that is cut short is no size, and deflate packs no more than 1032 to 1.
  if (stated / 1032 <= status.st_size) require_small_enough(stated, path);

  std::string inner = "/vsigzip/" + path;
  const auto unpacked = open_bytes(inner, path);
  std::vector<char> buffer(1 << 20);
  std::uint64_t bytes = 0;
  while (const std::size_t count = unpacked(bytes, buffer))
    require_small_enough(bytes += count, path);
  // Several gzip files may have been joined, and then the size is that of the last.
  if (bytes < stated) throw failure("{}: it is cut short or damaged", path);
  return inner;
}

}  // namespace

ReadAt open_bytes(const std::string& path, const std::string& name) {
  start_gdal();
  VSILFILE* const opened = VSIFOpenL(path.c_str(), "rb");
  if (opened == nullptr) throw system_failure(name, "cannot open it");
  return [file = std::shared_ptr<VSILFILE>(opened, VSIFCloseL), name](
             std::uint64_t offset, std::span<char> bytes) -> std::size_t {
    if (VSIFTellL(file.get()) != offset && VSIFSeekL(file.get(), offset, SEEK_SET) != 0) return 0;
    const std::size_t count = VSIFReadL(bytes.data(), 1, bytes.size(), file.get());
    check(true, name, "it is cut short or damaged");
    return count;
  };
}

table::ByteSource bytes_in_order(const std::string& path, const std::string& name) {
  return [read_at = open_bytes(path, name),
          offset = std::uint64_t{0}](std::span<char> buffer) mutable {
    const std::size_t count = read_at(offset, buffer);
    offset += count;
    return count;
  };
}

std::function<void(std::string_view)> write_bytes(const std::string& path,
                                                  const std::string& name) {
  VSILFILE* const opened = VSIFOpenL(path.c_str(), "wb");
  if (opened == nullptr) throw system_failure(name, "cannot write it");
  return [file = std::shared_ptr<VSILFILE>(opened, VSIFCloseL), name](std::string_view bytes) {
    if (VSIFWriteL(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() ||
        VSIFFlushL(file.get()) != 0)
      throw system_failure(name, "cannot write it");
  };
}

void require_modest_zip(const std::string& path) {
  const std::string folder = "/vsizip/{" + path + "}/";
  std::uint64_t bytes = 0;
  for (const std::string& member : take_strings(VSIReadDirRecursive(folder.c_str()))) {
    if (VSIStatBufL status{}; VSIStatL((folder + member).c_str(), &status) == 0)
      require_small_enough(bytes += status.st_size, path);
  }
  ignore_failures();
}

std::string unpack(const std::string& path) {
  start_gdal();
  // The kind of input is asked for before it is read, and a large archive should be checked once.
  static std::map<std::string, std::string> known;
  std::string& inner = known[path];
  open_bytes(path, path);
  if (inner.empty()) inner = table::extension_of(path) == ".zip" ? open_zip(path) : open_gzip(path);
  return inner;
}

}  // namespace spillpoint::raster
