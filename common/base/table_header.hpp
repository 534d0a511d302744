// Finds a table's delimiter and header line from its first lines. docs/tables.md gives the rules.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/base/records.hpp"

namespace traygrid {

struct TableHeader {
  char delimiter = no_delimiter;
  Record record;  // Its cells are the columns' names, some of which may be empty.
};

// `text` comes from decode_text. Throws bad_input if there is no header, or more than one reading.
TableHeader find_table_header(std::string_view text, std::string_view file_name,
                              const std::vector<std::string>& used_columns);

}  // namespace traygrid
