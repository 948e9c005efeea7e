#include <cstdio>
#include <exception>
#include <new>

#include "cli/commands.hpp"
#include "files/errors.hpp"

namespace {

using namespace spillpoint::cli;

enum Status { done = 0, does_not_drain = 1, failed = 2 };

Status run(const Request& request) {
  switch (request.verb) {
    case Verb::water_remaining:
      water_remaining(request);
      return done;
    case Verb::statistics:
      statistics(request);
      return done;
    case Verb::check:
      return run_verb(request) ? done : does_not_drain;
    default:
      run_verb(request);
      return done;
  }
}

}  // namespace

int main(int count, char** arguments) {
  std::optional<Request> request;
  std::string message;
  try {
    request = parse_arguments(count, arguments);
    return request ? run(*request) : done;
  } catch (const std::bad_alloc&) {
    message = (request ? request->input + ": " : "") + "there is not enough memory";
  } catch (const std::exception& error) {
    message = error.what();
  }
  std::fprintf(stderr, "spillpoint: %s\n", spillpoint::printable(message).c_str());
  return failed;
}
