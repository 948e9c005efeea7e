#include "files/staging.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <csignal>
#include <cstdlib>

#include "files/errors.hpp"
#include "files/streams.hpp"

namespace spillpoint::files {
namespace {

namespace fs = std::filesystem;

/// The folders that a signal must remove.
std::array<std::atomic<const char*>, 8> open_folders;

/// An entry of a folder, as the kernel lists it. Not every C library declares this.
struct FolderEntry {
  std::uint64_t inode;
  std::int64_t offset;
  std::uint16_t length;
  std::uint8_t type;
  char first_letter;
};

/// Uses only calls that are safe in a signal handler, which readdir is not.
void remove_folder(const char* path) {
  const int folder = open(path, O_RDONLY | O_DIRECTORY);
  if (folder < 0) return;
  alignas(FolderEntry) std::array<char, 4096> entries;
  for (long size = 0; (size = syscall(SYS_getdents64, folder, entries.data(), 4096)) > 0;) {
    for (long at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const FolderEntry*>(&entries[at]);
      unlinkat(folder, &entry->first_letter, 0);
      at += entry->length;
    }
  }
  close(folder);
  rmdir(path);
}

void clean_up_and_end(int signal) {
  abandon_outputs();
  constexpr std::string_view message = "spillpoint: interrupted\n";
  if (signal != SIGPIPE) std::ignore = write(STDERR_FILENO, message.data(), message.size());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void replace_open_folder(const char* from, const char* to) {
  const auto slot = std::ranges::find(open_folders, from, [](auto& path) { return path.load(); });
  if (slot != open_folders.end()) *slot = to;
}

void catch_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    // A signal that the caller ignores, as nohup does, stays ignored.
    if (std::signal(signal, clean_up_and_end) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then fails the write, like a full disk.
}

fs::path resolved(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(fs::absolute(path), error);
  return error ? path : real;
}

bool is_among(const fs::path& path, const std::vector<std::string>& files) {
  return std::ranges::any_of(files, [&](const std::string& one) { return same_file(one, path); });
}

}  // namespace

void abandon_outputs() {
  for (const auto& folder : open_folders) {
    if (const char* path = folder) remove_folder(path);
  }
}

bool same_file(const fs::path& one, const fs::path& other) {
  std::error_code absent;
  return fs::equivalent(one, other, absent) || resolved(one) == resolved(other);
}

std::optional<int> descriptor_of(const fs::path& path) {
  if (path == "-") return STDOUT_FILENO;
  std::error_code absent;
  fs::path link = fs::absolute(path, absent);
  for (int hops = 0; hops < 8 && !absent; ++hops) {
    if (same_file(link.parent_path(), "/dev/fd")) {
      const std::string name = link.filename();
      int descriptor = -1;
      std::from_chars(name.data(), name.data() + name.size(), descriptor);
      return descriptor;
    }
    link = link.parent_path() / fs::read_symlink(link, absent);
  }
  return std::nullopt;
}

void require_no_input(const std::string& output, const std::vector<std::string>& inputs) {
  std::error_code absent;
  const fs::path path = output == "-" ? "/dev/stdout" : output;
  if (fs::is_other(path, absent) || !is_among(path, inputs)) return;
  throw failure("{}: this would overwrite an input; choose another name",
                output == "-" ? "standard output" : output);
}

Staging::Staging(const std::string& output, std::vector<std::string> inputs)
    : name_(output), inputs_(std::move(inputs)), target_(resolved(output)) {
  require_no_input(name_, inputs_);
  std::error_code absent;
  if (descriptor_of(name_)) {
    target_ = fs::temp_directory_path() / "output";
  } else if (fs::exists(target_, absent)) {
    if (!fs::is_regular_file(target_)) throw failure("{}: this is not a file", name_);
    if (access(target_.c_str(), W_OK) != 0) throw system_failure(name_, "cannot replace it");
  }
  std::string pattern = target_.parent_path() / ".spillpoint-XXXXXX";
  catch_signals();
  if (mkdtemp(pattern.data()) == nullptr) throw system_failure(name_, "cannot write in its folder");
  folder_ = pattern;
  replace_open_folder(nullptr, folder_.c_str());
}

Staging::~Staging() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
  replace_open_folder(folder_.c_str(), nullptr);
}

void Staging::commit(const std::vector<std::string>& outdated) {
  if (descriptor_of(name_)) {
    if (std::distance(fs::directory_iterator(folder_), {}) != 1 || !is_regular_file(path()))
      throw failure("{}: this format has several files, so it needs a file's name", name_);
    Output output(name_);
    return Input(path()).read_pieces([&](std::string_view bytes) { output.write(bytes); });
  }
  std::vector<std::string> targets;
  for (const auto& entry : fs::directory_iterator(folder_)) {
    const fs::path target = target_.parent_path() / entry.path().filename();
    if (is_among(target, inputs_) && Input(target).read_all() != Input(entry.path()).read_all()) {
      throw failure("{}: its side file {} would overwrite an input; choose another name", name_,
                    target.filename().string());
    }
    if (target != target_) targets.push_back(target);
  }
  targets.push_back(target_);  // Last, so that whoever sees it finds its side files there.

  std::error_code error;
  for (const fs::path target : targets) {
    const fs::path staged = folder_ / target.filename();
    if (const auto older = fs::status(target, error); fs::is_regular_file(older)) {
      fs::permissions(staged, older.permissions(), error);
    }
    fs::rename(staged, target, error);
    if (error) throw failure("{}: cannot move it into place: {}", name_, error.message());
  }
  for (const std::string& file : outdated) {
    if (!is_among(file, targets) && !is_among(file, inputs_)) fs::remove(file, error);
  }
}

}  // namespace spillpoint::files
