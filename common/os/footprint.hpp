#pragma once

namespace traygrid {

// Gives the system back the heap that is free, and the pages of code that only starting or a job needed. What
// is used again comes back by itself.
void shrink_footprint();
// Has all threads share one heap, and is called before the second starts. glibc would give each its own, and
// cannot be made to give back the free end of those.
void share_one_heap();

}  // namespace traygrid
