#include "kernels/fbp/job.hpp"

#include "kernels/fbp/corrections/paganin.hpp"

namespace traygrid::fbp {

Job::Job(const Params& params, const Files& inputs)
    : scan(open_scan(params, inputs)),
      shape(scan.projections->shape()),
      options(read_options(params, scan)) {}

VolumeLayout Job::volume() const {
  const Range trials{0, static_cast<int>(options.trials.size())};
  return {options.trials.empty() ? options.rows : trials, shape.columns};
}

Range Job::rows_in_reach() const {
  const int reach = options.paganin_pixels ? paganin_reach(*options.paganin_pixels) : 0;
  return overlap({0, shape.rows}, {options.rows.first - reach, options.rows.end + reach});
}

Range Job::rows_to_regroup(const Progress& progress) const {
  return Regrouping::rows_to_read(rows_in_reach(), progress.probe_rows);
}

std::optional<Regrouping> Job::regrouping(const Progress& progress) const {
  if (progress.batch_views == 0) return std::nullopt;
  return Regrouping(shape, options.rows, progress.slab_rows, progress.probe_rows, progress.batch_views);
}

}  // namespace traygrid::fbp
