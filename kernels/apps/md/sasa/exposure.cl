// Counts the points of each atom's sphere that lie in no other sphere, by the rule in exposure.cpp. A thread
// has 32 of an atom's points, and a bit for each.
//
//   points  [axis][point]
//   radii   are the partners', and the first partners are the centres

KERNEL count_exposed(GLOBAL const struct Boxes* RESTRICT boxes, GLOBAL const int* RESTRICT starts,
                     GLOBAL const struct Neighbour* RESTRICT neighbours,
                     GLOBAL const struct Neighbour* RESTRICT centres, int count,
                     GLOBAL const float* RESTRICT radii, GLOBAL const float* RESTRICT points, int first_sum,
                     GLOBAL int* sums) {
  const int atom = GROUP_X * (GROUP_THREADS / sphere_patches) + THREAD / sphere_patches;
  if (atom >= count) return;
  const float4 centre = make_float4(centres[atom].x, centres[atom].y, centres[atom].z, 0.0f);
  const float radius = radii[atom];
  unsigned exposed = ~0u;
  const struct Rows rows = rows_near(boxes, centre, centre);
  for (int row = 0; row < rows.count; ++row) {
    const struct Stretch stretch = stretch_of(boxes, starts, rows, row);
    for (int i = stretch.begin; i < stretch.end && exposed != 0; ++i) {
      const struct Neighbour other = neighbours[i];
      const float other_radius = radii[other.atom];
      const float x = other.x - centre.x;
      const float y = other.y - centre.y;
      const float z = other.z - centre.z;
      const float square = x * x + y * y + z * z;
      if (square >= (radius + other_radius) * (radius + other_radius)) continue;
      if (square < SAME_PLACE) {
        if (other_radius > radius || (other_radius == radius && other.atom < atom)) exposed = 0;
        continue;
      }
      const float height = (square + radius * radius - other_radius * other_radius) / (2 * radius);
      GLOBAL const float* point = points + THREAD % sphere_patches;
      for (unsigned bit = 1; bit != 0; bit <<= 1, point += sphere_patches) {
        if (x * point[0] + y * point[sphere_points] + z * point[2 * sphere_points] > height) exposed &= ~bit;
      }
    }
  }
  int found = 0;
  for (; exposed != 0; exposed &= exposed - 1) ++found;
  if (found > 0) atomic_add(sums + first_sum + atom, found);
}
