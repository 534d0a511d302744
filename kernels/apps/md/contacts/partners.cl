// Does what `Search::find` does, with a thread for each centre. That counts its neighbours, takes so many of
// the `places`, and then writes them there. If `taken` ends above `room`, the host tries again with more.

// Gives `at` and the number of neighbours. It writes those that come before `room`.
FUNCTION int list_partners(GLOBAL const struct Boxes* boxes, GLOBAL const int* starts,
                           GLOBAL const struct Neighbour* neighbours, struct Neighbour centre, int at,
                           int room, GLOBAL int* places) {
  const float4 point = make_float4(centre.x, centre.y, centre.z, 0.0f);
  const float limit = boxes->reach * boxes->reach;
  const struct Rows rows = rows_near(boxes, point, point);
  for (int row = 0; row < rows.count; ++row) {
    const struct Stretch stretch = stretch_of(boxes, starts, rows, row);
    for (int i = stretch.begin; i < stretch.end; ++i) {
      const struct Neighbour other = neighbours[i];
      const float x = other.x - centre.x;
      const float y = other.y - centre.y;
      const float z = other.z - centre.z;
      if (other.atom <= centre.atom || fma(x, x, fma(y, y, z * z)) > limit) continue;
      if (at < room) places[at] = i;
      ++at;
    }
  }
  return at;
}

KERNEL find_partners(GLOBAL const struct Boxes* RESTRICT boxes, GLOBAL const int* RESTRICT starts,
                     GLOBAL const struct Neighbour* RESTRICT neighbours,
                     GLOBAL const struct Neighbour* RESTRICT centres, int count, int room, GLOBAL int* taken,
                     GLOBAL struct Stretch* RESTRICT ranges, GLOBAL int* RESTRICT places) {
  const int centre = GROUP_X * GROUP_THREADS + THREAD;
  if (centre >= count) return;
  struct Stretch range;
  range.begin = atomic_add(taken, list_partners(boxes, starts, neighbours, centres[centre], 0, 0, places));
  range.end = list_partners(boxes, starts, neighbours, centres[centre], range.begin, room, places);
  ranges[centre] = range;
}
