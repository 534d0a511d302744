// Where the network caps requests, a blob goes up in pieces, and a result names those in its place.
#pragma once

#include <map>

#include "common/protocol/work.hpp"

namespace traygrid::agent {

using Pieces = std::map<std::string, std::vector<Part>>;  // What each blob went up as.

void name_pieces(std::vector<File>& files, const Pieces& pieces);
Result with_pieces(Result result, const Pieces& pieces);

}  // namespace traygrid::agent
