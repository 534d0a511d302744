#include "kernels/apps/cryoem/particles/cryosparc.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>
#include <map>

#include "kernels/apps/cryoem/particles/dataset.hpp"
#include "kernels/apps/cryoem/particles/record_array.hpp"
#include "kernels/formats/star.hpp"

namespace traygrid::cryoem {
namespace {

constexpr std::string_view numpy_magic = "\x93NUMPY";
constexpr std::string_view compressed_magic = "\224CSDAT";

std::string magic_of(const Files& files, const std::string& name) {
  return read_bytes(*files.open(name), 0, numpy_magic.size());
}

class TextSource final : public Source {
 public:
  explicit TextSource(std::string_view text) : text_(text) {}
  std::uint64_t size() const override { return text_.size(); }
  void read(std::uint64_t offset, std::span<std::byte> bytes) const override {
    text_.copy(reinterpret_cast<char*>(bytes.data()), bytes.size(), offset);
  }

 private:
  std::string_view text_;
};

// The STAR file's columns, each with the function that makes its value from the present record.
class Translation {
 public:
  Translation(const Files& files, const std::string& name) : records_(files, name) {
    if (records_.size() > most_particles)
      throw bad_input("{}: a job takes at most {} particles: split them", name, most_particles);
    add_image(name);
    add_microscope();
    add_aberrations();
    add_pose();
    add_provenance();
  }

  void write(StarWriter& writer) {
    writer.begin_table(table_);
    std::vector<std::string> values(makers_.size());
    for (std::uint64_t index = 0; index < records_.size(); ++index) {
      records_.seek(index);
      std::ranges::transform(makers_, values.begin(), [](const auto& make) { return make(); });
      writer.write_row(std::vector<std::string_view>(values.begin(), values.end()));
    }
    writer.finish();
  }

 private:
  void add(const char* label, std::function<std::string()> make) {
    table_.labels.emplace_back(label);
    makers_.push_back(std::move(make));
  }

  void add_real(const char* label, std::function<double()> make) {
    add(label, [make = std::move(make)] { return fmt::format("{:.7g}", make()); });
  }

  void copy(const char* label, std::string_view own_label, double factor = 1) {
    if (const auto column = records_.number_column(own_label))
      add_real(label, [this, column = *column, factor] { return factor * records_.number(column); });
  }

  // An exported file marks its paths with '>'. RELION takes a .mrc file for a stack only if it is told so.
  void add_image(const std::string& name) {
    const auto path = records_.text_column("blob/path");
    const auto index = records_.number_column("blob/idx");
    if (!path || !index) {
      throw bad_input(
          "{} has no blob/path and blob/idx, so it lists no images: export the particles in cryoSPARC, which "
          "joins a job's .cs file with its passthrough file",
          name);
    }
    add("rlnImageName", [this, path = *path, index = *index] {
      std::string_view stack = records_.text(path);
      if (stack.starts_with('>')) stack.remove_prefix(1);
      return fmt::format("{:06.0f}@{}{}", records_.number(index) + 1, stack,
                         stack.ends_with(".mrcs") ? "" : ":mrcs");
    });
    copy("rlnImagePixelSize", "blob/psize_A");
  }

  void add_microscope() {
    copy("rlnVoltage", "ctf/accel_kv");
    copy("rlnSphericalAberration", "ctf/cs_mm");
    copy("rlnAmplitudeContrast", "ctf/amp_contrast");
    copy("rlnDefocusU", "ctf/df1_A");
    copy("rlnDefocusV", "ctf/df2_A");
    copy("rlnDefocusAngle", "ctf/df_angle_rad", to_degrees(1));
    copy("rlnPhaseShift", "ctf/phase_shift_rad", to_degrees(1));
    if (is_fitted("ctf/bfactor", 1)) copy("rlnCtfBfactor", "ctf/bfactor");
  }

  bool is_fitted(std::string_view label, std::size_t items) {
    const auto column = records_.number_column(label, items);
    for (std::uint64_t index = 0; column && index < records_.size(); ++index) {
      records_.seek(index);
      for (std::size_t item = 0; item < items; ++item) {
        if (records_.number(*column, item) != 0) return true;
      }
    }
    return false;
  }

  // The present record's values, which are zeros if there is no such column.
  template <std::size_t items>
  std::array<double, items> values(std::string_view label) const {
    std::array<double, items> numbers{};
    const auto column = records_.number_column(label, items);
    for (std::size_t item = 0; column && item < items; ++item) numbers[item] = records_.number(*column, item);
    return numbers;
  }

  double wavelength_angstroms() const {
    return Microscopy{values<1>("ctf/accel_kv")[0]}.wavelength_angstroms();
  }

  // The odd phase is -2π k · shift - 2π λ² |k|² k · tilt - 2π/3 λ² |k|³ (cos 3φ, sin 3φ) · trefoil. Zernike's
  // coma is 3ρ³ - 2ρ, so it takes some shift to make up ρ³.
  std::string odd_polynomials() const {
    const auto shift = values<2>("ctf/shift_A");
    const auto tilt = values<2>("ctf/tilt_A");
    const auto trefoil = values<2>("ctf/trefoil_A");
    const double cubic = -2 * std::numbers::pi / 3 * std::pow(wavelength_angstroms(), 2);
    const auto linear = [&](int axis) {
      return 2 * cubic * tilt.at(axis) - 2 * std::numbers::pi * shift.at(axis);
    };
    return fmt::format("[{:.9g},{:.9g},{:.9g},{:.9g},{:.9g},{:.9g}]", linear(1), linear(0),
                       cubic * trefoil[1], cubic * tilt[1], cubic * tilt[0], cubic * trefoil[0]);
  }

  // The even phase is π/2 λ³ |k|⁴ (4 cos 2φ, 4 sin 2φ, cos 4φ, sin 4φ) · tetra. Zernike's twofold term is
  // 4ρ⁴ - 3ρ², so it takes some astigmatism to make up ρ⁴.
  std::string even_polynomials() const {
    auto tetra = values<4>("ctf/tetra_A");
    for (double& term : tetra) term *= std::numbers::pi / 2 * std::pow(wavelength_angstroms(), 3);
    return fmt::format("[0,{:.9g},0,{:.9g},{:.9g},{:.9g},0,{:.9g},{:.9g}]", 3 * tetra[1], 3 * tetra[0],
                       tetra[3], tetra[1], tetra[0], tetra[2]);
  }

  // The magnification is stored less the identity.
  void add_aberrations() {
    if (is_fitted("ctf/shift_A", 2) || is_fitted("ctf/tilt_A", 2) || is_fitted("ctf/trefoil_A", 2))
      add("rlnOddZernike", [this] { return odd_polynomials(); });
    if (is_fitted("ctf/tetra_A", 4)) add("rlnEvenZernike", [this] { return even_polynomials(); });
    if (!is_fitted("ctf/anisomag", 4)) return;
    for (std::size_t item = 0;
         const char* label : {"rlnMagMat00", "rlnMagMat01", "rlnMagMat10", "rlnMagMat11"}) {
      add_real(label, [this, item] {
        return values<4>("ctf/anisomag").at(item) + Aberrations().magnification.at(item);
      });
      ++item;
    }
  }

  // A pose is an axis times an angle. A shift is in the pixels of the alignment, which may have binned the
  // images.
  void add_pose() {
    const std::string group =
        records_.number_column("alignments3D/pose", 3) ? "alignments3D" : "alignments_class_0";
    const auto pose = records_.number_column(group + "/pose", 3);
    // An ab-initio job of several classes has a pose for each, and none that is the particle's own.
    if (!pose || (group != "alignments3D" && records_.number_column("alignments_class_1/pose", 3))) return;
    for (const auto& [label, member] :
         {std::pair{"rlnAngleRot", &Angles::rot}, std::pair{"rlnAngleTilt", &Angles::tilt},
          std::pair{"rlnAnglePsi", &Angles::psi}}) {
      add_real(label, [this, pose = *pose, angle = member] {
        return Rotation::about({records_.number(pose, 0), records_.number(pose, 1), records_.number(pose, 2)})
                   .angles().*
               angle;
      });
    }
    const auto shift = records_.number_column(group + "/shift", 2);
    auto pixel = records_.number_column(group + "/psize_A");
    if (!pixel) pixel = records_.number_column("blob/psize_A");
    if (!shift || !pixel) return;
    for (const std::size_t axis : {0, 1}) {
      add_real(axis == 0 ? "rlnOriginXAngst" : "rlnOriginYAngst",
               [this, shift = *shift, pixel = *pixel, axis] {
                 return records_.number(shift, axis) * records_.number(pixel);
               });
    }
  }

  void add_provenance() {
    if (const auto path = records_.text_column("location/micrograph_path"))
      add("rlnMicrographName", [this, path = *path] { return std::string(records_.text(path)); });
    if (const auto tube = records_.number_column("filament/filament_uid")) {
      add("rlnHelicalTubeID", [this, tube = *tube] {
        return std::to_string(tubes_.try_emplace(records_.bits(tube), tubes_.size() + 1).first->second);
      });
    }
    // A job that refines no halves puts all particles in the first.
    const auto split = records_.number_column("alignments3D/split");
    for (std::uint64_t index = 0; split && index < records_.size(); ++index) {
      records_.seek(index);
      if (records_.number(*split) == 0) continue;
      add_real("rlnRandomSubset", [this, split = *split] { return records_.number(split) + 1; });
      break;
    }
  }

  RecordArray records_;
  StarTable table_{.block = "particles"};
  std::vector<std::function<std::string()>> makers_;
  std::map<std::uint64_t, std::size_t> tubes_;
};

}  // namespace

bool is_cryosparc_file(const Files& files, const std::string& name) {
  const std::string magic = magic_of(files, name);
  return magic == numpy_magic || magic == compressed_magic;
}

CryosparcAsStar::CryosparcAsStar(const Files& files, std::string name)
    : files_(files), name_(std::move(name)) {
  if (magic_of(files, name_) == compressed_magic)
    throw bad_input(
        "{} is in cryoSPARC's compressed format: save it in the NumPy format with cryosparc-tools", name_);
  StarWriter writer(*this, name_);
  Translation(files, name_).write(writer);
}

Error CryosparcAsStar::by_particle(const Error& error) const {
  const std::string lead = name_ + " line ";
  const std::string_view message = error.what();
  if (!message.starts_with(lead)) return error;
  std::uint64_t line = 0;
  const char* rest = std::from_chars(message.data() + lead.size(), message.data() + message.size(), line).ptr;
  StarReader reader(*this, name_);
  if (!reader.next_table() || !reader.next_row() || line < reader.line()) return {error.kind(), name_ + rest};
  return {error.kind(), fmt::format("{} particle {}{}", name_, line - reader.line() + 1, rest)};
}

std::unique_ptr<Source> CryosparcAsStar::open(const std::string& name) const {
  return name == name_ ? std::make_unique<TextSource>(star_) : files_.open(name);
}

void CryosparcAsStar::append(const std::string& /*name*/, std::span<const std::byte> bytes) {
  star_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

}  // namespace traygrid::cryoem
