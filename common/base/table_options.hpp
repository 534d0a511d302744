// What a user can say about a table that its file does not.
#pragma once

#include "common/base/table.hpp"

namespace traygrid {

inline constexpr std::size_t max_table_bytes = 256 << 20;

// Most programs read "0,5" as 0 without complaint, yet the same letters may be a pair, or a thousand and
// more.
enum class DecimalComma { refuse, convert, keep };

struct TableOptions {
  std::string encoding;  // A name that iconv knows, or empty.
  DecimalComma decimal_comma = DecimalComma::refuse;
};

// Like the parse_table without options, which keeps each cell as it is written.
Table parse_table(std::string_view bytes, std::string_view file_name,
                  const std::vector<std::string>& used_columns, const TableOptions& options);

}  // namespace traygrid
