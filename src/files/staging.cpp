#include "files/staging.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>

#include "files/errors.hpp"
#include "files/input.hpp"

namespace spillpoint::files {
namespace {

namespace fs = std::filesystem;

/// The folders that a signal must remove.
std::array<std::atomic<const char*>, 8> open_folders;

/// Uses only calls that are safe in a signal handler.
void remove_folder(const char* path) {
  const int folder = open(path, O_RDONLY | O_DIRECTORY);
  if (folder < 0) return;
  alignas(dirent64) std::array<char, 4096> entries;
  for (ssize_t size = 0; (size = getdents64(folder, entries.data(), entries.size())) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(&entries[at]);
      unlinkat(folder, entry->d_name, 0);
      at += entry->d_reclen;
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

Staging::Staging(const std::string& output, std::vector<std::string> inputs)
    : name_(output), inputs_(std::move(inputs)), target_(resolved(output)) {
  if (is_input(target_)) {
    throw failure("{}: this would overwrite an input; choose another name", name_);
  }
  std::error_code absent;
  if (fs::exists(target_, absent)) {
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

bool Staging::is_input(const fs::path& path) const {
  return std::ranges::any_of(inputs_, [&](const auto& input) { return same_file(input, path); });
}

void Staging::commit(const std::vector<std::string>& outdated) {
  std::vector<fs::path> targets;
  for (const auto& entry : fs::directory_iterator(folder_)) {
    const fs::path target = target_.parent_path() / entry.path().filename();
    if (is_input(target) && Input(target).read_all() != Input(entry.path()).read_all()) {
      throw failure("{}: its side file {} would overwrite an input; choose another name", name_,
                    target.filename().string());
    }
    if (target != target_) targets.push_back(target);
  }
  targets.push_back(target_);  // Last, so that whoever sees it finds its side files there.

  std::error_code error;
  for (const fs::path& target : targets) {
    const fs::path staged = folder_ / target.filename();
    if (const auto older = fs::status(target, error); fs::is_regular_file(older)) {
      fs::permissions(staged, older.permissions(), error);
    }
    fs::rename(staged, target, error);
    if (error) throw failure("{}: cannot move it into place: {}", name_, error.message());
  }
  for (const fs::path file : outdated) {
    const bool replaced =
        std::ranges::any_of(targets, [&](auto& one) { return same_file(one, file); });
    if (!replaced && !is_input(file)) fs::remove(file, error);
  }
}

}  // namespace spillpoint::files
