#include "kernels/apps/cryoem/particles/particle_file.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "common/base/text.hpp"
#include "kernels/apps/cryoem/particles/cryosparc.hpp"
#include "kernels/apps/cryoem/particles/particle_table.hpp"
#include "kernels/apps/cryoem/particles/stack_list.hpp"

namespace traygrid::cryoem {
namespace {

constexpr double pixel_tolerance = 0.001;

bool is_pixel_size(double angstroms) { return angstroms >= 1e-3 && angstroms <= 1e5; }

std::string too_many() { return fmt::format("a job takes at most {} particles: split them", most_particles); }

Box box_by_header(const StackFacts& facts) {
  const double pixel = is_pixel_size(facts.pixel_angstroms) ? facts.pixel_angstroms : 1;
  return {facts.stack.box, pixel, pixel != 1};
}

ParticleFile read_bare_stack(const Files& files, const std::string& name) {
  const StackFacts facts = StackFacts::of(files, name);
  if (static_cast<std::size_t>(facts.images) > most_particles) throw bad_input("{}: {}", name, too_many());
  ParticleFile file{.provenance = std::vector<Provenance>(facts.images)};
  file.dataset.box = box_by_header(facts);
  file.dataset.stacks = {facts.stack};
  file.dataset.rows = facts.images;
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
    file_.has_origins = (x_angstroms_ || x_pixels_) && (y_angstroms_ || y_pixels_);
    file_.has_ctf = defocus_u_ || defocus_v_;
    if (file_.has_ctf) check_ctf_columns();
    if (tube_)
      file_.warnings.emplace_back(
          "helical segments are treated as single particles, without helical symmetry");
    if (table_.field("rlnTomoName") || table_.field("rlnTomoParticleName"))
      file_.warnings.emplace_back("images from tilt series are treated as independent particles");
    std::vector<Particle>& particles = file_.dataset.particles;
    while (table_.next_row()) {
      if (particles.size() == most_particles) throw table_.error(too_many());
      particles.push_back(read_particle(static_cast<int>(particles.size())));
    }
    file_.dataset.rows = particles.size();
    if (particles.empty()) throw table_.error("the table lists no particles");
    for (const StackFacts& facts : stacks_.stacks()) file_.dataset.stacks.push_back(facts.stack);
    fit_to_one_box();
    report_treatments();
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
    if (row == 0 || table_.group_number() < first_group_) {
      file_.dataset.box = box;
      first_group_ = table_.group_number();
    }
    pixels_.push_back(box.pixel_angstroms);
    file_.provenance.push_back(read_provenance(place.stack));
    Particle particle{place.stack, place.image, row, read_half(row), Ctf(), read_pose(box)};
    if (!file_.has_ctf) return particle;
    if (says(corrected_)) {
      ++corrected_rows_;
      return particle;
    }
    const Microscopy microscopy = read_microscopy();
    particle.ctf = Ctf::of(microscopy, box.angstroms());
    particle.aberrations = aberrations_.read_row(microscopy, file_.dataset.aberrations);
    if (says(flipped_)) particle.treatment = CtfTreatment::phase_flipped;
    if (says(premultiplied_)) particle.treatment = CtfTreatment::premultiplied;
    return particle;
  }

  bool says(const Field& flag) const {
    if (!flag) return false;
    const std::string word = lower_case(table_.text(flag));
    return word == "true" || word == "yes" || star_number(table_.text(flag)).value_or(0) != 0;
  }

  // As in RELION, all particles take the box and the pixel of the first optics group.
  void fit_to_one_box() {
    const Box& box = file_.dataset.box;
    std::size_t resampled = 0;
    for (Particle& particle : file_.dataset.particles) {
      const Box own{file_.dataset.stacks[particle.stack].box, pixels_[particle.row]};
      const double ratio = own.pixel_angstroms / box.pixel_angstroms;
      if (own.size == box.size && std::abs(ratio - 1) <= pixel_tolerance) continue;
      ++resampled;
      particle.pixel_ratio = static_cast<float>(ratio);
      particle.ctf = particle.ctf.for_wider_box(box.angstroms() / own.angstroms());
      particle.pose.origin_x *= particle.pixel_ratio;
      particle.pose.origin_y *= particle.pixel_ratio;
    }
    if (resampled == 0) return;
    file_.warnings.push_back(
        fmt::format("{} images have another pixel size or box, and were resampled to the first optics "
                    "group's {} pixels of {:g} Å",
                    resampled, box.size, box.pixel_angstroms));
  }

  void report_treatments() {
    const auto report = [&](std::ptrdiff_t count, std::string_view state, const Field& flag) {
      if (count == 0) return;
      file_.warnings.push_back(fmt::format(
          "{} images are {}, which was allowed for; if they are not, set {} to 0", count, state, flag.label));
    };
    const auto count = [&](CtfTreatment treatment) {
      return std::ranges::count(file_.dataset.particles, treatment, &Particle::treatment);
    };
    report(count(CtfTreatment::phase_flipped), "phase-flipped", flipped_);
    report(count(CtfTreatment::premultiplied), "premultiplied by their CTF", premultiplied_);
    report(corrected_rows_, "corrected for their CTF", corrected_);
  }

  // A tube's number holds only within its micrograph, for which the stack stands in if none is named.
  Provenance read_provenance(int stack) const {
    const std::hash<std::string_view> hash;
    const auto coordinate = [&](const Field& field) {
      return field ? static_cast<float>(star_number(table_.text(field)).value_or(NAN)) : NAN;
    };
    Provenance provenance{.micrograph = micrograph_ ? hash(table_.text(micrograph_)) : 0,
                          .x = coordinate(x_picked_),
                          .y = coordinate(y_picked_),
                          .has_half = table_.number_or(subset_, 0) != 0};
    if (tube_) {
      provenance.object =
          hash(fmt::format("{} {}", micrograph_ ? provenance.micrograph : stack, table_.text(tube_)));
    } else if (const auto name = std::ranges::find_if(
                   object_names_, [](const Field& each) { return static_cast<bool>(each); });
               name != object_names_.end()) {
      provenance.object = hash(table_.text(*name));
    }
    return provenance;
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

  Box read_box(const StackFacts& facts) const {
    const int size = facts.stack.box;
    if (table_.number_or(size_, size) != size) {
      throw table_.error(
          size_,
          fmt::format("but {} has a box of {} pixels: if it was rescaled, correct the box and the pixel size",
                      facts.stack.name, size));
    }
    const double pixel = stated_pixel().value_or(layout_.model_pixel.value_or(0));
    if (is_pixel_size(pixel)) return {size, pixel};
    if (file_.has_ctf && !is_pixel_size(facts.pixel_angstroms))
      throw table_.error(
          "the CTF needs a pixel size, and the stack's header has none: add rlnImagePixelSize");
    return box_by_header(facts);
  }

  // RELION writes 0 for a particle that has no half yet.
  int read_half(int row) const {
    const double subset = table_.number_or(subset_, 0);
    if (subset != 0 && subset != 1 && subset != 2) throw table_.error(subset_, "but the halves are 1 and 2");
    return subset == 0 ? row % 2 : static_cast<int>(subset) - 1;
  }

  Microscopy read_microscopy() const {
    constexpr double most_kilovolts = 5000;
    constexpr double most_aberration_mm = 50;
    constexpr double most_microns = 15;  // Without a phase plate, so few Å of defocus would give no contrast.
    const double defocus = table_.number(defocus_u_);
    const Microscopy microscopy{
        .kilovolts = table_.number(voltage_),
        .spherical_aberration_mm = table_.number(aberration_),
        .amplitude_contrast = table_.number_or(contrast_, Microscopy().amplitude_contrast),
        .defocus_u_angstroms = defocus,
        .defocus_v_angstroms = table_.number_or(defocus_v_, defocus),
        .defocus_degrees = table_.number_or(defocus_angle_, 0),
        .phase_shift_degrees = table_.number_or(phase_shift_, 0),
        .scale = table_.number_or(scale_, 1),
        .b_factor = table_.number_or(b_factor_, 0)};
    if (microscopy.kilovolts < 1 || microscopy.kilovolts > most_kilovolts)
      throw table_.error(voltage_, "but must be in kV, such as 300");
    if (microscopy.amplitude_contrast < 0 || microscopy.amplitude_contrast > 1)
      throw table_.error(contrast_, "but must be a fraction, such as 0.1");
    if (std::abs(microscopy.spherical_aberration_mm) > most_aberration_mm)
      throw table_.error(aberration_, "but must be in mm, such as 2.7");
    constexpr double most_scale = 100;
    constexpr double least_b_factor = -200;
    if (microscopy.scale < 0 || microscopy.scale > most_scale)
      throw table_.error(scale_, "but must be a factor, such as 1");
    if (microscopy.b_factor < least_b_factor)
      throw table_.error(b_factor_, "but must be the damping in Å², such as 50");
    const double larger = std::max(std::abs(defocus), std::abs(microscopy.defocus_v_angstroms));
    if (larger > 0 && larger < most_microns && microscopy.phase_shift_degrees == 0) {
      throw table_.error(
          defocus_u_,
          "which looks like microns (µm), but must be in Ångström (Å): multiply the defocus by 10000");
    }
    return microscopy;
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
  AberrationReader aberrations_{table_};
  ParticleFile file_;
  std::vector<double> pixels_;  // In Å, by row.
  int first_group_ = 0;
  std::ptrdiff_t corrected_rows_ = 0;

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
  Field scale_ = table_.field("rlnCtfScalefactor");
  Field b_factor_ = table_.field("rlnCtfBfactor");
  Field rot_ = table_.field("rlnAngleRot");
  Field tilt_ = table_.field("rlnAngleTilt");
  Field psi_ = table_.field("rlnAnglePsi");
  Field x_angstroms_ = table_.field("rlnOriginXAngst");
  Field y_angstroms_ = table_.field("rlnOriginYAngst");
  Field x_pixels_ = table_.field("rlnOriginX");
  Field y_pixels_ = table_.field("rlnOriginY");
  Field flipped_ = table_.field("rlnCtfDataArePhaseFlipped");
  Field premultiplied_ = table_.field("rlnCtfDataAreCtfPremultiplied");
  Field corrected_ = table_.field("rlnCtfDataAreCtfCorrected");
  Field micrograph_ = table_.field("rlnMicrographName");
  Field x_picked_ = table_.field("rlnCoordinateX");
  Field y_picked_ = table_.field("rlnCoordinateY");
  Field tube_ = table_.field("rlnHelicalTubeID");
  std::array<Field, 3> object_names_{table_.field("rlnTomoParticleName"),
                                     table_.field("rlnOriginalParticleName"),
                                     table_.field("rlnImageOriginalName")};
};

}  // namespace

ParticleFile read_particle_file(const Files& files, const std::string& name) {
  if (!is_cryosparc_file(files, name))
    return is_bare_stack(files, name) ? read_bare_stack(files, name) : StarParticles(files, name).read();
  const CryosparcAsStar star(files, name);
  try {
    return StarParticles(star, name).read();
  } catch (const Error& error) {
    throw star.by_particle(error);
  }
}

}  // namespace traygrid::cryoem
