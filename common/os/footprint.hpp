#pragma once

namespace traygrid {

// Gives the system back the heap that is free, and the pages of code that only starting or a job needed. What
// is used again comes back by itself.
void shrink_footprint();

}  // namespace traygrid
