// A job's results as files, under the names that `fetch` gives them.
#pragma once

#include "common/protocol/output_of.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

// The file, or all in the folder. Throws bad_input if there is none, and `unavailable` if it is yet to be
// made.
std::vector<File> results_at(Database& database, const OutputOf& source);

// Those and their neighbours, to which an app's input may refer: all of an app's outputs, or of a pack's
// files. A list of particles refers to the images that its job was given, so it brings that job's inputs too.
std::vector<File> results_around(Database& database, const OutputOf& source);

}  // namespace traygrid::store
