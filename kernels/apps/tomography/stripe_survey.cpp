// A band's result is [row][column] of what `find_stripes` gives.
#include "kernels/apps/tomography/stripe_survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <functional>

#include "kernels/apps/tomography/corrections/stripes.hpp"
#include "kernels/apps/tomography/cut.hpp"
#include "kernels/devices/parallel.hpp"
#include "kernels/kit/files.hpp"

namespace traygrid::fbp {
namespace {

constexpr int most_views = 256;
constexpr const char* result_prefix = "stripes-";

std::string result_name(Range band) { return fmt::format("{}{}", result_prefix, band.first); }

std::shared_ptr<const ImageStack> sample_views(const std::shared_ptr<const ImageStack>& projections) {
  // Of a scan that is compressed by sinogram, all views cost no more than some.
  if (projections->block().images > projections->block().rows) return projections;
  const int views = projections->shape().images;
  std::vector<int> kept;
  for (const Range stretch : split({0, views}, 1 + (views - 1) / most_views)) kept.push_back(stretch.first);
  return select_images(projections, kept);
}

}  // namespace

StripeSurvey::StripeSurvey(const Job& job) : sample_(job.scan) {
  sample_.projections = sample_views(job.scan.projections);
  for (int& place : sample_.flat_places)
    place = static_cast<int>(std::int64_t{place} * shape().images / job.shape.images);
  bands_ = split(job.rows_in_reach(), choose_survey_rows(shape()));
}

bool StripeSurvey::is_result(const std::string& name) { return name.starts_with(result_prefix); }

std::vector<std::string> StripeSurvey::results() const {
  std::vector<std::string> names(bands_.size());
  std::ranges::transform(bands_, names.begin(), result_name);
  return names;
}

void StripeSurvey::survey(Range band, int threads, Outputs& outputs) const {
  const Shape shape = sample_.shape();
  std::vector<float> sinograms = SinogramReader(sample_, band, threads).read({0, shape.images});
  const std::size_t pixels = sinograms.size() / band.size();
  std::vector<std::vector<float>> stripes(band.size());
  parallel_for(threads, band.size(), [&](int row, int /*thread*/) {
    const std::span<float> sinogram = std::span(sinograms).subspan(row * pixels, pixels);
    repair(sinogram, shape.columns);
    stripes[row] = find_stripes(sinogram, shape.columns);
  });
  for (const std::vector<float>& of_row : stripes) write_values(outputs, result_name(band), of_row);
}

void StripeSurvey::correct(std::span<float> sinograms, int view_count, const Files& results) const {
  const std::size_t columns = shape().columns;
  auto line = sinograms.begin();
  for (const Range band : bands_) {
    const std::vector<float> stripes = read_values<float>(*results.open(result_name(band)));
    for (int row = 0; row < band.size(); ++row) {
      const auto offsets = std::span(stripes).subspan(row * columns, columns);
      for (int view = 0; view < view_count; ++view)
        line = std::transform(line, line + std::ssize(offsets), offsets.begin(), line, std::minus());
    }
  }
}

}  // namespace traygrid::fbp
