#include "common/protocol/admin.hpp"

#include "common/base/error.hpp"
#include "common/text/quantities.hpp"

namespace traygrid {

void Storage::require_quota(std::uint64_t bytes) const {
  if (!quota_bytes || used_bytes + bytes <= *quota_bytes) return;
  const std::string more = bytes > 0 ? fmt::format(", so {} more do not fit", format_size(bytes)) : "";
  throw forbidden("your files take {} of your quota of {}{}; 'traygrid delete JOB' makes room",
                  format_size(used_bytes), format_size(*quota_bytes), more);
}

void Storage::require_room(std::uint64_t bytes) const {
  require_quota(bytes);
  if (bytes <= free_bytes) return;
  throw unavailable("the master's disk has room for {}, not {}; delete old jobs, or tell its admin",
                    format_size(free_bytes), format_size(bytes));
}

}  // namespace traygrid
