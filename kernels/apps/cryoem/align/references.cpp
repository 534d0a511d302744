#include "kernels/apps/cryoem/align/references.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/apps/cryoem/maps/resampling.hpp"
#include "kernels/apps/cryoem/options.hpp"
#include "kernels/apps/cryoem/preparation/preparer.hpp"
#include "kernels/apps/cryoem/reference_checks.hpp"
#include "kernels/formats/file_names.hpp"
#include "kernels/formats/mrc.hpp"

namespace traygrid::cryoem {
namespace {

constexpr double image_step_degrees = 2;
constexpr double map_step_degrees = 7.5;
constexpr std::uint64_t most_gigabytes = 8;

// Headers do not tell a stack from a map reliably. As in RELION, a cube is a stack only if it is named so.
bool holds_map(const Files& files, const std::string& name) {
  if (lower_case(extension(name)) == ".mrcs" || !looks_like_mrc(*files.open(name))) return false;
  const Shape shape = open_mrc(files, name).stack->shape();
  return shape.images == shape.columns;
}

}  // namespace

References::References(const Params& params, const Files& inputs, const Box& box)
    : inputs_(inputs),
      box_(box),
      files_{text_param(params, "references")},
      given_pixel_(read_reference_pixel(params)) {
  const std::string name = files_[0];
  const auto given_step = find_param<double>(params, "angle-step");
  const std::vector<Rotation> symmetry = read_symmetry(params);
  if (holds_map(inputs, name)) {
    fit_ = fit_map(inputs, name, box, given_pixel_);
    views_ = poses_of(spread_views(given_step.value_or(map_step_degrees), symmetry));
  } else {
    images_ = read_particle_file(inputs, name).dataset;
    const Box& own = images_->box;
    const bool has_pixel = own.is_pixel_known || own.size == box.size;
    fit_ = ReferenceFit::of(name, {own.size, has_pixel ? own.pixel_angstroms : 0}, box, given_pixel_);
    if (!own.is_pixel_known && !fit_.is_resampled) fit_.warning.clear();
    images_->preparation.zeroes_corners = true;
    std::ranges::sort(images_->particles, {}, &Particle::row);
    files_ = files_of(name, *images_);
    views_ = poses_of(std::vector<Rotation>(images_->particles.size()));
  }

  grid_ = SearchGrid::of(box.size, given_step.value_or(is_map() ? map_step_degrees : image_step_degrees),
                         read_max_shift(params, box));
  if (memory_bytes() > most_gigabytes << 30) {
    throw too_large(
        "{} references of {} pixels at {} angles would need more than the limit of {} GB: give "
        "fewer, or a larger --angle-step",
        views_.size(), box.size, grid_.angles, most_gigabytes);
  }
}

// Each has its average, in several copies on the way, and an image has its padded spectrum too.
std::uint64_t References::memory_bytes() const {
  const std::uint64_t copies = is_map() ? 3 : 8;
  return grid_.reference_bytes(views_.size()) + views_.size() * copies * box_.pixels() * sizeof(float);
}

std::vector<float> References::read() const {
  if (is_map()) return read_map(inputs_, files_[0], box_, given_pixel_);
  std::vector<float> all;
  all.reserve(views_.size() * box_.pixels());
  Preparer preparer(*images_, inputs_);
  for (const Particle& particle : images_->particles) {
    std::vector<float> image(images_->box.pixels());
    preparer.read(particle, image);
    if (fit_.is_resampled) image = resample(std::move(image), 2, fit_.own, box_);
    all.insert(all.end(), image.begin(), image.end());
  }
  return all;
}

std::vector<std::string> References::inspect(const Params& params, const Preparation& preparation) const {
  std::vector<std::string> warnings;
  if (!fit_.warning.empty()) warnings.push_back(fit_.warning);
  std::vector<float> values = read();
  if (whiten(values, preparation)) warnings.push_back(whitening_warning(files_[0]));
  if (is_map() && check_symmetry(params, files_[0], values, box_)) {
    throw bad_input(
        "{} does not have the axes of --symmetry {} where RELION has them: leave the option out, or turn the "
        "map, "
        "as 'refine' does",
        files_[0], text_param(params, "symmetry"));
  }
  return warnings;
}

Spectra References::model(Engine& engine, const Preparation& preparation) const {
  std::vector<float> values = read();
  whiten(values, preparation);
  if (is_map()) return model_of_map(engine, values, box_.size, box_.nyquist());
  return model_of_images(engine, *upload(engine, values), static_cast<int>(views_.size()), box_.size,
                         box_.nyquist());
}

Pose References::in_users_frame(Pose pose) const {
  if (is_map()) return pose;
  const Pose& own = images_->particles[pose.reference].pose;
  const auto& turn = pose.rotation.rows;
  const auto ratio = static_cast<float>(fit_.own.pixel_angstroms / box_.pixel_angstroms);
  pose.origin_x += ratio * (turn[0][0] * own.origin_x + turn[0][1] * own.origin_y);
  pose.origin_y += ratio * (turn[1][0] * own.origin_x + turn[1][1] * own.origin_y);
  pose.rotation = pose.rotation * own.rotation;
  return pose;
}

Pose References::in_plane(Pose pose) const {
  const Rotation& view = views_[pose.reference].rotation;
  const auto part = [&](int own, int other) { return dot(pose.rotation.row(own), view.row(other)); };
  pose.rotation = Rotation::about({0, 0, std::atan2(part(0, 1) - part(1, 0), part(0, 0) + part(1, 1))});
  return pose;
}

}  // namespace traygrid::cryoem
