// A delimited table, opened: its dialect is found and its columns are chosen.
#pragma once

#include <string>

#include "table/blocks.hpp"
#include "table/columns.hpp"
#include "table/rows.hpp"
#include "table/writer.hpp"

namespace spillpoint::table {

struct Table {
  Table(const std::string& file_name, ByteSource source, const Choices& choices,
        std::size_t block_size = BlockReader::usual_block_size);
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;

  const std::string name;
  Decoder decoder;
  BlockReader blocks;
  Layout layout;
  const Columns columns;
  const RowParser parser;
  const RowWriter writer;
  /// The titles, header and units.
  const std::string before_body;
};

}  // namespace spillpoint::table
