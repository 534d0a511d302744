// sums[point] += Σ exp(-energy), over the probe's poses, with energy = Σ A / r¹² - B / r⁶ within the cutoff.
//
// `lanes` threads share the poses of a point. They all walk the same atoms, so each atom is read once for
// them all. A sum would leave the range of a float, so it is kept as the least energy in .x, and in .y as a
// multiple of that energy's factor.

#define NO_ENERGY 1e30f

FUNCTION float2 join_sums(float2 one, float2 other) {
  const float factor = exp(-fabs(one.x - other.x));
  return make_float2(fmin(one.x, other.x),
                     one.x < other.x ? one.y + factor * other.y : other.y + factor * one.y);
}

FUNCTION float pair_energy(struct Neighbour atom, float4 site, float a, float b, float reach) {
  const float x = atom.x - site.x;
  const float y = atom.y - site.y;
  const float z = atom.z - site.z;
  const float squared = x * x + y * y + z * z;
  const float third = rsqrt(squared * squared * squared);
  const float sixth = third * third;
  return squared < reach * reach ? sixth * (a * sixth - b) : 0.0f;
}

FUNCTION float4 moved(float4 point, float x, float y, float z) {
  return make_float4(point.x + x, point.y + y, point.z + z, 0.0f);
}

FUNCTION float energy_within(float reach, float4 point, GLOBAL const float4* pose,
                             GLOBAL const struct Trials* trials, GLOBAL const struct Boxes* boxes,
                             GLOBAL const int* starts, GLOBAL const struct Neighbour* neighbours,
                             GLOBAL const float4* coefficients) {
  const float4 first = moved(point, pose[0].x, pose[0].y, pose[0].z);
  const float4 second = moved(point, pose[1].x, pose[1].y, pose[1].z);
  const int sites = trials->sites;
  // The search adds the cutoff to this.
  const float margin = trials->margin + reach - trials->cutoff;
  const struct Rows rows =
      rows_near(boxes, moved(point, -margin, -margin, -margin), moved(point, margin, margin, margin));
  float energy = 0;
  for (int row = 0; row < rows.count; ++row) {
    const struct Stretch stretch = stretch_of(boxes, starts, rows, row);
    for (int i = stretch.begin; i < stretch.end; ++i) {
      const struct Neighbour atom = neighbours[i];
      const float4 own = coefficients[atom.atom];
      energy += pair_energy(atom, first, own.x, own.y, reach);
      if (sites == 2) energy += pair_energy(atom, second, own.z, own.w, reach);
    }
  }
  return energy;
}

FUNCTION float coordinate_of(GLOBAL const struct Trials* trials, int index, int axis) {
  return (trials->first[axis] + index / trials->stride[axis] % trials->size[axis]) * trials->spacing;
}

SIZED_KERNEL(insertion_threads, 16)
insert(GLOBAL const struct Trials* RESTRICT trials, GLOBAL const float4* RESTRICT poses,
       GLOBAL const struct Boxes* RESTRICT boxes, GLOBAL const int* RESTRICT starts,
       GLOBAL const struct Neighbour* RESTRICT neighbours, GLOBAL const float4* RESTRICT coefficients,
       GLOBAL float2* RESTRICT sums, int lanes, int frames_before) {
  SHARED float2 parts[insertion_threads];
  const int index = GROUP_X * (insertion_threads / lanes) + THREAD / lanes;
  const int count = index < trials->points ? trials->poses : 0;
  const float4 point = make_float4(coordinate_of(trials, index, 0), coordinate_of(trials, index, 1),
                                   coordinate_of(trials, index, 2), 0.0f);
  float2 sum = make_float2(NO_ENERGY, 0.0f);
  for (int pose = THREAD % lanes; pose < count; pose += lanes) {
    // The first turn looks for a clash, and the second takes in all atoms.
    float energy = 0;
    for (int turn = 0; turn < 2 && energy < trials->clash_energy; ++turn) {
      energy = energy_within(turn == 0 ? trials->clash_reach : trials->cutoff, point, poses + 2 * pose,
                             trials, boxes, starts, neighbours, coefficients);
    }
    if (energy < trials->clash_energy) sum = join_sums(sum, make_float2(energy, 1.0f));
  }
  parts[THREAD] = sum;
  BARRIER();
  if (THREAD % lanes == 0 && count > 0) {
    for (int lane = 1; lane < lanes; ++lane) sum = join_sums(sum, parts[THREAD + lane]);
    if (frames_before > 0) sum = join_sums(sum, sums[index]);
    sums[index] = sum;
  }
}
