// The writing half of particle_file.hpp.
#include <map>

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
            const PoseColumns& columns)
      : writer_(writer),
        pixel_angstroms_(posed.box.pixel_angstroms),
        class_scores_(columns.class_scores),
        by_row_(by_row(posed.particles)),
        draft_("particles", labels) {
    by_row_.resize(posed.rows);
    if (columns.pose) {
      for (const char* label : {"rlnAngleRot", "rlnAngleTilt", "rlnAnglePsi", "rlnOriginXAngst",
                                "rlnOriginYAngst", "rlnParticleFigureOfMerit"})
        pose_.push_back(draft_.column(label));
    }
    if (columns.reference) reference_ = draft_.column("rlnClassNumber");
    if (columns.half) half_ = draft_.column("rlnRandomSubset");
    if (columns.probability) probability_ = draft_.column("rlnMaxValueProbDistribution");
    if (!class_scores_.empty()) class_score_ = draft_.column("rlnClassScore");
    writer.begin_table(draft_.table());
  }

  bool is_complete() const { return passed_ == by_row_.size(); }

  // Passes over the next row unless it is wanted, and says whether it has.
  bool skip() {
    if (by_row_.at(passed_) != nullptr) return false;
    ++passed_;
    return true;
  }

  void write(std::span<const std::string_view> values, std::string image_name, int group) {
    const Particle& particle = *by_row_.at(passed_++);
    draft_.start(values);
    draft_.set(image_, std::move(image_name));
    draft_.set(group_, std::to_string(group));
    if (!pose_.empty()) set_pose(particle);
    if (reference_) draft_.set(*reference_, std::to_string(particle.pose.reference + 1));
    if (half_) draft_.set(*half_, std::to_string(particle.half + 1));
    if (class_score_) set_real(class_score_, class_scores_.at(particle.pose.reference));
    set_real(probability_, particle.pose.probability);
    writer_.write_row(draft_.row());
  }

 private:
  void set_real(std::optional<std::size_t> column, double value) {
    if (column) draft_.set(*column, fmt::format("{:.6f}", value));
  }

  void set_pose(const Particle& particle) {
    const Pose& pose = particle.pose;
    const auto [rot, tilt, psi] = pose.rotation.angles();
    for (std::size_t i = 0; const double value : {rot, tilt, psi, pose.origin_x * pixel_angstroms_,
                                                  pose.origin_y * pixel_angstroms_, double{pose.score}})
      set_real(pose_[i++], value);
    set_real(x_pixels_, pose.origin_x / particle.pixel_ratio);
    set_real(y_pixels_, pose.origin_y / particle.pixel_ratio);
  }

  StarWriter& writer_;
  double pixel_angstroms_;
  std::vector<float> class_scores_;
  std::vector<const Particle*> by_row_;
  std::size_t passed_ = 0;
  RowDraft draft_;

  std::size_t image_ = draft_.column("rlnImageName");
  std::size_t group_ = draft_.column("rlnOpticsGroup");
  std::vector<std::size_t> pose_;
  std::optional<std::size_t> x_pixels_ = draft_.table().column("rlnOriginX");
  std::optional<std::size_t> y_pixels_ = draft_.table().column("rlnOriginY");
  std::optional<std::size_t> reference_;
  std::optional<std::size_t> half_;
  std::optional<std::size_t> probability_;
  std::optional<std::size_t> class_score_;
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

void write_bare_stack(const std::string& path, const Dataset& posed, const PoseColumns& columns,
                      StarWriter& writer) {
  OpticsTable().write(writer, {}, posed.box);
  // RELION takes a file of any other name for a single image or map, unless it is told the format.
  const std::string_view format = path.ends_with(".mrcs") ? "" : ":mrcs";
  PosedRows rows(writer, {}, posed, columns);
  for (int number = 1; !rows.is_complete(); ++number) {
    if (!rows.skip()) rows.write({}, fmt::format("{:06}@{}{}", number, path, format), 1);
  }
}

void write_particles(const Files& files, const std::string& name, const StarLayout& layout,
                     const Dataset& posed, const PoseColumns& columns, StarWriter& writer) {
  const OpticsTable optics(files, name, layout, posed);
  optics.write(writer, layout, posed.box);
  ParticleTable table(files, name, layout);
  const Field image = table.image_field();
  Renamer renamer(files, name);
  PosedRows rows(writer, table.table().labels, posed, columns);
  for (std::size_t row = 0; !rows.is_complete() && table.next_row(); ++row) {
    if (!rows.skip())
      rows.write(table.row(), renamer.rename(table.text(image)), optics.number_of(table, row));
  }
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

void write_posed_star(const Files& files, const std::string& name, const Dataset& posed,
                      const PoseColumns& columns, Outputs& outputs, const std::string& output_name) {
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
