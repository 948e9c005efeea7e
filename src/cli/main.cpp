// The command: it runs the job that the arguments ask for, and turns errors into one-line messages.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>

#include "cli/arguments.hpp"
#include "files/errors.hpp"
#include "files/staging.hpp"

namespace spillpoint::cli {
namespace {

enum Status { done = 0, does_not_drain = 1, failed = 2 };

void warn(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings)
    dprintf(STDERR_FILENO, "spillpoint: warning: %s\n", printable(warning).c_str());
}

Status conclude(const report::Summary& summary, Action action, bool is_quiet) {
  if (!is_quiet) dprintf(STDERR_FILENO, "%s", to_text(summary, action).c_str());
  warn(warnings(summary, action));
  return action != Action::check || summary.drains ? done : does_not_drain;
}

Status run_job(const AnyJob& any) {
  if (const auto* table = std::get_if<job::TableJob>(&any)) {
    return conclude(run(*table), table->treatment.action, table->is_quiet);
  }
  if (const auto* raster = std::get_if<job::RasterJob>(&any)) {
    return conclude(run(*raster), raster->action, raster->is_quiet);
  }
  const auto& contest = std::get<ContestJob>(any);
  warn(contest.solve(contest.paths));
  return done;
}

}  // namespace
}  // namespace spillpoint::cli

int main(int count, char** arguments) {
  using namespace spillpoint::cli;
  spillpoint::files::guard_process();
  // Some builds of GDAL let libtiff print its own line about a failure. Such lines wait in the
  // stream's buffer, which is dropped after an error, while ours go straight to the descriptor.
  std::setvbuf(stderr, nullptr, _IOFBF, BUFSIZ);
  std::string subject;
  std::string message;
  try {
    const std::optional<AnyJob> job = parse_arguments(count, arguments);
    if (!job) return done;
    subject = std::visit([](const auto& one) { return one.paths.input + ": "; }, *job);
    return run_job(*job);
  } catch (const std::bad_alloc&) {
    message = subject + "there is not enough memory";
  } catch (const std::exception& error) {
    message = error.what();
  }
  dprintf(STDERR_FILENO, "spillpoint: %s\n", spillpoint::printable(message).c_str());
  std::_Exit(failed);
}
