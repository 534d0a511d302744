// The kinds of archive that a job's software may come in. Whoever includes this links libarchive.
#pragma once

#include <archive.h>

#include <memory>
#include <string_view>

namespace traygrid {

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

inline constexpr std::string_view not_an_archive =
    "it is no tar file (plain, gzip, bzip2, xz or zstd) and no ZIP file";

// Without the filters that libarchive would start other programs for.
inline Archive software_reader() {
  Archive reader(archive_read_new(), archive_read_free);
  for (const auto support :
       {archive_read_support_filter_gzip, archive_read_support_filter_bzip2, archive_read_support_filter_xz,
        archive_read_support_filter_zstd, archive_read_support_format_tar, archive_read_support_format_zip})
    support(reader.get());
  return reader;
}

}  // namespace traygrid
