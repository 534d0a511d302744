// Class averages: the sum of CTF x image in the reference's frame, divided shell by shell by the sum of CTF².
#pragma once

#include "kernels/cryoem/workshop.hpp"

namespace traygrid::cryoem {

// Writes the sums of the classes that have members. `share` has poses in the references' planes.
void sum_classes(Workshop& shop, Dataset& share, Outputs& outputs, const std::string& name);

// From the files that `sum_classes` wrote. A class without members is all zeros.
std::vector<float> average_classes(Engine& engine, int classes, const Box& box, const Files& made,
                                   const std::vector<std::string>& names);

// One particle in another class changes such a file's layout, so only its power is compared.
bool class_sums_agree(const Source& one, const Source& other);

}  // namespace traygrid::cryoem
