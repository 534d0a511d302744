// Particles, as the steps of a job pass them on.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "kernels/apps/cryoem/particles/aberrations.hpp"
#include "kernels/apps/cryoem/particles/ctf.hpp"
#include "kernels/apps/cryoem/particles/geometry.hpp"
#include "kernels/kit/files.hpp"

namespace traygrid::cryoem {

inline constexpr int smallest_box = 16;
inline constexpr int largest_box = 1024;
inline constexpr std::size_t most_particles = 20'000'000;

struct Pose {
  Rotation rotation;
  float origin_x = 0;  // In pixels. The particle sits at the centre less the origin.
  float origin_y = 0;
  std::int32_t reference = 0;  // From 0.
  float score = 0;             // The weighted correlation with the reference.
  float scale = 1;             // How strongly the image shows the reference.
  float probability = 1;       // That the image shows the reference, and in this pose.
};

// What was done about the CTF before an image was stored.
enum class CtfTreatment : std::uint8_t { none, phase_flipped, premultiplied };

struct Particle {
  std::int32_t stack = 0;
  std::int32_t image = 0;  // Within the stack, from 0.
  std::int32_t row = 0;    // Within the user's file, from 0.
  std::int32_t half = 0;   // 0 or 1.
  Ctf ctf;                 // This and the pose are for the dataset's box, whatever the stored image's.
  Pose pose;
  float pixel_ratio = 1;          // The stored image's pixel over the dataset's.
  std::int32_t aberrations = -1;  // Among the dataset's, if it has any.
  CtfTreatment treatment = CtfTreatment::none;
  std::array<std::uint8_t, 3> padding{};  // Without gaps, particles are stored as bytes.
};

struct Stack {
  std::string name;  // Among the job's inputs.
  std::uint64_t header_bytes = 0;
  std::uint64_t image_bytes = 0;  // 0 if the images do not lie one after another.
  int box = 0;                    // 0 stands for the dataset's.
};

struct Box {
  int size = 0;
  double pixel_angstroms = 1;
  bool is_pixel_known =
      true;  // It is not where a file gives none, or an MRC header has the 1 Å of a default.

  int nyquist() const { return size / 2; }
  double angstroms() const { return size * pixel_angstroms; }
  std::size_t pixels() const { return static_cast<std::size_t>(size) * size; }
  std::size_t voxels() const { return pixels() * size; }
  Box resized(int new_size) const { return {new_size, angstroms() / new_size, is_pixel_known}; }
};

// What is done to each image as it is read. By default, nothing is.
struct Preparation {
  // A stray image is one whose background or scale is far from that of the rest.
  enum class Background : std::uint8_t { kept, of_strays, mean, plane };
  enum class Scale : std::uint8_t { kept, of_strays, all };

  float sign = 1;
  float noise = 0;  // The deviation that rescaled images are given.
  Background background = Background::kept;
  Scale scale = Scale::kept;
  bool removes_outliers = false;
  bool zeroes_corners = false;  // Searches need this last step, however small the background is.
  bool is_white = false;        // Prepared particles are known to be white, so references should be too.
  bool corrects_aberrations = false;
};

struct Dataset {
  Box box;
  std::vector<Stack> stacks;
  std::vector<Particle> particles;  // Those of a stack stand together, in the order of its images.
  Preparation preparation;
  std::vector<Aberrations> aberrations;
  std::size_t rows = 0;  // Of the user's file, of which the particles may be only some.

  // The box in which the particle's image is stored.
  Box stored_box(const Particle& particle) const;
};

bool has_both_halves(const Dataset& dataset);

// The same particles, with images that are read into a box of `size` pixels and of the same width in Å.
Dataset binned(Dataset dataset, int size);

// Gives the particles the poses of the same rows in `posed`, whose box may be another, and drops the rest.
Dataset with_poses_of(const Dataset& posed, Dataset dataset);

// A row that none of them has is null, and the last is not.
std::vector<const Particle*> by_row(std::span<const Particle> particles);

// At most `count` of them, spread evenly.
std::vector<Particle> sample_of(std::span<const Particle> particles, std::size_t count);

}  // namespace traygrid::cryoem
