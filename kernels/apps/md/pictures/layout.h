// What the host and a GPU both know of surfaces and pictures. This file is C.
#ifndef TRAYGRID_PICTURES_LAYOUT_H
#define TRAYGRID_PICTURES_LAYOUT_H

#ifndef TRAYGRID_KERNELS_BEGIN
namespace traygrid::md::pictures {
#endif

#define BRICK_POINTS \
  16  // A brick has so many points along each edge, and shares its faces with its neighbours.
#define PROFILE_STEPS 4096  // The table of a Gaussian has so many steps from its middle to its cutoff.
#define FACTOR_BITS 15      // The table's values have so many bits after the point,
#define DENSITY_BITS 18     // and a density so many.
#define LEAF_BITS 3
#define TILE_PIXELS 8  // A group of threads traces a square with this side.

struct Point {
  float x, y, z;
};

// In all of these, a colour is linear, and its bytes are red, green, blue and opacity, from the lowest.
struct Ball {
  struct Point centre;
  float radius;
  unsigned colour;
};

// It is an atom's Gaussian, with lengths in grid spacings.
struct Blob {
  struct Point centre;
  float steps;  // One spacing is so many steps of the table.
  unsigned colour;
};

struct Vertex {
  struct Point place;
  struct Point normal;
  unsigned colour;
};

// The nodes of a tree of boxes stand in depth-first order, so a node's first child is the next node.
struct Node {
  struct Point low, high;
  int after;   // This node is the first that does not descend from it.
  int shapes;  // A leaf has its first shape << LEAF_BITS, plus their number. Other nodes have 0.
};

// The eye looks down the z axis, with x to its right and y up. The origin is in the middle of the picture.
struct View {
  int columns, rows;
  float pixel;  // This is its width, in Å.
  float front;  // All that is seen lies between this z and its negative.
  int samples;
  int sky_rays;  // Each sample has so many.
  int has_shadows;
  int is_opaque;
  float background;  // This is a grey, from 0 to 1.
  int has_triangles;
  float lift;  // Rays toward the light begin so far above a surface.
};

#ifndef TRAYGRID_KERNELS_BEGIN
}  // namespace traygrid::md::pictures
#endif

#endif
