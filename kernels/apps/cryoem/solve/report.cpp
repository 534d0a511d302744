#include "kernels/apps/cryoem/solve/report.hpp"

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

#include <algorithm>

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

std::string gallery(std::span<const PublishedClass> classes) {
  std::string html = "<div class='classes'>\n";
  for (int number = 0; const PublishedClass& each : classes) {
    ++number;
    if (each.particles == 0) continue;
    html += figure(each.picture,
                   fmt::format("{}: {} images<br>detail {:.2f}{}", number, each.particles, each.score,
                               each.looks_like_junk() ? ", junk" : ""),
                   each.looks_like_junk() ? "junk" : "");
  }
  return html + "</div>\n";
}

int junk_of(std::span<const PublishedClass> classes) {
  int count = 0;
  for (const PublishedClass& each : classes) count += each.looks_like_junk() ? each.particles : 0;
  return count;
}

}  // namespace

std::string image_classes(std::span<const PublishedClass> classes, bool were_all_used) {
  const std::string fate =
      were_all_used
          ? "That is so many that the sorting was not trusted, and all images were used for the first map."
          : "They were left out of the first map, and then had a second chance against it.";
  return fmt::format(
      "<h2>2D classes</h2>\n<p>A class's detail is 1 if it has as much as the usual class. {} images lie in "
      "classes of less than {}, which are framed in red: they show empty ice, or lumps that do not share a "
      "shape. {}</p>\n{}",
      junk_of(classes), least_class_score, junk_of(classes) > 0 ? fate : "", gallery(classes));
}

std::string first_map(const FirstMap& first) {
  std::string rows;
  for (const SeedOutcome& each : first.seeds) {
    rows += fmt::format("<tr><td>{}<td>{:.2f}<td>{:.2f}<td>{}\n", each.seed, each.log_evidence, each.likeness,
                        each.agrees() ? "yes" : "no");
  }
  const int box = first.map.box();
  return fmt::format(
      "<h2>The first map</h2>\n<p>It was sought from {} random starts, of which {} found the map that "
      "explains the images best.</p>\n{}<table><tr><th>Seed<th>Log-likelihood of an image<th>Likeness to the "
      "best<th>The same map\n{}</table>\n",
      first.seeds.size(), std::ranges::count_if(first.seeds, &SeedOutcome::agrees),
      figure(tiles_png(projections(first.map.pixels(*make_cpu_engine(1)), box), box, 3, map_pixels / 2),
             "Seen along z, y and x"),
      rows);
}

std::string map_classes(std::span<const PublishedClass> classes) {
  return fmt::format(
      "<h2>3D classes, and what was thrown away</h2>\n<p>All images were sorted against the first map. {} "
      "were thrown away, since noise or a lump without detail explains them better than any view of the "
      "molecule does. The other classes were refined together. If they differ, the molecule has several "
      "states: <code>select</code> takes one from <code>class3d/classified.star</code>, to refine by "
      "itself.</p>\n{}",
      junk_of(classes), gallery(classes));
}

std::string refinement(const tg::Chart& curves) {
  return "<h2>Refinement</h2>\n<p>Each iteration has a curve here. They are of the two halves without a "
         "mask.</p>\n" +
         svg_of(curves);
}

std::string result(const Sharpened& sharpened, const Box& box, const std::string& views_svg, std::size_t used,
                   std::size_t given) {
  const Findings& found = sharpened.findings;
  const auto [best, worst] = std::ranges::minmax(found.directional_angstroms);
  const std::string treatment = found.b_factor == 0
                                    ? "is filtered to that resolution"
                                    : fmt::format("has a B factor of {:.0f} Å²", found.b_factor);
  return fmt::format(
      "{}<h1>A map at {:.2f} Å</h1>\n<p>It is made from {} of the {} images. Without a mask its resolution "
      "is {:.2f} Å, and by direction it runs from {:.1f} to {:.1f} Å. <code>sharpened.mrc</code> {}. Images "
      "cannot tell a molecule from its mirror image, so the map may have the other hand.</p>\n"
      "{}{}<h2>Resolution and views</h2>\n{}{}{}",
      opening, box.angstroms() / found.radius, used, given, box.angstroms() / resolved_radius(found.unmasked),
      best, worst, treatment,
      figure(tiles_png(projections(sharpened.map, box.size), box.size, 3, map_pixels),
             "Seen along z, y and x"),
      figure(tiles_png(middle_sections(sharpened.map, box.size), box.size, 3, map_pixels),
             "Its middle sections"),
      sharpened.fsc_svg, views_svg, sharpened.directions_svg);
}

std::string ending() { return "</html>\n"; }

}  // namespace traygrid::cryoem::report
