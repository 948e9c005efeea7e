#include "table/table.hpp"

#include <utility>

#include "table/delimiter.hpp"

namespace spillpoint::table {

Table::Table(const std::string& file_name, ByteSource source, const Choices& choices,
             std::size_t block_size)
    : name(file_name),
      decoder(file_name, std::move(source)),
      blocks(
          file_name, [this](std::span<char> buffer) { return decoder.read(buffer); }, block_size),
      layout(guess_layout(file_name, blocks.head(), choices)),
      columns(choose_columns(file_name, layout, choices)),
      parser(file_name, layout, columns, choices.nodata),
      writer(layout, columns.heights),
      before_body(blocks.start_at(layout)) {
  layout.sample = {};  // The head that it pointed into is gone.
}

}  // namespace spillpoint::table
