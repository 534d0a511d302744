// The writing half of particle_file.hpp.
#include <map>
#include <stdexcept>

#include "common/base/text.hpp"
#include "kernels/apps/cryoem/particles/cryosparc.hpp"
#include "kernels/apps/cryoem/particles/optics_table.hpp"
#include "kernels/apps/cryoem/particles/particle_file.hpp"
#include "kernels/apps/cryoem/particles/row_draft.hpp"
#include "kernels/apps/cryoem/particles/stack_finder.hpp"

namespace traygrid::cryoem {
namespace {

// The table of particles, written in the order of the user's rows.
class PosedRows {
 public:
  PosedRows(StarWriter& writer, const std::vector<std::string>& labels, const Dataset& posed,
            PoseColumns columns)
      : writer_(writer),
        pixel_angstroms_(posed.box.pixel_angstroms),
        by_row_(posed.particles.size()),
        draft_("particles", labels) {
    for (const Particle& particle : posed.particles) by_row_.at(particle.row) = &particle;
    if (columns.reference) reference_ = draft_.column("rlnClassNumber");
    if (columns.half) half_ = draft_.column("rlnRandomSubset");
    writer.begin_table(draft_.table());
  }

  bool is_complete() const { return written_ == by_row_.size(); }

  void write(std::span<const std::string_view> values, std::string image_name, int group) {
    const Particle* particle = by_row_.at(written_++);
    if (particle == nullptr) throw std::logic_error("a row has no posed particle");
    const Pose& pose = particle->pose;
    const Angles angles = pose.rotation.angles();
    draft_.start(values);
    draft_.set(image_, std::move(image_name));
    draft_.set(group_, std::to_string(group));
    set_real(rot_, angles.rot);
    set_real(tilt_, angles.tilt);
    set_real(psi_, angles.psi);
    set_real(x_angstroms_, pose.origin_x * pixel_angstroms_);
    set_real(y_angstroms_, pose.origin_y * pixel_angstroms_);
    set_real(x_pixels_, pose.origin_x / particle->pixel_ratio);
    set_real(y_pixels_, pose.origin_y / particle->pixel_ratio);
    set_real(score_, pose.score);
    if (reference_) draft_.set(*reference_, std::to_string(pose.reference + 1));
    if (half_) draft_.set(*half_, std::to_string(particle->half + 1));
    writer_.write_row(draft_.row());
  }

 private:
  void set_real(std::optional<std::size_t> column, double value) {
    if (column) draft_.set(*column, fmt::format("{:.6f}", value));
  }

  StarWriter& writer_;
  double pixel_angstroms_;
  std::vector<const Particle*> by_row_;
  std::size_t written_ = 0;
  RowDraft draft_;

  std::size_t image_ = draft_.column("rlnImageName");
  std::size_t group_ = draft_.column("rlnOpticsGroup");
  std::size_t rot_ = draft_.column("rlnAngleRot");
  std::size_t tilt_ = draft_.column("rlnAngleTilt");
  std::size_t psi_ = draft_.column("rlnAnglePsi");
  std::size_t x_angstroms_ = draft_.column("rlnOriginXAngst");
  std::size_t y_angstroms_ = draft_.column("rlnOriginYAngst");
  std::size_t score_ = draft_.column("rlnParticleFigureOfMerit");
  std::optional<std::size_t> x_pixels_ = draft_.table().column("rlnOriginX");
  std::optional<std::size_t> y_pixels_ = draft_.table().column("rlnOriginY");
  std::optional<std::size_t> reference_;
  std::optional<std::size_t> half_;
};

// Gives image names that hold from the submitter's working folder.
class Renamer {
 public:
  Renamer(const Files& files, const std::string& star_name) : finder_(files, star_name) {}

  std::string rename(std::string_view text) {
    const ImageName name = ImageName::of(text);
    auto known = paths_.find(name.path);
    if (known == paths_.end()) {
      const std::optional<FoundStack> found = finder_.find(std::string(name.path));
      if (!found) throw bad_input("the stack {} has gone since the particles were read", name.path);
      known = paths_.emplace(name.path, found->path).first;
    }
    return fmt::format("{}{}{}{}", name.number, name.number.empty() ? "" : "@", known->second, name.format);
  }

 private:
  StackFinder finder_;
  std::map<std::string, std::string, std::less<>> paths_;
};

void write_bare_stack(const std::string& path, const Dataset& posed, PoseColumns columns,
                      StarWriter& writer) {
  OpticsTable().write(writer, {}, posed.box);
  // RELION takes a file of any other name for a single image or map, unless it is told the format.
  const std::string_view format = path.ends_with(".mrcs") ? "" : ":mrcs";
  PosedRows rows(writer, {}, posed, columns);
  for (int number = 1; !rows.is_complete(); ++number)
    rows.write({}, fmt::format("{:06}@{}{}", number, path, format), 1);
}

void write_particles(const Files& files, const std::string& name, const StarLayout& layout,
                     const Dataset& posed, PoseColumns columns, StarWriter& writer) {
  const OpticsTable optics(files, name, layout, posed);
  optics.write(writer, layout, posed.box);
  ParticleTable table(files, name, layout);
  const Field image = table.image_field();
  Renamer renamer(files, name);
  PosedRows rows(writer, table.table().labels, posed, columns);
  for (std::size_t row = 0; !rows.is_complete() && table.next_row(); ++row)
    rows.write(table.row(), renamer.rename(table.text(image)), optics.number_of(table, row));
  if (!rows.is_complete() || table.next_row())
    throw bad_input("{} has changed since its particles were read: submit the job again", name);
}

void copy_other_tables(const Files& files, const std::string& name, const StarLayout& layout,
                       StarWriter& writer) {
  for (StarReader reader(files, name); reader.next_table();) {
    if (reader.line() == layout.particles_line || reader.line() == layout.optics_line) continue;
    StarTable table = reader.table();
    if (const std::string block = lower_case(table.block); block == "particles" || block == "optics")
      table.block += "_other";
    writer.begin_table(table);
    while (reader.next_row()) writer.write_row(reader.row());
  }
}

}  // namespace

void write_posed_star(const Files& files, const std::string& name, const Dataset& posed, PoseColumns columns,
                      Outputs& outputs, const std::string& output_name) {
  StarWriter writer(outputs, output_name);
  if (is_cryosparc_file(files, name)) {
    const CryosparcAsStar star(files, name);
    write_particles(star, name, StarLayout::of(star, name), posed, columns, writer);
  } else if (is_bare_stack(files, name)) {
    write_bare_stack(files.full_name(name), posed, columns, writer);
  } else {
    const StarLayout layout = StarLayout::of(files, name);
    write_particles(files, name, layout, posed, columns, writer);
    copy_other_tables(files, name, layout, writer);
  }
  writer.finish();
}

}  // namespace traygrid::cryoem
