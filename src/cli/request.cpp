#include "cli/request.hpp"

#include <array>
#include <sstream>

#include "cli/option_kinds.hpp"
#include "cli/usage.hpp"
#include "files/output.hpp"
#include "raster/raster.hpp"
#include "support/target.hpp"

namespace spillpoint::cli {
namespace {

constexpr const char* tables = "For tables";
constexpr const char* rasters = "For rasters";

struct Command {
  Verb verb;
  const char* name;
  const char* purpose;
  const char* examples;
};

constexpr std::array commands = {
    Command{Verb::water_remaining, "water-remaining",
            "Solve Water Remaining: how much stays in a tank once its ends are off",
            "  echo 5  3 8 7 4 6  0 | spillpoint water-remaining"},
    Command{Verb::statistics, "statistics",
            "Solve Statistics: the least lowering after which no count rises",
            "  echo 4  10 0 9 8 | spillpoint statistics"},
    Command{Verb::fill, "fill", "Raise the ground to the level at which water stays",
            "  spillpoint fill dem.tif -o filled.tif\n"
            "  spillpoint fill country.vrt -o filled.tif --memory 2G\n"
            "  spillpoint fill dem.tif --sinks drains.gpkg --report pools.gpkg --plot map.png\n"
            "  spillpoint fill section.csv --distance station --report pools.csv --plot pools.svg"},
    Command{Verb::carve, "carve", "Lower the ground as little as possible so that it drains",
            "  spillpoint carve dem.tif -o carved.tif\n"
            "  spillpoint carve dem.tif -o carved.tif --max-depth 2 --fill-rest\n"
            "  spillpoint carve river.csv --distance chainage --min-slope 0.001 -o carved.csv\n"
            "  spillpoint carve counts.csv --column total --by region --outlet first"},
    Command{Verb::check, "check", "Say whether the ground drains; the status is 1 if it does not",
            "  spillpoint check dem.tif\n"
            "  spillpoint check ditch.csv --outlet both --json -"},
};

void add_common_options(CLI::App& app, Verb verb, Request& request) {
  add_text(app, "INPUT", request.input, "",
           "A table or a raster (default: a table on standard input)");
  if (verb != Verb::check) {
    add_text(app, "-o,--output", request.output, "FILE",
             "The result (default: a table goes to standard output)");
  }
  add_choice<Kind>(app, "--as", request.kind, {{"table", Kind::table}, {"raster", Kind::raster}},
                   "What the input is (default: by its extension)");
  add_amount(app, "--min-slope", request.min_slope, Zero::allowed, "S",
             "The least fall at each step, as height over distance");
  add_amount(app, "--z-factor", request.z_factor, Zero::refused, "F",
             "Converts heights to the unit of distance");
  add_amount(app, "--max-depth", request.max_depth, Zero::allowed, "D",
             "Pits deeper than this are real, and stay");
  if (verb == Verb::carve) {
    app.add_flag("--fill-rest", request.fill_rest,
                 "Where a limit forbids the cut, raise the ground too");
    app.add_flag("--fill-pits", request.fill_pits,
                 "First raise one-cell pits to their lowest neighbour");
  }
  add_list(app, "--nodata", request.table.nodata, "V", "A further value that means missing");
  add_text(app, "--report", request.report, "FILE",
           fmt::format("One row for each {}: .csv, or for a raster .gpkg or .geojson",
                       verb == Verb::carve ? "cut" : "pool"));
  add_text(app, "--plot", request.plot, "FILE", "A picture: .svg for a table, .png for a raster");
  add_text(app, "--json", request.json, "FILE", "The summary as JSON; - is standard output");
  add_count<unsigned>(app, "--threads", request.threads,
                      "How many threads to use (default: all cores)");
  app.add_flag("--quiet", request.quiet, "No summary on standard error");
}

void add_dialect_options(CLI::App& app, Request& request) {
  add_choice<char>(
      app, "--delimiter", request.table.delimiter,
      {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"space", ' '}, {"bar", '|'}},
      "What parts the fields, by name or as itself (default: guessed)");
  add_choice<char>(app, "--decimal", request.table.decimal_mark, {{"point", '.'}, {"comma", ','}},
                   "The decimal mark, by name or as itself (default: guessed)");
  add_text(app, "--sheet", request.sheet, "NAME", "A workbook's sheet (default: the first)");
}

void add_table_options(CLI::App& app, Verb verb, Request& request) {
  app.option_defaults()->group(tables);
  add_text(app, "--column", request.table.column, "C", "The heights, by name or by number from 1");
  add_text(app, "--distance", request.table.distance, "C",
           "The position along the profile (default: rows of width 1)");
  add_list(app, "--by", request.table.by, "C", "A separate profile for each value of this column");
  add_choice<Outlet>(
      app, "--outlet", request.outlet,
      {{"first", Outlet::first}, {"last", Outlet::last}, {"both", Outlet::both}},
      fmt::format("The open ends (default: {})", verb == Verb::fill ? "both" : "last"));
  app.add_flag("--depths", request.depths, "The values are measured downward");
  add_dialect_options(app, request);
}

void add_raster_options(CLI::App& app, Verb verb, Request& request) {
  app.option_defaults()->group(rasters);
  add_choice<unsigned>(app, "--connectivity", request.connectivity, {{"8", 8}, {"4", 4}},
                       "How many neighbours a cell has (default: 8)");
  add_count<int>(app, "--band", request.band, "The band of heights (default: 1)");
  add_choice<Holes>(app, "--holes", request.holes,
                    {{"outlet", Holes::outlet}, {"wall", Holes::wall}},
                    "What missing cells are, away from the edge (default: outlet)");
  add_text(app, "--sinks", request.sinks, "FILE",
           "More outlets: a raster's non-zero cells, or a vector file's shapes");
  app.add_flag("--only-sinks", request.only_sinks, "Nothing else is an outlet");
  add_text(app, "--change", request.change, "FILE", "A raster of the result minus the ground");
  app.add_option_function<std::string>(
         "--memory", [&](const std::string& word) { request.memory = read_size(word); },
         "A cap such as 512M or 8G (default: what is available)")
      ->type_name("SIZE");
  if (verb != Verb::check) {
    add_text(app, "--format", request.format, "DRIVER", "The result's GDAL driver, such as COG");
    add_list(app, "--co", request.creation_options, "NAME=VALUE",
             "A creation option of that driver");
  }
  app.add_flag("--strict", request.strict,
               "No level stretches: the least slope that the type can hold");
  if (verb != Verb::carve) return;
  add_count<std::uint64_t>(app, "--max-cells", request.max_cells,
                           "One cut lowers at most this many cells");
}

void add_command(CLI::App& program, const Command& command, Request& request) {
  CLI::App& app = *program.add_subcommand(command.name, command.purpose);
  app.group("Commands");
  app.footer(fmt::format("Examples:\n{}", command.examples));
  if (command.verb == Verb::water_remaining || command.verb == Verb::statistics) {
    add_text(app, "FILE", request.input, "", "The problem's input (default: standard input)");
    add_text(app, "--plot", request.plot, "FILE", "A picture of the problem, as SVG");
  } else {
    add_common_options(app, command.verb, request);
    add_table_options(app, command.verb, request);
    add_raster_options(app, command.verb, request);
  }
  app.callback([&] {
    request.verb = command.verb;
    for (const CLI::Option* option : app.parse_order()) {
      if (option->get_group() == tables) request.table_options.push_back(option->get_name());
      if (option->get_group() == rasters) request.raster_options.push_back(option->get_name());
    }
  });
}

std::runtime_error usage_error(const CLI::App& program, const std::string& cause) {
  const auto chosen = program.get_subcommands();
  return failure("{}; see spillpoint {}--help", cause,
                 chosen.empty() ? "" : chosen.front()->get_name() + " ");
}

std::runtime_error unexpected(const CLI::App& program, const std::string& word) {
  std::vector<CommandWords> known;
  for (const CLI::App* command : program.get_subcommands({})) {
    std::vector<std::string>& options =
        known.emplace_back(CommandWords{command->get_name(), {}}).options;
    for (const CLI::Option* option : command->get_options()) {
      for (const std::string& name : option->get_snames()) options.push_back("-" + name);
      for (const std::string& name : option->get_lnames()) options.push_back("--" + name);
    }
  }
  const auto chosen = program.get_subcommands();
  const std::string hint = hint_for(word, chosen.empty() ? "" : chosen.front()->get_name(), known);
  return usage_error(program, fmt::format("{} is not expected here{}", in_quotes(word),
                                          hint.empty() ? "" : " (" + hint + ")"));
}

std::string version() {
  const std::optional<std::string> gdal = raster::gdal_version();
  return fmt::format("spillpoint " SPILLPOINT_VERSION "\nvector target: {}\n{}",
                     name_of(best_target()),
                     gdal ? "GDAL " + *gdal : "no GDAL, so no rasters or workbooks");
}

}  // namespace

std::optional<Request> parse_arguments(int count, const char* const* arguments) {
  Request request;
  CLI::App program("Where does water stay, and what is the least to cut so that it runs off?",
                   "spillpoint");
  program.set_version_flag("--version", version,
                           "Print the version, the vector target and GDAL's version");
  program.require_subcommand(0, 1);
  program.allow_extras();
  program.footer(
      "Each command has its own --help.\n\nExamples:\n"
      "  echo 5  3 8 7 4 6  0 | spillpoint water-remaining\n"
      "  spillpoint fill dem.tif -o filled.tif\n"
      "  spillpoint carve river.csv --distance chainage -o carved.csv");
  for (const Command& command : commands) add_command(program, command, request);

  try {
    program.parse(count, arguments);
  } catch (const CLI::Success& success) {
    std::ostringstream text;
    program.exit(success, text, text);
    files::Output("-").write(text.str());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw usage_error(program, error.what());
  }
  if (const auto extras = program.remaining(true); !extras.empty()) {
    throw unexpected(program, extras.front());
  }
  if (program.get_subcommands().empty()) throw usage_error(program, "no command given");
  return request;
}

}  // namespace spillpoint::cli
