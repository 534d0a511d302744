// Joseph's projector for rays in any order, and the other operations of engine.hpp.
//
// What limits it is the number of 32-byte sectors that its loads and atomic sums touch in the cache. So the
// 32 threads of a warp walk one ray together, each with one of the four voxels in one of eight planes, and
// the volume is stored in bricks of 2 x 2 x 2 voxels, a sector each. The 32 voxels of one instruction then
// share a few bricks, whichever way the ray goes.

typedef struct {
  float u, du, v, dv, step_mm, weight;
  short first, end;
  unsigned char axis;
  signed char flight_code;
  unsigned short background_code;
} Ray;

// One axis of a volume in bricks.
typedef struct {
  int size;
  int brick_stride;
  int voxel_stride;
} Side;

// The axes of a ray: across its planes, and within them.
typedef struct {
  Side across, u, v;
} Frame;

// The voxel that a thread takes in a plane, and its share in the interpolation: 0 if there is none.
typedef struct {
  int index;
  float share;
} Tap;

#define ITEM (GROUP_X * group_threads + THREAD)

// Every ray of a point source crosses the same few voxels. The compare-and-swap of portable.h lets one of
// those threads through at a time, while all the others try again. Here a thread takes the sum out and puts
// it back larger, and carries on with whatever that displaces: each collision joins two sums.
FUNCTION void add_to_crowded(GLOBAL float* sum, float value) {
#ifdef __CUDACC__
  atomicAdd(sum, value);
#else
  volatile GLOBAL int* bits = (volatile GLOBAL int*)sum;
  while (value != 0.0f) value = as_float(atomic_xchg(bits, as_int(as_float(atomic_xchg(bits, 0)) + value)));
#endif
}

FUNCTION Side side_of(int axis, int nx, int ny, int nz) {
  const int row = 8 * ((nx + 1) / 2);
  Side side;
  side.size = axis == 0 ? nx : axis == 1 ? ny : nz;
  side.brick_stride = axis == 0 ? 8 : axis == 1 ? row : row * ((ny + 1) / 2);
  side.voxel_stride = 1 << axis;
  return side;
}

FUNCTION int offset_along(Side side, int index) {
  return (index >> 1) * side.brick_stride + (index & 1) * side.voxel_stride;
}

FUNCTION int brick_index(int voxel, int nx, int ny, int nz) {
  return offset_along(side_of(0, nx, ny, nz), voxel % nx) +
         offset_along(side_of(1, nx, ny, nz), voxel / nx % ny) +
         offset_along(side_of(2, nx, ny, nz), voxel / (nx * ny));
}

// The voxel before `position`, or with `is_after` the one after it.
FUNCTION Tap tap_along(Side side, float position, int is_after) {
  const float before = floor(position);
  const float fraction = position - before;
  const int index = (int)before + is_after;
  Tap tap;
  tap.index = offset_along(side, index);
  tap.share = index < 0 || index >= side.size ? 0.0f : is_after ? fraction : 1.0f - fraction;
  return tap;
}

FUNCTION Frame frame_of(Ray ray, int nx, int ny, int nz) {
  Frame frame;
  frame.across = side_of(ray.axis, nx, ny, nz);
  frame.u = side_of(ray.axis == 0 ? 1 : 0, nx, ny, nz);
  frame.v = side_of(ray.axis == 2 ? 1 : 2, nx, ny, nz);
  return frame;
}

FUNCTION float flight_weight(Ray ray, float sigmas_per_mm, int plane) {
  const float first_sigmas = (float)ray.flight_code / (float)codes_per_sigma;
  const float sigmas = fma((float)(plane - ray.first), ray.step_mm * sigmas_per_mm, first_sigmas);
  return exp(-0.5f * sigmas * sigmas);
}

FUNCTION Tap tap_of(Ray ray, float sigmas_per_mm, Frame frame, int plane) {
  const Tap u = tap_along(frame.u, fma((float)plane, ray.du, ray.u), THREAD & 1);
  const Tap v = tap_along(frame.v, fma((float)plane, ray.dv, ray.v), THREAD >> 1 & 1);
  Tap tap;
  tap.index = offset_along(frame.across, plane) + u.index + v.index;
  tap.share = plane < ray.first ? 0.0f : u.share * v.share;
  if (sigmas_per_mm > 0.0f) tap.share *= flight_weight(ray, sigmas_per_mm, plane);
  return tap;
}

// A ray's threads begin at the face of a brick.
FUNCTION int first_plane(Ray ray) { return (ray.first & ~1) + THREAD % ray_threads / 4; }

FUNCTION float sum_taps(Ray ray, float sigmas_per_mm, GLOBAL const float* RESTRICT bricks, int nx, int ny,
                        int nz) {
  const Frame frame = frame_of(ray, nx, ny, nz);
  float sum = 0.0f;
  for (int plane = first_plane(ray); plane < ray.end; plane += planes_at_once) {
    const Tap tap = tap_of(ray, sigmas_per_mm, frame, plane);
    sum += tap.share * bricks[tap.share > 0.0f ? tap.index : 0];  // No branch, so that the loads overlap.
  }
  return sum;
}

SIZED_KERNEL(group_threads, 8)
project(GLOBAL Ray* RESTRICT rays, int count, float sigmas_per_mm, GLOBAL const float* RESTRICT bricks,
        int nx, int ny, int nz, float least_integral) {
  SHARED float parts[group_rays][ray_threads + 1];
  const int walked = ITEM / ray_threads;
  parts[THREAD / ray_threads][THREAD % ray_threads] =
      walked < count ? sum_taps(rays[walked], sigmas_per_mm, bricks, nx, ny, nz) : 0.0f;
  GLOBAL_BARRIER();  // The rays have been read, and are now written.

  const int summed = GROUP_X * group_rays + THREAD;
  if (THREAD < group_rays && summed < count) {
    float sum = 0.0f;
    for (int i = 0; i < ray_threads; ++i) sum += parts[THREAD][i];
    const float integral = sum * rays[summed].step_mm;
    const int code = rays[summed].background_code;
    const float background = code == 0 ? 0.0f : exp2((float)(code - code_of_one) / (float)codes_per_doubling);
    rays[summed].weight = integral > least_integral ? 1.0f / (integral + background) : 0.0f;
  }
}

SIZED_KERNEL(group_threads, 8)
back_project(GLOBAL const Ray* RESTRICT rays, int count, float sigmas_per_mm, GLOBAL float* bricks, int nx,
             int ny, int nz) {
  if (ITEM / ray_threads >= count) return;
  const Ray ray = rays[ITEM / ray_threads];
  const Frame frame = frame_of(ray, nx, ny, nz);
  const float whole = ray.weight * ray.step_mm;
  for (int plane = first_plane(ray); plane < ray.end; plane += planes_at_once) {
    const Tap tap = tap_of(ray, sigmas_per_mm, frame, plane);
    if (tap.share > 0.0f) add_to_crowded(bricks + tap.index, whole * tap.share);
  }
}

// Each of the `parts` threads gives the number of its rays that have a weight, and their log integrals.
KERNEL sum_fit(GLOBAL const Ray* rays, int count, GLOBAL float2* fits, int parts) {
  float2 fit = make_float2(0.0f, 0.0f);
  for (int i = ITEM; i < count; i += parts) {
    const float weight = rays[i].weight;
    if (weight > 0.0f) {
      fit.x += 1.0f;
      fit.y -= log(weight);
    }
  }
  fits[ITEM] = fit;
}

KERNEL clear(GLOBAL float* values, int count) {
  if (ITEM < count) values[ITEM] = 0.0f;
}

KERNEL to_bricks(GLOBAL const float* volume, GLOBAL float* bricks, int nx, int ny, int nz) {
  if (ITEM < nx * ny * nz) bricks[brick_index(ITEM, nx, ny, nz)] = volume[ITEM];
}

KERNEL add_bricks(GLOBAL const float* bricks, GLOBAL float* volume, int nx, int ny, int nz) {
  if (ITEM < nx * ny * nz) volume[ITEM] += bricks[brick_index(ITEM, nx, ny, nz)];
}

// Along an axis of `size` voxels that lie `stride` apart.
KERNEL convolve(GLOBAL const float* RESTRICT from, GLOBAL float* RESTRICT to, int voxels, int size,
                int stride, GLOBAL const float* RESTRICT taps, int reach) {
  if (ITEM >= voxels) return;
  const int index = ITEM / stride % size;
  const int last = min(reach, size - 1 - index);
  float sum = 0.0f;
  for (int shift = -min(reach, index); shift <= last; ++shift)
    sum += taps[abs(shift)] * from[ITEM + shift * stride];
  to[ITEM] = sum;
}

KERNEL update(GLOBAL float* image, GLOBAL const float* sums, GLOBAL const float* gains, int voxels,
              float factor, float least_activity) {
  if (ITEM >= voxels) return;
  const float counts = factor * image[ITEM] * sums[ITEM];
  image[ITEM] = gains[ITEM] > 0.0f ? fmax(counts * gains[ITEM], least_activity) : 0.0f;
}
