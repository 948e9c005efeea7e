#include "cli/arguments.hpp"

#include <array>
#include <sstream>

#include "cli/hints.hpp"
#include "cli/option_kinds.hpp"
#include "files/streams.hpp"
#include "raster/raster.hpp"
#include "support/target.hpp"

namespace spillpoint::cli {
namespace {

constexpr const char* tables = "For tables";
constexpr const char* rasters = "For rasters";

enum class Kind { table, raster };

/// The parsed command line. Options for both kinds of input are parsed into the table's job.
struct Request {
  job::Paths paths;
  std::optional<Kind> kind;
  std::string rain;
  std::array<std::optional<Decimal>, 3> limits;
  job::TableJob table;
  job::RasterJob raster;
};

struct Command {
  /// A verb, or the solver of a contest problem.
  std::variant<Action, decltype(ContestJob::solve)> task;
  const char* name;
  const char* purpose;
  const char* examples;
};

constexpr std::array commands = {
    Command{job::solve_water_remaining, "water-remaining",
            "Solve Water Remaining: how much stays in a tank once its ends are off",
            "  echo 5  3 8 7 4 6  0 | spillpoint water-remaining"},
    Command{job::solve_statistics, "statistics",
            "Solve Statistics: the least lowering after which no count rises",
            "  echo 4  10 0 9 8 | spillpoint statistics"},
    Command{
        Action::fill, "fill", "Raise the ground to the level at which water stays",
        "  spillpoint fill dem.tif -o filled.tif\n"
        "  spillpoint fill dem.tif --rain 50mm --min-volume 5 --report ponds.gpkg --plot map.png\n"
        "  spillpoint fill country.vrt -o filled.tif --memory 2G\n"
        "  spillpoint fill dem.tif --sinks drains.gpkg --report pools.csv\n"
        "  spillpoint fill section.csv --distance station --report pools.csv --plot pools.svg"},
    Command{
        Action::carve, "carve", "Lower the ground as little as possible so that it drains",
        "  spillpoint carve dem.tif -o routable.tif --strict\n"
        "  spillpoint carve dem.tif -o carved.tif --channels culverts.gpkg --barriers levees.gpkg\n"
        "  spillpoint carve dem.tif -o carved.tif --max-depth 2 --fill-rest\n"
        "  spillpoint carve river.csv --distance chainage --min-slope 0.001 -o carved.csv\n"
        "  spillpoint carve rivers.csv --by reach --flows-to downstream -o carved.csv\n"
        "  spillpoint carve counts.csv --column total --by region --outlet first"},
    Command{Action::check, "check", "Say whether the ground drains; the status is 1 if it does not",
            "  spillpoint check dem.tif\n"
            "  spillpoint check ditch.csv --outlet both --json -"},
};

void add_record_options(CLI::App& app, Action verb, Request& request) {
  const std::string leaves_out =
      fmt::format("Leave out {} that are ", verb == Action::carve ? "cuts" : "pools");
  add_amount(app, "--min-depth", request.limits[0], Zero::allowed, "D", leaves_out + "shallower");
  add_amount(app, "--min-area", request.limits[1], Zero::allowed, "A",
             leaves_out + "smaller in area");
  add_amount(app, "--min-volume", request.limits[2], Zero::allowed, "V",
             leaves_out + "smaller in volume");
  if (verb != Action::carve) {
    app.add_flag("--tree", request.table.treatment.query.is_nested,
                 "List every nested pool, with its parent");
    add_text(app, "--curves", request.paths.curves, "FILE",
             "Each listed pool's level, area and volume: .csv or .svg");
  }
}

void add_common_options(CLI::App& app, Action verb, Request& request) {
  add_text(app, "INPUT", request.paths.input, "",
           "A table or a raster (default: a table on standard input)");
  if (verb != Action::check) {
    add_text(app, "-o,--output", request.paths.output, "FILE",
             "The result (default: a table goes to standard output)");
  }
  if (verb == Action::fill) {
    add_text(app, "--rain", request.rain, "R",
             "Only this much rain, such as 50mm or 2in; or a raster of runoff");
  }
  add_amount(app, "--min-slope", request.table.treatment.min_slope, Zero::allowed, "S",
             "The least fall at each step, as height over distance");
  add_amount(app, "--max-depth", request.table.treatment.max_depth, Zero::allowed, "D",
             "Pits deeper than this are real, and stay");
  if (verb == Action::carve) {
    app.add_flag("--fill-rest", request.table.treatment.fill_rest,
                 "Where a limit forbids the cut, raise the ground too");
    app.add_flag("--fill-pits", request.table.treatment.fill_pits,
                 "First raise one-cell pits to their lowest neighbour");
  }
  add_text(app, "--report", request.paths.report, "FILE",
           fmt::format("One row for each {}: .csv, or for a raster .gpkg or .geojson",
                       verb == Action::carve ? "cut" : "pool"));
  add_text(app, "--plot", request.paths.plot, "FILE",
           "A picture: .svg for a table, .png for a raster");
  add_text(app, "--json", request.paths.json, "FILE", "The summary as JSON; - is standard output");
  add_record_options(app, verb, request);
  add_list(app, "--nodata", request.table.choices.nodata, "V",
           "A further value that means missing");
  app.add_flag("--depths", request.table.treatment.depths, "The values are measured downward");
  add_amount(app, "--z-factor", request.table.treatment.z_factor, Zero::refused, "F",
             "Converts heights to the unit of distance");
  add_choice<Kind>(app, "--as", request.kind, {{"table", Kind::table}, {"raster", Kind::raster}},
                   "What the input is (default: by its extension)");
  add_count<unsigned>(app, "--threads", request.table.treatment.threads,
                      "How many threads to use (default: all cores)");
  app.add_flag("--quiet", request.table.is_quiet, "No summary on standard error");
}

void add_dialect_options(CLI::App& app, Request& request) {
  add_choice<char>(
      app, "--delimiter", request.table.choices.delimiter,
      {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"space", ' '}, {"bar", '|'}},
      "What parts the fields, by name or as itself (default: guessed)");
  add_choice<char>(app, "--decimal", request.table.choices.decimal_mark,
                   {{"point", '.'}, {"comma", ','}},
                   "The decimal mark, by name or as itself (default: guessed)");
  add_text(app, "--sheet", request.table.sheet, "NAME", "A workbook's sheet (default: the first)");
}

void add_table_options(CLI::App& app, Action verb, Request& request) {
  app.option_defaults()->group(tables);
  add_text(app, "--column", request.table.choices.column, "C",
           "The heights, by name or by number from 1");
  add_text(app, "--distance", request.table.choices.distance, "C",
           "The position, or a date (default: rows of width 1)");
  add_text(app, "--xy", request.table.choices.xy, "X,Y",
           "Sum the distance from two columns of coordinates");
  add_list(app, "--by", request.table.choices.by, "C",
           "A separate profile for each value of this column");
  add_text(app, "--flows-to", request.table.choices.flows_to, "C",
           "Makes a network of those: the reach below, or empty at a mouth");
  add_choice<Outlet>(
      app, "--outlet", request.table.treatment.outlet,
      {{"first", Outlet::first}, {"last", Outlet::last}, {"both", Outlet::both}},
      fmt::format("The open ends (default: {})", verb == Action::fill ? "both" : "last"));
  app.add_flag("--rows", request.table.choices.is_wide,
               "Each row is a profile, over the columns whose names begin with a digit");
  add_dialect_options(app, request);
}

void add_raster_options(CLI::App& app, Action verb, Request& request) {
  app.option_defaults()->group(rasters);
  app.add_flag("--strict", request.raster.options.strict,
               "No level stretches: the least slope that the type can hold");
  add_text(app, "--channels", request.paths.channels, "FILE",
           "Lines where water passes, such as culverts; they are cut first");
  if (verb == Action::carve)
    add_text(app, "--barriers", request.paths.barriers, "FILE",
             "Lines, polygons or a mask whose cells are never lowered");
  add_text(app, "--sinks", request.paths.sinks, "FILE",
           "More outlets: a raster's non-zero cells, or a vector file's shapes");
  app.add_flag("--only-sinks", request.raster.options.only_sinks, "Nothing else is an outlet");
  add_choice<Holes>(app, "--holes", request.raster.options.holes,
                    {{"outlet", Holes::outlet}, {"wall", Holes::wall}},
                    "What missing cells are, away from the edge (default: outlet)");
  add_text(app, "--change", request.paths.change, "FILE",
           "A raster of the result minus the ground");
  add_text(app, "--ids", request.paths.ids, "FILE", "A raster of the report's ids");
  if (verb == Action::fill)
    add_text(app, "--wet-at", request.paths.wet_at, "FILE",
             "A raster of the least rain that wets each cell");
  if (verb == Action::carve) {
    add_count<std::uint64_t>(app, "--max-cells", request.raster.options.max_cells,
                             "One cut lowers at most this many cells");
    app.add_flag("--bound", request.raster.options.wants_bound,
                 "Prove how close the cut is to the least possible");
  }
  add_size(app, "--memory", request.raster.memory,
           "A cap such as 512M or 8G (default: what is available)");
  if (verb != Action::check) {
    add_text(app, "--format", request.raster.format, "DRIVER",
             "The result's GDAL driver, such as COG");
    add_list(app, "--co", request.raster.creation_options, "NAME=VALUE",
             "A creation option of that driver");
  }
  app.add_flag("--progress", request.raster.tells_progress,
               "Print progress as lines, for another program to read");
}

void add_grid_options(CLI::App& app, Request& request) {
  app.option_defaults()->group(rasters);
  add_choice<unsigned>(app, "--connectivity", request.raster.options.connectivity,
                       {{"8", 8}, {"4", 4}}, "How many neighbours a cell has (default: 8)");
  add_count<int>(app, "--band", request.raster.reading.band, "The band of heights (default: 1)");
  add_text(app, "--variable", request.raster.reading.variable, "NAME",
           "One of a netCDF file's variables");
  add_text(app, "--crs", request.raster.reading.crs, "TEXT",
           "Supplies or overrides the CRS, such as EPSG:4326");
  add_choice<raster::Encoding>(
      app, "--encoding", request.raster.reading.encoding,
      {{"mapbox", raster::Encoding::mapbox}, {"terrarium", raster::Encoding::terrarium}},
      "Heights are packed into colours");
  app.add_flag("--wrap", request.raster.options.wrap, "The left and right edges are neighbours");
}

void add_command(CLI::App& program, const Command& command, Request& request) {
  CLI::App& app = *program.add_subcommand(command.name, command.purpose);
  app.group("Commands");
  app.footer(fmt::format("Examples:\n{}", command.examples));
  if (const Action* verb = std::get_if<Action>(&command.task)) {
    add_common_options(app, *verb, request);
    add_raster_options(app, *verb, request);
    add_grid_options(app, request);
    add_table_options(app, *verb, request);
  } else {
    add_text(app, "FILE", request.paths.input, "", "The problem's input (default: standard input)");
    add_text(app, "--plot", request.paths.plot, "FILE", "A picture of the problem, as SVG");
  }
}

/// Completes the raster's job with the options that apply to both kinds of input.
job::RasterJob raster_job(const Request& request) {
  job::RasterJob job = request.raster;
  const table::Treatment& shared = request.table.treatment;
  job.paths = request.paths;
  job.action = shared.action;
  job.nodata = request.table.choices.nodata;
  job.z_factor = shared.z_factor;
  job.is_quiet = request.table.is_quiet;
  if (shared.max_depth) job.options.max_depth = to_double(*shared.max_depth);
  job.options.min_slope = to_double(shared.min_slope.value_or(Decimal{}));
  job.options.depths = shared.depths;
  job.options.fill_rest = shared.fill_rest;
  job.options.fill_pits = shared.fill_pits;
  job.options.threads = shared.threads;
  job.options.query = shared.query;
  job.options.has_channels = !job.paths.channels.empty();
  job.options.has_barriers = !job.paths.barriers.empty();
  job.rain = shared.rain;
  if (!request.rain.empty()) job.options.rain = shared.rain ? shared.rain->amount : 1;
  return job;
}

void read_rain_and_limits(Request& request, bool is_table) {
  table::Treatment& shared = request.table.treatment;
  shared.rain = terrain::RainDepth::read(request.rain);
  if (!request.rain.empty() && !shared.rain) {
    const bool begins_as_number = request.rain.find_first_not_of("0123456789+-.,") != 0;
    if (is_table || (begins_as_number && !std::filesystem::exists(request.rain)))
      throw failure("--rain takes a depth, such as 0.05, 50mm or 2in{}, not {}",
                    is_table ? "" : ", or a raster", in_quotes(request.rain));
    request.paths.runoff = request.rain;
  }
  const auto limit = [&](std::size_t i) {
    return to_double(request.limits[i].value_or(Decimal{}));
  };
  terrain::Query& query = shared.query;
  query.limits = {limit(0), limit(1), limit(2)};
  query.has_limits = request.limits[0] || request.limits[1] || request.limits[2];
  query.wants_curves = !request.paths.curves.empty();
  query.wants_wet_at = !request.paths.wet_at.empty();
  if (query.is_nested && (request.paths.report + request.paths.curves + request.paths.ids).empty())
    throw failure("--tree shapes the report; give --report FILE");
}

AnyJob make_job(const CLI::App& app, Request& request) {
  const auto& task = std::ranges::find(commands, app.get_name(), &Command::name)->task;
  if (!std::holds_alternative<Action>(task)) return ContestJob{std::get<1>(task), request.paths};

  const bool is_table =
      request.kind ? request.kind == Kind::table : job::is_table(request.paths.input);
  for (const CLI::Option* option : app.parse_order()) {
    if (option->get_group() != (is_table ? rasters : tables)) continue;
    throw failure("{}: {} is for {}, and this is read as a {}; --as changes that",
                  request.paths.input_name(), option->get_name(), is_table ? "rasters" : "tables",
                  is_table ? "table" : "raster");
  }
  read_rain_and_limits(request, is_table);
  request.table.paths = request.paths;
  request.table.treatment.action = std::get<Action>(task);
  return is_table ? AnyJob(request.table) : raster_job(request);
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
  const raster::Module* gdal = raster::find_gdal();
  return fmt::format(
      "spillpoint " SPILLPOINT_VERSION "\nvector target: {}\n{}", name_of(best_target()),
      gdal != nullptr ? "GDAL " + gdal->version : "no GDAL, so no rasters or workbooks");
}

}  // namespace

std::optional<AnyJob> parse_arguments(int count, const char* const* arguments) {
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
#if CLI11_VERSION_MAJOR > 2 || CLI11_VERSION_MINOR >= 6
  // These versions would otherwise run the examples together as one paragraph.
  program.get_formatter()->enable_footer_formatting(false);
#endif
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
  return make_job(*program.get_subcommands().front(), request);
}

}  // namespace spillpoint::cli
