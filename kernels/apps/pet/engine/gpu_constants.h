// What projector.cl and its host code must agree on. This file is C.
#ifndef TRAYGRID_PET_GPU_CONSTANTS_H
#define TRAYGRID_PET_GPU_CONSTANTS_H

enum {
  group_threads = 128,  // Of every kernel.
  ray_threads = 32,     // Four voxels in each of eight planes.
  planes_at_once = ray_threads / 4,
  group_rays = group_threads / ray_threads
};

// A ray's background is 2 to the power of (code - code_of_one) / codes_per_doubling.
enum { codes_per_doubling = 512, code_of_one = 32768 };

// A time of flight weighs a ray's planes by a Gaussian. The ray's flight_code says how far its first plane
// lies past the peak, in so many parts of a standard deviation.
enum { codes_per_sigma = 32 };

#endif
