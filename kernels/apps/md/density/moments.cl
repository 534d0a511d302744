// sums[group][moment] = the moments of overlay.h, over the group's cube of voxels.
//
// A thread gathers the density of a column of voxels along z, from the atoms that reach the cube. The density
// is never stored.

SIZED_KERNEL(cube_threads, 16)
moments(GLOBAL const struct Overlay* RESTRICT overlay, GLOBAL const float* RESTRICT map,
        GLOBAL const struct Boxes* RESTRICT boxes, GLOBAL const int* RESTRICT starts,
        GLOBAL const struct Neighbour* RESTRICT neighbours, GLOBAL const float* RESTRICT weights,
        GLOBAL float* RESTRICT sums, int first_x, int first_y, int first_z, int cubes_x, int cubes_y) {
  SHARED float parts[moment_count][cube_threads];
  const int left = first_x + GROUP_X % cubes_x * cube_side;
  const int top = first_y + GROUP_X / cubes_x % cubes_y * cube_side;
  const int front = first_z + GROUP_X / cubes_x / cubes_y * cube_side;
  const int column = left + THREAD % cube_side;
  const int row = top + THREAD / cube_side;
  const float4 voxel = make_float4(overlay->voxel[0], overlay->voxel[1], overlay->voxel[2], 0.0f);
  const float4 low = make_float4(left * voxel.x, top * voxel.y, front * voxel.z, 0.0f);
  const float4 high = make_float4((left + cube_side - 1) * voxel.x, (top + cube_side - 1) * voxel.y,
                                  (front + cube_side - 1) * voxel.z, 0.0f);
  const float decay = overlay->decay;
  const float limit = overlay->reach * overlay->reach;

  float densities[cube_side] = {0};
  const struct Rows rows = rows_near(boxes, low, high);
  for (int line = 0; line < rows.count; ++line) {
    const struct Stretch stretch = stretch_of(boxes, starts, rows, line);
    for (int i = stretch.begin; i < stretch.end; ++i) {
      const struct Neighbour atom = neighbours[i];
      const float x = column * voxel.x - atom.x;
      const float y = row * voxel.y - atom.y;
      const float across = x * x + y * y;
      const float gap = atom.z - fmin(fmax(atom.z, low.z), high.z);
      if (across + gap * gap > limit) continue;
      const float weight = weights[atom.atom];
      UNROLL for (int plane = 0; plane < cube_side; ++plane) {
        const float z = (front + plane) * voxel.z - atom.z;
        densities[plane] += weight * exp(-decay * (across + z * z));
      }
    }
  }

  float own[moment_count] = {0};
  const int is_inside = column < overlay->size[0] && row < overlay->size[1];
  UNROLL for (int plane = 0; plane < cube_side; ++plane) {
    const float density = densities[plane];
    if (is_inside && front + plane < overlay->size[2] && density >= overlay->threshold) {
      const float value = map[((front + plane) * overlay->size[1] + row) * overlay->size[0] + column];
      own[0] += 1;
      own[1] += density;
      own[2] += value;
      own[3] += density * density;
      own[4] += value * value;
      own[5] += density * value;
    }
  }
  UNROLL for (int moment = 0; moment < moment_count; ++moment) parts[moment][THREAD] = own[moment];
  BARRIER();
  if (THREAD < moment_count) {
    float sum = 0;
    for (int thread = 0; thread < cube_threads; ++thread) sum += parts[THREAD][thread];
    sums[GROUP_X * moment_count + THREAD] = sum;
  }
}
