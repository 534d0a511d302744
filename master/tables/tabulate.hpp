// Joins each pack's small JSON or CSV with its parameters. The command line, Python and the page all get
// their table from here.
#pragma once

#include "common/protocol/result_table.hpp"
#include "master/blobs/blob_store.hpp"

namespace traygrid {

// `wanted` names the file of each pack, as a pattern of --collect does. If it is empty, they are all that
// look like tables, or else stdout. The page may end before the last of `packs`.
ResultTable tabulate(const BlobStore& blobs, const JobStatus& job, const Page<PackDetail>& packs,
                     const std::string& wanted);

}  // namespace traygrid
