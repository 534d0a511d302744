// The parts of report.html. Each is whole in itself, pictures included, and holds no text of the user's.
#pragma once

#include "kernels/apps/cryoem/abinitio/seeds.hpp"
#include "kernels/apps/cryoem/classify/classes.hpp"
#include "kernels/apps/cryoem/postprocess/publishing.hpp"

namespace traygrid::cryoem::report {

// These follow the order of the work.
std::string image_classes(std::span<const PublishedClass> classes, bool were_all_used);
std::string first_map(const FirstMap& first);
std::string map_classes(std::span<const PublishedClass> classes);
std::string refinement(const tg::Chart& curves);

// This opens the page, before them, and the other closes it.
std::string result(const Sharpened& sharpened, const Box& box, const std::string& views_svg, std::size_t used,
                   std::size_t given);
std::string ending();

}  // namespace traygrid::cryoem::report
