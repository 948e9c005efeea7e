// Excel workbooks, which GDAL's module reads and packs as it does rasters.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace spillpoint::raster {

struct SheetCell {
  std::string text;  // In UTF-8. A number has a decimal point.
  bool is_number = false;
};

using SheetRow = std::vector<SheetCell>;

struct SheetInfo {
  std::string name;
  int sheets_in_book;
};

/// The module's calls.
struct Workbooks {
  /// Hands `take` every row of the sheet `wanted`, or of the first that has any, as text. Empty
  /// rows count, so that a row's number is the one that a spreadsheet shows.
  SheetInfo (*read)(const std::string& path, const std::string& wanted,
                    const std::function<void(const std::vector<std::string>&)>& take);

  /// Writes one sheet, of the rows that `next` gives until it returns false.
  void (*write)(const std::string& name, const std::string& path,
                const std::function<bool(SheetRow&)>& next);
};

/// `name` is the file that needs them, for the message if GDAL is absent.
const Workbooks& workbooks(const std::string& name);

extern "C" [[gnu::visibility("default")]] const Workbooks* spillpoint_workbooks();

}  // namespace spillpoint::raster
