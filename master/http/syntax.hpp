// The parts of a request that Beast leaves as text: the path, the query and the Range header.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "common/text/url_parts.hpp"

namespace traygrid::http {

using Parameters = std::map<std::string, std::string>;

// What stands in `path` for each {name} of `pattern`, decoded; {name...} takes all the rest.
std::optional<Parameters> match(std::string_view pattern, std::string_view path);

// Adds the query's fields, decoded. A name keeps its first value.
void add_query(Parameters& parameters, std::string_view query);

struct ByteRange {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
};

// Nothing for a header that is malformed or asks for several ranges; RFC 9110 lets a server ignore those.
std::optional<ByteRange> parse_range(std::string_view header, std::uint64_t size);

}  // namespace traygrid::http
