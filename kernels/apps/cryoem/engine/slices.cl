// Reads planes out of a spectrum, and adds planes into one. layout.hpp describes the structs and the lattice.
// A group takes one shot, or one plane of it, and its threads share the points.

typedef struct {
  float ctf[5];
  float gain;
  float damping;
  float phase[2];
  int image;
  int layer;
  float weight;
  float scale;
} Shot;

typedef struct {
  float across[3];
  float down[3];
} Plane;

typedef struct {
  float x;
  float y;
  float weight;
  float ice;
} Point;

// The lattice cell that a point falls in. A point with negative x stands as its mirror image.
typedef struct {
  int64 corner;
  int row_step;
  int layer_step;
  float x;  // Within the cell, from 0 to 1.
  float y;
  float z;
  float sign;  // -1 if mirrored, which conjugates the value.
} Cell;

// `points` holds all x, then all y, all weights and all ice.
FUNCTION Point point_at(GLOBAL const float* points, int count, int index) {
  const Point point = {points[index], points[count + index], points[2 * count + index],
                       points[3 * count + index]};
  return point;
}

FUNCTION Cell locate(Plane plane, int layer, int reach, Point point) {
  const float along_x = plane.across[0] * point.x + plane.down[0] * point.y;
  Cell cell;
  cell.sign = along_x < 0.0f ? -1.0f : 1.0f;
  const float x = cell.sign * along_x;
  const float y = cell.sign * (plane.across[1] * point.x + plane.down[1] * point.y);
  const float z = cell.sign * (plane.across[2] * point.x + plane.down[2] * point.y);
  cell.x = x - floor(x);
  cell.y = y - floor(y);
  cell.z = z - floor(z);
  cell.row_step = reach + 1;
  cell.layer_step = cell.row_step * (2 * reach + 1);
  cell.corner =
      (int64)((int)floor(z) + layer) * cell.layer_step + ((int)floor(y) + reach) * cell.row_step + (int)x;
  return cell;
}

// The bits of `corner` say whether it is the upper one in x, y and z.
FUNCTION int64 index_of(Cell cell, int corner) {
  return cell.corner + corner % 2 + corner / 2 % 2 * cell.row_step + corner / 4 * cell.layer_step;
}

FUNCTION float share_of(Cell cell, int corner) {
  return (corner & 1 ? cell.x : 1.0f - cell.x) * (corner & 2 ? cell.y : 1.0f - cell.y) *
         (corner & 4 ? cell.z : 1.0f - cell.z);
}

FUNCTION float2 interpolate(GLOBAL const float2* model, Cell cell, float gain) {
  float2 sum = make_float2(0.0f, 0.0f);
  UNROLL for (int corner = 0; corner < 8; ++corner) {
    const float2 value = model[index_of(cell, corner)];
    sum.x += share_of(cell, corner) * value.x;
    sum.y += share_of(cell, corner) * value.y;
  }
  return make_float2(gain * sum.x, gain * cell.sign * sum.y);
}

FUNCTION float transfer(Shot shot, Point point) {
  const float squared = point.x * point.x + point.y * point.y;
  return shot.gain * exp(-shot.damping * squared) *
         sin(shot.ctf[0] * point.x * point.x + shot.ctf[1] * point.x * point.y +
             shot.ctf[2] * point.y * point.y + shot.ctf[3] * squared * squared + shot.ctf[4]);
}

FUNCTION float weight_of(Point point, float ctf) { return point.weight / (1.0f + point.ice * ctf * ctf); }

// With a `direction` of -1, the shift is undone.
FUNCTION float2 shifted(float2 value, Shot shot, Point point, float direction) {
  const float phase = direction * (shot.phase[0] * point.x + shot.phase[1] * point.y);
  return make_float2(value.x * cos(phase) - value.y * sin(phase),
                     value.x * sin(phase) + value.y * cos(phase));
}

FUNCTION float2 centred_image(GLOBAL const float2* images, int reach, Shot shot, Point point) {
  const int64 row = (int64)shot.image * (2 * reach + 1) + (int)point.y + reach;
  return shifted(images[row * (reach + 1) + (int)point.x], shot, point, -1.0f);
}

// Thread `row` writes the total of row `row` of `parts`, which holds one number from each thread.
FUNCTION void write_totals(LOCAL const float* parts, int rows, GLOBAL float* totals) {
  if (THREAD >= rows) return;
  float total = 0.0f;
  for (int thread = 0; thread < group_threads; ++thread) total += parts[thread * rows + THREAD];
  totals[(int64)GROUP_X * rows + THREAD] = total;
}

SIZED_KERNEL(group_threads, 4)
project(GLOBAL const float2* RESTRICT model, int reach, GLOBAL const Shot* RESTRICT shots,
        GLOBAL const Plane* RESTRICT planes, GLOBAL const float* RESTRICT points, int count,
        GLOBAL float2* RESTRICT values) {
  const Shot shot = shots[GROUP_X];
  const Plane plane = planes[GROUP_X];
  for (int index = THREAD; index < count; index += group_threads) {
    const Point point = point_at(points, count, index);
    const Cell cell = locate(plane, shot.layer, reach, point);
    const float ctf = transfer(shot, point);
    values[(int64)GROUP_X * count + index] =
        shifted(interpolate(model, cell, ctf * weight_of(point, ctf)), shot, point, 1.0f);
  }
}

SIZED_KERNEL(group_threads, 4)
overlap(GLOBAL const float2* RESTRICT model, int reach, GLOBAL const float2* RESTRICT images, int image_reach,
        GLOBAL const Shot* RESTRICT shots, GLOBAL const Plane* RESTRICT planes, int planes_each,
        GLOBAL const float* RESTRICT points, int count, GLOBAL float* RESTRICT overlaps) {
  SHARED float parts[group_threads * overlap_sums];
  const Shot shot = shots[GROUP_X / planes_each];
  const Plane plane = planes[GROUP_X];
  float sums[overlap_sums] = {0.0f};
  for (int index = THREAD; index < count; index += group_threads) {
    const Point point = point_at(points, count, index);
    const float2 image = centred_image(images, image_reach, shot, point);
    const float ctf = transfer(shot, point);
    const float weight = weight_of(point, ctf);
    const float2 slice = interpolate(model, locate(plane, shot.layer, reach, point), ctf);
    const float in_phase = weight * (image.x * slice.x + image.y * slice.y);
    const float out_of_phase = weight * (image.y * slice.x - image.x * slice.y);
    sums[0] += in_phase;
    sums[1] += out_of_phase * point.x;
    sums[2] += out_of_phase * point.y;
    sums[3] += in_phase * (point.x * point.x + point.y * point.y) * 0.5f;
    sums[4] += weight * (slice.x * slice.x + slice.y * slice.y);
    sums[5] += weight * (image.x * image.x + image.y * image.y);
  }
  UNROLL for (int sum = 0; sum < overlap_sums; ++sum) parts[THREAD * overlap_sums + sum] = sums[sum];
  BARRIER();
  write_totals(parts, overlap_sums, overlaps);
}

// `model` is read only if `subtracts`. `sums` holds `slab_points` of the lattice, from `first_point` on.
SIZED_KERNEL(group_threads, 4)
back_project(GLOBAL const float2* model, int subtracts, int reach, GLOBAL const float2* images,
             int image_reach, GLOBAL const Shot* RESTRICT shots, GLOBAL const Plane* RESTRICT planes,
             int planes_each, GLOBAL const float* RESTRICT points, int count, GLOBAL float4* sums,
             int64 first_point, int64 slab_points, GLOBAL float* RESTRICT powers) {
  SHARED float parts[group_threads];
  const Shot shot = shots[GROUP_X];
  const int64 first_plane = (int64)GROUP_X * planes_each;
  float power = 0.0f;
  for (int index = THREAD; index < count; index += group_threads) {
    const Point point = point_at(points, count, index);
    const float unscaled = transfer(shot, point);
    const float weight = shot.weight * weight_of(point, unscaled);
    const float ctf = shot.scale * unscaled;
    float2 image = centred_image(images, image_reach, shot, point);
    if (subtracts) {
      const float2 slice = interpolate(model, locate(planes[first_plane], shot.layer, reach, point), ctf);
      image = make_float2(image.x - slice.x, image.y - slice.y);
    }
    power += weight * (image.x * image.x + image.y * image.y);
    for (int plane = 0; plane < planes_each; ++plane) {
      const Cell cell = locate(planes[first_plane + plane], shot.layer, reach, point);
      UNROLL for (int corner = 0; corner < 8; ++corner) {
        const float gain = share_of(cell, corner) * weight * ctf;
        const int64 place = index_of(cell, corner) - first_point;
        if (gain != 0.0f && place >= 0 && place < slab_points)
          add_xyz_atomically(&sums[place], gain * image.x, gain * image.y * cell.sign, gain * ctf);
      }
    }
  }
  parts[THREAD] = power;
  BARRIER();
  write_totals(parts, 1, powers);
}
