// values[brick][z][y][x] = Σ factor(x) factor(y) factor(z), in the whole numbers of density.hpp.
//
// A thread sums a column along z. GROUP_X is the brick, and GROUP_Y says which of its rows the group has.

FUNCTION unsigned factor_at(GLOBAL const unsigned* profile, float point, float centre, float steps) {
  return profile[(int)fmin(fabs(point - centre) * steps, (float)PROFILE_STEPS)];
}

KERNEL sum_bricks(GLOBAL const struct Boxes* boxes, GLOBAL const int* starts,
                  GLOBAL const struct Neighbour* neighbours, GLOBAL const struct Blob* blobs,
                  GLOBAL const unsigned* profile, GLOBAL const struct Point* first_points,
                  GLOBAL unsigned* values) {
  const struct Point first = first_points[GROUP_X];
  const int column = GROUP_Y * GROUP_THREADS + THREAD;
  const float x = first.x + (float)(column % BRICK_POINTS);
  const float y = first.y + (float)(column / BRICK_POINTS);
  unsigned sums[BRICK_POINTS];
  UNROLL for (int z = 0; z < BRICK_POINTS; ++z) sums[z] = 0;

  const float side = BRICK_POINTS - 1;
  const struct Rows rows = rows_near(boxes, make_float4(first.x, first.y, first.z, 0.0f),
                                     make_float4(first.x + side, first.y + side, first.z + side, 0.0f));
  for (int row = 0; row < rows.count; ++row) {
    const struct Stretch stretch = stretch_of(boxes, starts, rows, row);
    _Pragma("unroll 1") for (int i = stretch.begin; i < stretch.end; ++i) {
      const struct Neighbour atom = neighbours[i];
      const float steps = blobs[atom.atom].steps;
      const unsigned across =
          factor_at(profile, x, atom.x, steps) * factor_at(profile, y, atom.y, steps) >> FACTOR_BITS;
      if (across == 0) continue;
      UNROLL for (int z = 0; z < BRICK_POINTS; ++z) {
        sums[z] += across * factor_at(profile, first.z + (float)z, atom.z, steps) >>
                   (2 * FACTOR_BITS - DENSITY_BITS);
      }
    }
  }
  UNROLL for (int z = 0; z < BRICK_POINTS; ++z) {
    values[(GROUP_X * BRICK_POINTS + z) * BRICK_POINTS * BRICK_POINTS + column] = sums[z];
  }
}
