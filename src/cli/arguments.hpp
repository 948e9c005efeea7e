// What the command line asks for.
#pragma once

#include <variant>

#include "job/job.hpp"

namespace spillpoint::cli {

struct ContestJob {
  std::vector<std::string> (*solve)(const job::Paths& paths);
  job::Paths paths;
};

using AnyJob = std::variant<ContestJob, job::TableJob, job::RasterJob>;

/// Returns nothing if the arguments asked for help or the version, which it prints.
std::optional<AnyJob> parse_arguments(int count, const char* const* arguments);

}  // namespace spillpoint::cli
