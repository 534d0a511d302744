// The parts of report.html, each made from the results of one step. A part is whole in itself, pictures
// included, and holds no text of the user's.
#pragma once

#include "kernels/host/child_job.hpp"
#include "kernels/kit/step.hpp"

namespace traygrid::cryoem::report {

// Counts the images in the classes that look like junk.
std::size_t junk_in(const tg::Step& step, const ChildResults& classes);

// These follow the order of the work.
std::string image_classes(const tg::Step& step, const ChildResults& classes, bool were_all_used);
std::string first_map(const tg::Step& step, const ChildResults& first);
std::string map_classes(const tg::Step& step, const ChildResults& classes);
std::string refinement(const tg::Step& step, const ChildResults& refined);

// This opens the page, before them.
std::string result(const tg::Step& step, const ChildResults& sharpened, std::size_t used, std::size_t given);

}  // namespace traygrid::cryoem::report
