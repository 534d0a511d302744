#include "kernels/apps/cryoem/simulate/experiment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "common/base/app_description.hpp"
#include "common/base/error.hpp"
#include "kernels/apps/cryoem/maps/map_file.hpp"
#include "kernels/apps/cryoem/maps/spectrum.hpp"
#include "kernels/apps/cryoem/options.hpp"
#include "kernels/devices/parallel.hpp"
#include "kernels/formats/statistics.hpp"
#include "kernels/kit/files.hpp"

namespace traygrid::cryoem {
namespace {

constexpr int usual_box = 64;
constexpr double usual_box_angstroms = 288;
constexpr double most_stacks = 20'000;
constexpr double largest_stack_bytes = 1 << 30;
constexpr double least_defocus_angstroms = 10'000;
constexpr double most_defocus_angstroms = 25'000;
constexpr double most_astigmatism_angstroms = 500;
constexpr int noise_probes = 32;

// Each particle has two streams of random numbers, and the phantom the last.
enum Stream : std::uint64_t { pose_stream, noise_stream, streams, phantom_stream = UINT32_MAX };

// A map that has the images' box takes their pixel, whatever its header says.
std::optional<double> pixel_of_map(const Files& inputs, const std::string& map, const Box& box) {
  const Box own = box_of_map(inputs, map);
  if (own.size == box.size) return box.pixel_angstroms;
  if (own.pixel_angstroms == 0)
    throw bad_input("{} gives no pixel size to resample it by: set one in its header, or leave --box out",
                    map);
  return std::nullopt;
}

Box box_of(const Params& params, const Files& inputs, const std::optional<std::string>& map) {
  const Box own = map ? box_of_map(inputs, *map) : Box{usual_box, 0};
  const int size =
      static_cast<int>(find_param<double>(params, "box").value_or(std::max(own.size, smallest_box)));
  const double angstroms = own.pixel_angstroms > 0 ? own.angstroms() : usual_box_angstroms;
  const Box box{size, find_param<double>(params, "pixel").value_or(angstroms / size)};
  if (map) pixel_of_map(inputs, *map, box);
  return box;
}

int stack_images_of(const Params& params, const Box& box, int particles) {
  const double fitting = std::floor(largest_stack_bytes / static_cast<double>(box.pixels() * sizeof(float)));
  const double least = std::min(std::ceil(particles / most_stacks), fitting);
  constexpr double usual = 100;
  return static_cast<int>(
      bounded_param(params, "per-stack", least, fitting).value_or(std::clamp(usual, least, fitting)));
}

}  // namespace

Experiment::Experiment(const Params& params, const Files& inputs)
    : inputs_(inputs),
      map_name_(find_param<std::string>(params, "map")),
      symmetry_(read_symmetry(params)),
      box_(box_of(params, inputs, map_name_)),
      particles_(static_cast<int>(*find_param<double>(params, "particles"))),
      stack_images_(stack_images_of(params, box_, particles_)),
      seed_(static_cast<std::uint64_t>(*find_param<double>(params, "seed"))),
      snr_(*find_param<double>(params, "snr")),
      max_shift_(bounded_param(params, "max-shift", 0, box_.nyquist()).value_or(box_.size / 20.0)),
      states_(static_cast<int>(*find_param<double>(params, "states"))),
      junk_share_(*find_param<double>(params, "junk")),
      ice_share_(*find_param<double>(params, "ice")) {}

std::string Experiment::stack_name(int stack) { return fmt::format("Particles/stack_{:05}.mrcs", stack + 1); }

std::vector<Map> Experiment::maps() const {
  return states_of(map_name_ ? read_map(inputs_, *map_name_, box_, pixel_of_map(inputs_, *map_name_, box_))
                             : make_phantom(box_.size, symmetry_, {seed_, phantom_stream}),
                   box_.size, states_);
}

void Experiment::write_star(Outputs& outputs, const std::string& name) const {
  const auto begin_table = [&](std::string_view table, std::initializer_list<std::string_view> columns) {
    std::string text = fmt::format("\n# version 30001\n\ndata_{}\n\nloop_\n", table);
    for (int number = 0; const std::string_view column : columns)
      text += fmt::format("_rln{} #{}\n", column, ++number);
    write_values(outputs, name, text);
  };
  const Microscopy optics;
  begin_table("optics", {"OpticsGroup", "OpticsGroupName", "Voltage", "SphericalAberration",
                         "AmplitudeContrast", "ImagePixelSize", "ImageSize", "ImageDimensionality"});
  write_values(
      outputs, name,
      fmt::format("1 opticsGroup1 {} {} {} {} {} 2\n", optics.kilovolts, optics.spherical_aberration_mm,
                  optics.amplitude_contrast, box_.pixel_angstroms, box_.size));
  begin_table("particles",
              {"ImageName", "MicrographName", "OpticsGroup", "DefocusU", "DefocusV", "DefocusAngle",
               "AngleRot", "AngleTilt", "AnglePsi", "OriginXAngst", "OriginYAngst"});
  const bool is_mixed = states_ > 1 || junk_share_ > 0;
  if (is_mixed) write_values(outputs, name, std::string_view("_rlnClassNumber #12\n"));
  for (int particle = 0; particle < particles_; ++particle) {
    const auto [angles, x, y, microscopy, state] = draw(particle);
    const int stack = particle / stack_images_;
    write_values(
        outputs, name,
        fmt::format(
            "{:06}@{} micrograph_{:05}.mrc 1 {:.2f} {:.2f} {:.3f} {:.4f} {:.4f} {:.4f} {:.4f} {:.4f}{}\n",
            particle % stack_images_ + 1, stack_name(stack), stack + 1, microscopy.defocus_u_angstroms,
            microscopy.defocus_v_angstroms, microscopy.defocus_degrees, angles.rot, angles.tilt, angles.psi,
            x * box_.pixel_angstroms, y * box_.pixel_angstroms, is_mixed ? fmt::format(" {}", state) : ""));
  }
}

float Experiment::noise_for(Engine& engine, const Specimen& specimen) const {
  std::array<int, noise_probes> probes{};
  std::iota(probes.begin(), probes.end(), 0);
  return static_cast<float>(Statistics::of(project(engine, specimen.models[0], probes)).standard_deviation() /
                            std::sqrt(snr_));
}

std::vector<float> Experiment::images_of(Engine& engine, const Specimen& specimen, int stack,
                                         float noise) const {
  const Range particles{stack * stack_images_, std::min((stack + 1) * stack_images_, particles_)};
  std::vector<float> images(particles.size() * box_.pixels());
  const auto image_of = [&](int particle) {
    return std::span(images).subspan((particle - particles.first) * box_.pixels(), box_.pixels());
  };
  for (const Range part : split(particles, noise_probes)) {
    std::map<int, std::vector<int>> by_state;
    for (int particle = part.first; particle < part.end; ++particle)
      by_state[draw(particle).state].push_back(particle);
    by_state.erase(0);
    for (const auto& [state, members] : by_state) {
      const std::vector<float> projected = project(engine, specimen.models[state - 1], members);
      for (std::size_t i = 0; i < members.size(); ++i)
        std::copy_n(&projected[i * box_.pixels()], box_.pixels(), image_of(members[i]).begin());
    }
  }
  std::vector<std::unique_ptr<Engine>> hosts(engine.threads());
  parallel_for(engine.threads(), particles.size(), [&](int image, int thread) {
    const int particle = particles.first + image;
    Dice dice(seed_, particle * streams + noise_stream);
    dice.add_noise(image_of(particle), noise * static_cast<float>(std::sqrt(1 - ice_share_)));
    const Drawn drawn = draw(particle);
    if (ice_share_ == 0 && drawn.state != 0) return;
    if (!hosts[thread]) hosts[thread] = make_cpu_engine(1);
    add_ice(*hosts[thread], image_of(particle), drawn, noise * static_cast<float>(std::sqrt(ice_share_)),
            specimen.mass, dice);
  });
  return images;
}

// Ice is coarse, and so is stronger toward the low frequencies.
void Experiment::add_ice(Engine& host, std::span<float> image, const Drawn& drawn, float deviation,
                         float mass, Dice& dice) const {
  constexpr double grain_angstroms = 40;
  const Ctf ctf = Ctf::of(drawn.microscopy, box_.angstroms());
  std::vector<float> white(image.size());
  dice.add_noise(white, 1);
  Spectrum spectrum = Spectrum::of_map(host, white, box_.size);
  double power = 0;
  spectrum.for_each_frequency([&](int x, int y, int /*z*/, std::complex<float>& value) {
    const double coarseness = 1 + 1 / (1 + (x * x + y * y) * std::pow(grain_angstroms / box_.angstroms(), 2));
    value *= static_cast<float>(coarseness) * ctf.at(static_cast<float>(x), static_cast<float>(y));
    power += mirror_count(x) * std::norm(value);
  });
  const auto gain = static_cast<float>(deviation * static_cast<double>(box_.pixels()) / std::sqrt(power));
  const bool has_lumps = drawn.state == 0 && dice.between(0, 1) < 0.5;
  const Lumps lumps(dice);
  spectrum.for_each_frequency([&](int x, int y, int /*z*/, std::complex<float>& value) {
    value *= gain;
    if (has_lumps) value += mass * lumps.at(x, y) * ctf.at(static_cast<float>(x), static_cast<float>(y));
  });
  std::ranges::transform(image, spectrum.pixels(host), image.begin(), std::plus());
}

Experiment::Drawn Experiment::draw(int particle) const {
  Dice dice(seed_, particle * streams + pose_stream);
  const double defocus = dice.between(least_defocus_angstroms, most_defocus_angstroms);
  return {{dice.between(-180, 180), to_degrees(std::acos(dice.between(-1, 1))), dice.between(-180, 180)},
          dice.between(-max_shift_, max_shift_),
          dice.between(-max_shift_, max_shift_),
          {.defocus_u_angstroms = defocus + dice.between(0, most_astigmatism_angstroms),
           .defocus_v_angstroms = defocus,
           .defocus_degrees = dice.between(0, 180)},
          dice.between(0, 1) < junk_share_ ? 0 : 1 + static_cast<int>(dice.between(0, states_))};
}

std::vector<float> Experiment::project(Engine& engine, const Spectra& model,
                                       std::span<const int> particles) const {
  std::vector<Particle> chunk;
  for (const int particle : particles) {
    const auto [angles, x, y, microscopy, state] = draw(particle);
    chunk.push_back({.ctf = Ctf::of(microscopy, box_.angstroms()),
                     .pose = {Rotation::of(angles), static_cast<float>(x), static_cast<float>(y)}});
  }
  return project_images(engine, model, chunk);
}

}  // namespace traygrid::cryoem
