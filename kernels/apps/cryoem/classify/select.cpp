// One plan step, which reads no image.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/apps/cryoem/classify/regrouping.hpp"
#include "kernels/apps/cryoem/options.hpp"
#include "kernels/apps/cryoem/particles/cryosparc.hpp"
#include "kernels/apps/cryoem/particles/particle_table.hpp"
#include "kernels/apps/cryoem/shares.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::cryoem {
namespace {

struct Classes {
  std::vector<int> by_row;
  std::map<int, std::optional<double>> scores;  // Each class that has particles is here.
};

Classes read_classes(const Files& files, const std::string& name) {
  const auto unclassified = [&] {
    return bad_input(
        "{} has no rlnClassNumber: give the classified.star of class2d or class3d, or RELION's "
        "run_it025_data.star",
        name);
  };
  if (is_cryosparc_file(files, name) || is_bare_stack(files, name)) throw unclassified();
  const StarLayout layout = StarLayout::of(files, name);
  ParticleTable table(files, name, layout);
  const Field number = table.field("rlnClassNumber");
  const Field score = table.field("rlnClassScore");
  if (!number) throw unclassified();
  Classes classes;
  while (table.next_row()) {
    if (table.number(number) != std::floor(table.number(number)))
      throw table.error(number, "which is no class's number");
    std::optional<double>& own =
        classes.scores[classes.by_row.emplace_back(static_cast<int>(table.number(number)))];
    if (score) own = table.number(score);
  }
  return classes;
}

// Numbers and ranges, with commas, semicolons or spaces between them. A class may well be empty, so only a
// number beyond the last one is a mistake.
std::set<int> read_kept(const std::string& typed, const std::string& name, int last) {
  std::string words = replace_all(replace_all(typed, ",", " "), ";", " ");
  for (std::size_t size = 0; std::exchange(size, words.size()) != words.size();)
    words = replace_all(replace_all(words, " -", "-"), "- ", "-");
  std::set<int> kept;
  std::istringstream list(words);
  for (std::string word; list >> word;) {
    const std::size_t dash = word.find('-');
    const double first = star_number(word.substr(0, dash)).value_or(-1);
    const double end = dash == std::string::npos ? first : star_number(word.substr(dash + 1)).value_or(-1);
    if (first < 0 || end < first || first != std::floor(first) || end != std::floor(end))
      throw bad_input("--keep has '{}', but takes the numbers of classes, as in 1,4,7-9", excerpt(word));
    if (first > last)
      throw bad_input("--keep has {}, but the last class with particles in {} is {}", word, name, last);
    for (auto number = static_cast<int>(first); number <= std::min<double>(end, last); ++number)
      kept.insert(number);
  }
  return kept;
}

// Takes the particles of the other classes out, and returns those classes.
std::vector<int> select(const tg::Step& step, Dataset& dataset) {
  constexpr int most_classes = 100'000;
  const std::string name = step.option("particles");
  const Classes classes = read_classes(step.inputs(), name);
  std::set<int> kept;
  if (step.has_option("keep")) {
    kept = read_kept(step.option("keep"), name, std::min(classes.scores.rbegin()->first, most_classes));
  } else {
    for (const auto& [number, score] : classes.scores) {
      if (!score)
        throw bad_input("{} has no rlnClassScore to tell junk by: name the classes with --keep, as in 1,4,7",
                        name);
      if (*score >= least_class_score) kept.insert(number);
    }
  }
  std::erase_if(dataset.particles,
                [&](const Particle& each) { return !kept.contains(classes.by_row.at(each.row)); });
  if (dataset.particles.empty()) {
    throw step.has_option("keep")
        ? bad_input("{} has no particles in the classes of --keep", name)
        : bad_input("all classes of {} look like junk: name some with --keep", name);
  }
  std::vector<int> dropped;
  for (const auto& [number, score] : classes.scores) {
    if (!kept.contains(number)) dropped.push_back(number);
  }
  return dropped;
}

struct Select {
  static tg::Description describe() {
    return {.name = "select",
            .summary =
                "Keep the cryo-EM particles of some classes; by default, of all that do not look like junk",
            .example =
                "traygrid run select classes/classified.star --out selected\n"
                "traygrid run select job:12/classified.star --keep 1,4,7 --out selected",
            .options = {tg::file_argument("particles", "STAR", "particles with rlnClassNumber"),
                        {.name = "keep", .placeholder = "CLASSES", .help = "their numbers, as in 1,4,7-9"}}};
  }

  static std::vector<std::string> check(const tg::Step& step) {
    Dataset dataset = read_particles(step.params(), step.inputs()).dataset;
    select(step, dataset);
    return files_of(step.option("particles"), dataset);
  }

  static tg::Next begin(tg::Plan& plan) {
    Dataset dataset = read_particles(plan.params(), plan.inputs()).dataset;
    const std::size_t before = dataset.particles.size();
    const std::vector<int> dropped = select(plan, dataset);
    publish_particles(plan, "selected.star", dataset, {.pose = false});
    plan.report("particles", dataset.particles.size());
    plan.report("dropped", before - dataset.particles.size());
    if (!plan.has_option("keep") && !dropped.empty())
      plan.warn(fmt::format("these classes look like junk, and were dropped: {}; --keep names others",
                            fmt::join(dropped, ", ")));
    return plan.done();
  }
};

}  // namespace
}  // namespace traygrid::cryoem

TRAYGRID_PLUGIN(traygrid::cryoem::Select)
