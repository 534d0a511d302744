#include "kernels/cryoem/particles/particle_file.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "kernels/cryoem/particles/caveats.hpp"
#include "kernels/cryoem/particles/particle_table.hpp"
#include "kernels/cryoem/particles/stack_list.hpp"

namespace traygrid::cryoem {
namespace {

constexpr double pixel_tolerance = 0.001;

bool is_pixel_size(double angstroms) { return angstroms >= 1e-3 && angstroms <= 1e5; }

std::string too_many() { return fmt::format("a job takes at most {} particles: split them", most_particles); }

ParticleFile read_bare_stack(const Files& files, const std::string& name) {
  const StackFacts facts = StackFacts::of(files, name);
  if (static_cast<std::size_t>(facts.images) > most_particles) throw bad_input("{}: {}", name, too_many());
  ParticleFile file{.has_pixel_size = is_pixel_size(facts.pixel_angstroms)};
  file.dataset.box = {facts.box, file.has_pixel_size ? facts.pixel_angstroms : 1};
  file.dataset.stacks = {facts.stack};
  for (int i = 0; i < facts.images; ++i)
    file.dataset.particles.push_back({.image = i, .row = i, .half = i % 2});
  return file;
}

class StarParticles {
 public:
  StarParticles(const Files& files, const std::string& name)
      : layout_(StarLayout::of(files, name)), table_(files, name, layout_), stacks_(files, name) {}

  ParticleFile read() && {
    file_.has_angles = rot_ && tilt_ && psi_;
    file_.has_ctf = defocus_u_ || defocus_v_;
    if (file_.has_ctf) check_ctf_columns();
    Caveats caveats(table_, file_.has_ctf);
    std::vector<Particle>& particles = file_.dataset.particles;
    while (table_.next_row()) {
      if (particles.size() == most_particles) throw table_.error(too_many());
      caveats.check_row(file_.warnings);
      particles.push_back(read_particle(static_cast<int>(particles.size())));
    }
    if (particles.empty()) throw table_.error("the table lists no particles");
    for (const StackFacts& facts : stacks_.stacks()) file_.dataset.stacks.push_back(facts.stack);
    std::ranges::sort(particles, {},
                      [](const Particle& one) { return std::tie(one.stack, one.image, one.row); });
    return std::move(file_);
  }

 private:
  void check_ctf_columns() {
    for (const Field& field : {defocus_u_, voltage_, aberration_}) {
      if (field) continue;
      throw table_.error(fmt::format(
          "the particles have a defocus, but the CTF also needs {}: add that column", field.label));
    }
    if (!contrast_) {
      file_.warnings.push_back(
          fmt::format("there is no rlnAmplitudeContrast: {} is assumed", Microscopy().amplitude_contrast));
    }
  }

  Particle read_particle(int row) {
    const StackList::Place place = locate();
    const Box box = read_box(stacks_.stacks()[place.stack]);
    if (row == 0) file_.dataset.box = box;
    const double first = file_.dataset.box.pixel_angstroms;
    if (std::abs(box.pixel_angstroms - first) > pixel_tolerance * first) {
      throw table_.error(
          fmt::format("the pixel is {:g} Å, and the first particle's {:g} Å: rescale them to one "
                      "size, or run each set by itself",
                      box.pixel_angstroms, first));
    }
    return {place.stack,   place.image, row, read_half(row), file_.has_ctf ? read_ctf(box) : Ctf(),
            read_pose(box)};
  }

  StackList::Place locate() {
    try {
      return stacks_.locate(table_.text(image_));
    } catch (const Error& error) {
      if (error.retry_can_help()) throw;
      throw table_.error(error.what());
    }
  }

  std::optional<double> stated_pixel() const {
    constexpr double angstroms_per_micron = 1e4;
    if (pixel_) {
      if (!is_pixel_size(table_.number(pixel_))) throw table_.error(pixel_, "which is no pixel size in Å");
      return table_.number(pixel_);
    }
    if (!detector_pixel_ || !magnification_) return std::nullopt;
    const double magnification = table_.number(magnification_);
    const double detector_angstroms = table_.number(detector_pixel_) * angstroms_per_micron;
    if (magnification <= 0 || !is_pixel_size(detector_angstroms / magnification))
      throw table_.error(magnification_, "which with rlnDetectorPixelSize, in µm, gives no pixel size");
    return detector_angstroms / magnification;
  }

  Box read_box(const StackFacts& facts) {
    if (table_.number_or(size_, facts.box) != facts.box) {
      throw table_.error(size_,
                         fmt::format("but {} has a box of {} pixels: if it was rescaled, correct the box "
                                     "and the pixel size",
                                     facts.stack.name, facts.box));
    }
    const double pixel = stated_pixel().value_or(layout_.model_pixel.value_or(facts.pixel_angstroms));
    if (is_pixel_size(pixel)) {
      file_.has_pixel_size = true;
      return {facts.box, pixel};
    }
    if (file_.has_ctf)
      throw table_.error(
          "the CTF needs a pixel size, and the stack's header has none: add rlnImagePixelSize");
    return {.size = facts.box};
  }

  // RELION writes 0 for a particle that has no half yet.
  int read_half(int row) const {
    const double subset = table_.number_or(subset_, 0);
    if (subset != 0 && subset != 1 && subset != 2) throw table_.error(subset_, "but the halves are 1 and 2");
    return subset == 0 ? row % 2 : static_cast<int>(subset) - 1;
  }

  Ctf read_ctf(const Box& box) const {
    constexpr double most_kilovolts = 5000;
    const double defocus = table_.number(defocus_u_);
    const Microscopy microscopy{
        .kilovolts = table_.number(voltage_),
        .spherical_aberration_mm = table_.number(aberration_),
        .amplitude_contrast = table_.number_or(contrast_, Microscopy().amplitude_contrast),
        .defocus_u_angstroms = defocus,
        .defocus_v_angstroms = table_.number_or(defocus_v_, defocus),
        .defocus_degrees = table_.number_or(defocus_angle_, 0),
        .phase_shift_degrees = table_.number_or(phase_shift_, 0)};
    if (microscopy.kilovolts < 1 || microscopy.kilovolts > most_kilovolts)
      throw table_.error(voltage_, "but must be in kV, such as 300");
    if (microscopy.amplitude_contrast < 0 || microscopy.amplitude_contrast > 1)
      throw table_.error(contrast_, "but must be a fraction, such as 0.1");
    return Ctf::of(microscopy, box.angstroms());
  }

  Pose read_pose(const Box& box) const {
    const auto origin = [&](const Field& angstroms, const Field& pixels) {
      return static_cast<float>(angstroms ? table_.number(angstroms) / box.pixel_angstroms
                                          : table_.number_or(pixels, 0));
    };
    return {Rotation::of({table_.number_or(rot_, 0), table_.number_or(tilt_, 0), table_.number_or(psi_, 0)}),
            origin(x_angstroms_, x_pixels_), origin(y_angstroms_, y_pixels_)};
  }

  StarLayout layout_;
  ParticleTable table_;
  StackList stacks_;
  ParticleFile file_;

  Field image_ = table_.image_field();
  Field size_ = table_.field("rlnImageSize");
  Field pixel_ = table_.field("rlnImagePixelSize");
  Field detector_pixel_ = table_.field("rlnDetectorPixelSize");
  Field magnification_ = table_.field("rlnMagnification");
  Field subset_ = table_.field("rlnRandomSubset");
  Field voltage_ = table_.field("rlnVoltage");
  Field aberration_ = table_.field("rlnSphericalAberration");
  Field contrast_ = table_.field("rlnAmplitudeContrast");
  Field defocus_u_ = table_.field("rlnDefocusU");
  Field defocus_v_ = table_.field("rlnDefocusV");
  Field defocus_angle_ = table_.field("rlnDefocusAngle");
  Field phase_shift_ = table_.field("rlnPhaseShift");
  Field rot_ = table_.field("rlnAngleRot");
  Field tilt_ = table_.field("rlnAngleTilt");
  Field psi_ = table_.field("rlnAnglePsi");
  Field x_angstroms_ = table_.field("rlnOriginXAngst");
  Field y_angstroms_ = table_.field("rlnOriginYAngst");
  Field x_pixels_ = table_.field("rlnOriginX");
  Field y_pixels_ = table_.field("rlnOriginY");
};

}  // namespace

ParticleFile read_particle_file(const Files& files, const std::string& name) {
  return is_bare_stack(files, name) ? read_bare_stack(files, name) : StarParticles(files, name).read();
}

}  // namespace traygrid::cryoem
