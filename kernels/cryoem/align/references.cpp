#include "kernels/cryoem/align/references.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/cryoem/maps/map_file.hpp"
#include "kernels/cryoem/options.hpp"
#include "kernels/formats/file_names.hpp"
#include "kernels/formats/mrc.hpp"

namespace traygrid::cryoem {
namespace {

constexpr double image_step_degrees = 2;
constexpr double map_step_degrees = 7.5;
constexpr double finest_step_degrees = 0.25;
constexpr double coarsest_step_degrees = 45;
constexpr std::uint64_t most_gigabytes = 8;

// Headers do not tell a stack from a map reliably. As in RELION, a cube is a stack only if it is named so.
bool holds_map(const Files& files, const std::string& name) {
  if (lower_case(extension(name)) == ".mrcs" || !looks_like_mrc(*files.open(name))) return false;
  const Shape shape = open_mrc(files, name).stack->shape();
  return shape.images == shape.columns;
}

}  // namespace

References::References(const Params& params, const Files& inputs, const Box& box)
    : inputs_(inputs), box_(box), files_{read_text(params, "references")} {
  const std::string name = files_[0];
  const auto given_step = read_number(params, "angle-step", finest_step_degrees, coarsest_step_degrees);
  const std::vector<Rotation> symmetry = read_symmetry(params);
  if (holds_map(inputs, name)) {
    if (const auto warning = check_map(inputs, name, box)) warnings_.push_back(*warning);
    views_ = poses_of(spread_views(given_step.value_or(map_step_degrees), symmetry));
  } else {
    images_ = read_particle_file(inputs, name).dataset;
    if (images_->box.size != box.size) {
      throw bad_input(
          "the references in {} are {} pixels wide, and the particles {}: rescale them to the same box", name,
          images_->box.size, box.size);
    }
    std::ranges::sort(images_->particles, {}, &Particle::row);
    files_ = files_of(name, *images_);
    views_ = poses_of(std::vector<Rotation>(images_->particles.size()));
  }

  grid_ = SearchGrid::of(box.size, given_step.value_or(is_map() ? map_step_degrees : image_step_degrees),
                         read_max_shift(params, box));
  if (memory_bytes() > most_gigabytes << 30) {
    throw Error(
        Error::Kind::too_large,
        fmt::format("{} references of {} pixels at {} angles would need more than the limit of {} GB: give "
                    "fewer, or a larger --angle-step",
                    views_.size(), box.size, grid_.angles, most_gigabytes));
  }
}

// Each has its average, in several copies on the way, and an image has its padded spectrum too.
std::uint64_t References::memory_bytes() const {
  const std::uint64_t copies = is_map() ? 3 : 8;
  return grid_.reference_bytes(views_.size()) + views_.size() * copies * box_.pixels() * sizeof(float);
}

Spectra References::model(Engine& engine) const {
  if (is_map()) return model_of_map(engine, read_map(inputs_, files_[0], box_), box_.size, box_.nyquist());
  std::vector<Particle> images = images_->particles;
  const auto pixels = engine.allocate(images.size() * box_.pixels());
  ImageFeed(engine, inputs_, ImageFeed::Background::removed)
      .for_each_chunk(*images_, images, [&](std::span<Particle> chunk, const Array& own) {
        pixels->write((chunk.data() - images.data()) * box_.pixels(),
                      download(own, chunk.size() * box_.pixels()));
      });
  return model_of_images(engine, *pixels, static_cast<int>(images.size()), box_.size, box_.nyquist());
}

Pose References::in_users_frame(Pose pose) const {
  if (is_map()) return pose;
  const Pose& own = images_->particles[pose.reference].pose;
  const auto& turn = pose.rotation.rows;
  pose.origin_x += turn[0][0] * own.origin_x + turn[0][1] * own.origin_y;
  pose.origin_y += turn[1][0] * own.origin_x + turn[1][1] * own.origin_y;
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
