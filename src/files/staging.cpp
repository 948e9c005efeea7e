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

/// All outputs that are being staged, and the files that committed ones have put in place.
std::vector<const Staging*> open_stagings;
std::vector<std::string> committed_files;

/// An entry of a folder, as the kernel lists it. Not every C library declares this.
struct FolderEntry {
  std::uint64_t inode;
  std::int64_t offset;
  std::uint16_t length;
  std::uint8_t type;
  char first_letter;
};

/// Uses only calls that are safe in a signal handler, which readdir is not. Returns whether the
/// folder is gone.
bool remove_folder(int parent, const char* path) {
  const int folder = openat(parent, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  if (folder < 0) return true;
  alignas(FolderEntry) std::array<char, 4096> entries;
  for (long size = 0; (size = syscall(SYS_getdents64, folder, entries.data(), 4096)) > 0;) {
    for (long at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const FolderEntry*>(&entries[at]);
      const std::string_view name = &entry->first_letter;
      if (name != "." && name != ".." && unlinkat(folder, name.data(), 0) != 0)
        remove_folder(folder, name.data());
      at += entry->length;
    }
  }
  close(folder);
  return unlinkat(parent, path, AT_REMOVEDIR) == 0;
}

void clean_up_and_end(int signal) {
  abandon_outputs();
  constexpr std::string_view message = "spillpoint: interrupted\n";
  if (signal != SIGPIPE) std::ignore = write(STDERR_FILENO, message.data(), message.size());
  std::signal(signal, SIG_DFL);
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, signal);
  pthread_sigmask(SIG_UNBLOCK, &blocked, nullptr);
  std::raise(signal);
  _exit(128 + signal);  // Process 1 of a container survives the default action of a signal.
}

void replace_open_folder(const char* from, const char* to) {
  const auto slot = std::ranges::find(open_folders, from, [](auto& path) { return path.load(); });
  if (slot != open_folders.end()) *slot = to;
}

fs::path resolved(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(fs::absolute(path), error);
  return error ? path : real;
}

bool is_among(const fs::path& path, const std::vector<std::string>& files) {
  return std::ranges::any_of(files, [&](const std::string& one) { return same_file(one, path); });
}

/// Whether replacing `path`, which may be a folder, would replace one of the files.
bool holds_any(const fs::path& path, const std::vector<std::string>& files) {
  std::error_code absent;
  const std::string inside = resolved(path) / "";
  return is_among(path, files) ||
         (fs::is_directory(path, absent) && std::ranges::any_of(files, [&](const std::string& one) {
            return resolved(one).string().starts_with(inside);
          }));
}

/// A Zarr store is the one kind of folder that an output may replace.
bool is_zarr(const fs::path& folder) {
  return std::ranges::any_of(std::array{".zgroup", ".zarray", "zarr.json"},
                             [&](const char* name) { return exists(folder / name); });
}

bool same_bytes(const fs::path& one, const fs::path& other) {
  std::error_code unknown;
  return fs::file_size(one, unknown) == fs::file_size(other, unknown) && !unknown &&
         Input(one).read_all() == Input(other).read_all();
}

/// Without this, a crash just after the rename could leave neither the old file nor the new.
void flush_to_disk(const fs::path& file, const std::string& name) {
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  const bool failed = descriptor >= 0 && fsync(descriptor) != 0 && errno != EINVAL;
  close(descriptor);
  if (failed) throw system_failure(name, "cannot write it");
}

}  // namespace

void guard_process() {
  // A closed standard stream would give its number to the next file opened. It gets a stand-in that
  // is open the wrong way, so that using it still fails.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
  for (const int signal :
       {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGQUIT, SIGXCPU, SIGALRM, SIGUSR1, SIGUSR2}) {
    // A signal that the caller ignores, as nohup does, stays ignored.
    if (std::signal(signal, clean_up_and_end) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then fails the write, like a full disk.
}

void abandon_outputs() {
  for (const auto& folder : open_folders) {
    // Other threads may still be adding files.
    for (int tries = 0; folder != nullptr && tries < 100 && !remove_folder(AT_FDCWD, folder);)
      ++tries;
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
  if (fs::is_other(path, absent) || !holds_any(path, inputs)) return;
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
    if (!fs::is_regular_file(target_) && !is_zarr(target_))
      throw failure("{}: this is not a file", name_);
    if (access(target_.c_str(), W_OK) != 0) throw system_failure(name_, "cannot replace it");
  }
  std::string pattern = target_.parent_path() / ".spillpoint-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw system_failure(name_, "cannot write in its folder");
  folder_ = pattern;
  replace_open_folder(nullptr, folder_.c_str());
  open_stagings.push_back(this);
}

Staging::~Staging() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
  replace_open_folder(folder_.c_str(), nullptr);
  std::erase(open_stagings, this);
}

std::vector<fs::path> Staging::targets() const {
  std::vector<fs::path> all;
  for (const auto& entry : fs::directory_iterator(folder_))
    all.push_back(target_.parent_path() / entry.path().filename());
  // The main file comes last, so that whoever sees it finds its side files there.
  std::stable_partition(all.begin(), all.end(),
                        [&](const fs::path& one) { return one != target_; });
  return all;
}

void Staging::require_no_clash() const {
  if (descriptor_of(name_)) {
    if (targets().size() <= 1 && !is_directory(path())) return;
    throw failure("{}: this format has several files, so it needs a file's name", name_);
  }
  for (const fs::path& target : targets()) {
    const fs::path staged = folder_ / target.filename();
    if (is_among(target, inputs_) && !same_bytes(target, staged)) {
      throw failure("{}: its side file {} would overwrite an input; choose another name", name_,
                    target.filename().string());
    }
    for (const Staging* other : open_stagings) {
      if (other == this || descriptor_of(other->name_)) continue;
      for (const fs::path& its_target : other->targets()) {
        if (!same_file(target, its_target) ||
            same_bytes(staged, other->folder_ / its_target.filename()))
          continue;
        throw failure("{}: both it and {} would write {}; choose another name", name_, other->name_,
                      target.filename().string());
      }
    }
  }
}

void Staging::commit(const std::vector<std::string>& outdated) {
  for (const Staging* staging : open_stagings) staging->require_no_clash();
  if (descriptor_of(name_)) {
    Output output(name_);
    return Input(path()).read_pieces([&](std::string_view bytes) { output.write(bytes); });
  }
  std::error_code error;
  for (const fs::path& target : targets()) {
    const fs::path staged = folder_ / target.filename();
    const fs::file_status older = fs::status(target, error);
    if (fs::is_regular_file(older)) {
      flush_to_disk(staged, name_);
      fs::permissions(staged, older.permissions(), error);
    }
    // A folder cannot be renamed over another, so the older one moves here, to be removed later.
    const bool swaps = fs::is_directory(older) && fs::is_directory(staged) && target == target_;
    if (swaps) fs::rename(target, folder_ / ".older");
    fs::rename(staged, target, error);
    if (error && swaps) fs::rename(folder_ / ".older", target);
    if (error) throw failure("{}: cannot move it into place: {}", name_, error.message());
    committed_files.push_back(target);
  }
  std::erase(open_stagings, this);
  for (const std::string& file : outdated) {
    if (!is_among(file, committed_files) && !is_among(file, inputs_)) fs::remove(file, error);
  }
}

}  // namespace spillpoint::files
