#include "kernels/apps/cryoem/solve/report.hpp"

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

#include "common/base/table.hpp"
#include "kernels/apps/cryoem/abinitio/seeds.hpp"
#include "kernels/apps/cryoem/classify/regrouping.hpp"
#include "kernels/apps/cryoem/maps/map_file.hpp"

namespace traygrid::cryoem::report {
namespace {

constexpr int map_pixels = 900;

constexpr std::string_view opening = R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>From particles to a map</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2430; background: white; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #d5dbe3 }
img, svg { max-width: 100%; vertical-align: top }
figure { margin: 0 0 .75rem }
figcaption { font-size: 13px; color: #556070 }
.classes { display: flex; flex-wrap: wrap; gap: .25rem .5rem }
.junk img { outline: 3px solid #c44; outline-offset: -3px }
td, th { padding: .15rem 1.5rem .15rem 0; text-align: left }
</style>
)";

std::string figure(std::span<const std::byte> png, const std::string& caption, std::string_view look = "") {
  using boost::archive::iterators::base64_from_binary;
  using boost::archive::iterators::transform_width;
  using Encoder = base64_from_binary<transform_width<const char*, 6, 8>>;
  const auto* first = reinterpret_cast<const char*>(png.data());
  return fmt::format(
      "<figure class='{}'><img alt='' src='data:image/png;base64,{}'><figcaption>{}</figcaption></figure>\n",
      look, std::string(Encoder(first), Encoder(first + png.size())), caption);
}

// A step's table, whose cells are numbers or words of our own.
std::vector<std::vector<std::string>> rows_of(const tg::Step& step, const std::string& file) {
  const Table table = parse_table(step.made(file).text(), file);
  std::vector<std::vector<std::string>> rows;
  rows.reserve(table.rows.size());
  for (std::size_t row = 0; row < table.rows.size(); ++row) rows.push_back(table.rows[row]);
  return rows;
}

struct ClassRow {
  int number = 0;
  std::size_t particles = 0;
  double score = 0;
  bool is_junk = false;
};

std::vector<ClassRow> classes_of(const tg::Step& step, const ChildResults& classes) {
  std::vector<ClassRow> all;
  for (const auto& row : rows_of(step, classes.file("classes.csv")))
    all.push_back({std::stoi(row.at(0)), std::stoul(row.at(1)), std::stod(row.at(2)), row.at(3) == "yes"});
  return all;
}

std::string gallery(const tg::Step& step, const ChildResults& classes) {
  std::string html = "<div class='classes'>\n";
  for (const auto& [number, particles, score, is_junk] : classes_of(step, classes)) {
    if (particles == 0) continue;
    html += figure(
        step.made(classes.file(fmt::format("classes/{:03}.png", number))).values<std::byte>(),
        fmt::format("{}: {} images<br>detail {:.2f}{}", number, particles, score, is_junk ? ", junk" : ""),
        is_junk ? "junk" : "");
  }
  return html + "</div>\n";
}

std::pair<Map, int> map_and_box(const tg::Step& step, const std::string& file) {
  const Box box = box_of_map(step.made(), file);
  return {read_map(step.made(), file, box, std::nullopt), box.size};
}

}  // namespace

std::size_t junk_in(const tg::Step& step, const ChildResults& classes) {
  std::size_t count = 0;
  for (const ClassRow& each : classes_of(step, classes)) count += each.is_junk ? each.particles : 0;
  return count;
}

std::string image_classes(const tg::Step& step, const ChildResults& classes, bool were_all_used) {
  const std::size_t junk = junk_in(step, classes);
  const std::string fate =
      were_all_used
          ? "That is so many that the sorting was not trusted, and all images were used for the first map."
          : "They were left out of the first map, and then had a second chance against it.";
  return fmt::format(
      "<h2>2D classes</h2>\n<p>A class's detail is 1 if it has as much as the usual class. {} images lie in "
      "classes of less than {}, which are framed in red: they show empty ice, or lumps that do not share a "
      "shape. {}</p>\n{}",
      junk, least_class_score, junk > 0 ? fate : "", gallery(step, classes));
}

std::string first_map(const tg::Step& step, const ChildResults& first) {
  const auto seeds = rows_of(step, first.file("seeds.csv"));
  std::string rows;
  for (const auto& seed : seeds) {
    const double likeness = std::stod(seed.at(2));
    rows += fmt::format("<tr><td>{}<td>{:.2f}<td>{:.2f}<td>{}\n", seed.at(0), std::stod(seed.at(1)), likeness,
                        likeness >= least_likeness_of_seeds ? "yes" : "no");
  }
  const auto [map, box] = map_and_box(step, first.file("map.mrc"));
  return fmt::format(
      "<h2>The first map</h2>\n<p>It was sought from {} random starts, of which {} found the map that "
      "explains the images best.</p>\n{}<table><tr><th>Seed<th>Log-likelihood of an image<th>Likeness to the "
      "best<th>The same map\n{}</table>\n",
      seeds.size(), first.figures.at("seeds_agreeing"),
      figure(tiles_png(projections(map, box), box, 3, map_pixels / 2), "Seen along z, y and x"), rows);
}

std::string map_classes(const tg::Step& step, const ChildResults& classes) {
  return fmt::format(
      "<h2>3D classes, and what was thrown away</h2>\n<p>All images were sorted against the first map. {} "
      "were thrown away, since noise or a lump without detail explains them better than any view of the "
      "molecule does. The other classes were refined together. If they differ, the molecule has several "
      "states: <code>select</code> takes one from <code>class3d/classified.star</code>, to refine by "
      "itself.</p>\n{}",
      junk_in(step, classes), gallery(step, classes));
}

std::string refinement(const tg::Step& step, const ChildResults& refined) {
  return "<h2>Refinement</h2>\n<p>Each iteration has a curve here. They are of the two halves without a "
         "mask.</p>\n" +
         step.made(refined.file("fsc.svg")).text();
}

std::string result(const tg::Step& step, const ChildResults& sharpened, std::size_t used, std::size_t given) {
  const auto& figures = sharpened.figures;
  const auto plot = [&](const std::string& name) { return step.made(sharpened.file(name)).text(); };
  const auto [map, box] = map_and_box(step, sharpened.file("sharpened.mrc"));
  const double b_factor = figures.at("b_factor");
  const std::string treatment =
      b_factor == 0 ? "is filtered to that resolution" : fmt::format("has a B factor of {:.0f} Å²", b_factor);
  return fmt::format(
      "{}<h1>A map at {:.2f} Å</h1>\n<p>It is made from {} of the {} images. Without a mask its resolution "
      "is {:.2f} Å, and by direction it runs from {:.1f} to {:.1f} Å. <code>sharpened.mrc</code> {}. Images "
      "cannot tell a molecule from its mirror image, so the map may have the other hand.</p>\n"
      "{}{}<h2>Resolution and views</h2>\n{}{}{}",
      opening, figures.at("resolution_angstroms"), used, given, figures.at("unmasked_resolution_angstroms"),
      figures.at("best_direction_angstroms"), figures.at("worst_direction_angstroms"), treatment,
      figure(tiles_png(projections(map, box), box, 3, map_pixels), "Seen along z, y and x"),
      figure(tiles_png(middle_sections(map, box), box, 3, map_pixels), "Its middle sections"),
      plot("fsc.svg"), plot("views.svg"), plot("directions.svg"));
}

}  // namespace traygrid::cryoem::report
