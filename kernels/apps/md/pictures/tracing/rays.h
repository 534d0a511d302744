// Traces and shades one pixel. This file is C, and is compiled for a GPU and for the host's vectors alike.
//
// On a GPU a `Real` is a float, and on the host it has one for each of several neighbouring pixels. So code
// here chooses with ?: and branches only on `any_below`. Ahead of it stand those two, and `spread`, fmin,
// fmax and sqrt.
//
// All pixels take their samples at the same offsets and toward the same directions. Neighbouring rays then
// walk the same nodes of the tree, and a film has no noise that flickers.

// NOLINTBEGIN(modernize-avoid-c-style-cast)

struct Shapes {
  GLOBAL const struct Node* nodes;
  GLOBAL const struct Ball* balls;
  GLOBAL const struct Vertex* vertices;
  GLOBAL const unsigned* corners;
  int has_triangles;
};

struct Triple {
  Real x, y, z;
};

struct Ray {
  struct Triple origin;
  struct Triple direction;
  Real reach;  // A hit shortens it. It is negative if the ray is blocked, or not wanted.
  struct Triple normal;
  struct Triple colour;
};

struct Pixel {
  struct Triple colour;  // These are from 0 to 1, as a screen wants them.
  Real opacity;
};

#define FAR_AWAY 1e9f

FUNCTION struct Triple triple(Real x, Real y, Real z) {
  const struct Triple made = {x, y, z};
  return made;
}
FUNCTION struct Triple thrice(Real value) { return triple(value, value, value); }
FUNCTION struct Triple triple_at(struct Point point) {
  return triple(spread(point.x), spread(point.y), spread(point.z));
}
FUNCTION struct Triple tint_of(unsigned colour) {
  return triple(spread((float)(colour & 0xff)), spread((float)(colour >> 8 & 0xff)),
                spread((float)(colour >> 16 & 0xff)));
}
FUNCTION struct Triple times(struct Triple u, Real factor) {
  return triple(u.x * factor, u.y * factor, u.z * factor);
}
FUNCTION struct Triple gap(struct Triple from, struct Triple to) {
  return triple(to.x - from.x, to.y - from.y, to.z - from.z);
}
FUNCTION struct Triple moved(struct Triple from, struct Triple direction, Real distance) {
  return triple(from.x + direction.x * distance, from.y + direction.y * distance,
                from.z + direction.z * distance);
}
FUNCTION Real inner(struct Triple u, struct Triple v) { return u.x * v.x + u.y * v.y + u.z * v.z; }
FUNCTION struct Triple outer(struct Triple u, struct Triple v) {
  return triple(u.y * v.z - u.z * v.y, u.z * v.x - u.x * v.z, u.x * v.y - u.y * v.x);
}
FUNCTION struct Triple unit(struct Triple u) { return times(u, 1.0f / sqrt(inner(u, u) + 1e-20f)); }
FUNCTION struct Triple if_below(Real one, Real other, struct Triple then, struct Triple otherwise) {
  return triple(one < other ? then.x : otherwise.x, one < other ? then.y : otherwise.y,
                one < other ? then.z : otherwise.z);
}

FUNCTION void note_hit(struct Ray* ray, Real distance, struct Triple normal, struct Triple colour) {
  ray->normal = if_below(distance, ray->reach, normal, ray->normal);
  ray->colour = if_below(distance, ray->reach, colour, ray->colour);
  ray->reach = fmin(distance, ray->reach);
}

// A ray from the eye wants the nearest hit. Any hit blocks a ray toward the light.
FUNCTION void meet_ball(struct Ray* ray, struct Ball ball, int is_from_eye) {
  const struct Triple to_centre = gap(ray->origin, triple_at(ball.centre));
  const Real along = inner(to_centre, ray->direction);
  const struct Triple aside = moved(to_centre, ray->direction, -along);
  const Real depth_squared = ball.radius * ball.radius - inner(aside, aside);
  if (!is_from_eye) {
    ray->reach = fmin(depth_squared, along) > 0.0f ? spread(-1.0f) : ray->reach;
  } else if (any_below(spread(0.0f), depth_squared)) {
    const Real depth = sqrt(fmax(depth_squared, spread(0.0f)));
    note_hit(ray, depth_squared > 0.0f ? along - depth : spread(FAR_AWAY),
             times(moved(aside, ray->direction, depth), spread(-1.0f)), tint_of(ball.colour));
  }
}

FUNCTION struct Triple blend(struct Triple a, struct Triple b, struct Triple c, Real u, Real v) {
  return moved(moved(times(a, 1.0f - u - v), b, u), c, v);
}

// Möller and Trumbore's test. Only a triangle's outside counts, and it overlaps its neighbours a little.
FUNCTION void meet_triangle(struct Ray* ray, GLOBAL const struct Vertex* a, GLOBAL const struct Vertex* b,
                            GLOBAL const struct Vertex* c, int is_from_eye) {
  const struct Triple first = triple_at(a->place);
  const struct Triple to_b = gap(first, triple_at(b->place));
  const struct Triple to_c = gap(first, triple_at(c->place));
  const struct Triple normal = outer(to_b, to_c);
  const struct Triple start = gap(first, ray->origin);
  const struct Triple twist = outer(start, ray->direction);
  // The next three are yet to be divided by this.
  const Real facing = -inner(ray->direction, normal);
  const Real u = inner(to_c, twist);
  const Real v = -inner(to_b, twist);
  const Real distance = inner(start, normal);
  const Real within = fmin(fmin(fmin(u, v), facing - u - v) + 1e-3f * facing, distance);
  if (!is_from_eye) {
    ray->reach = within > 0.0f ? spread(-1.0f) : ray->reach;
  } else if (any_below(spread(0.0f), within)) {
    const Real share = within > 0.0f ? 1.0f / facing : spread(0.0f);
    note_hit(ray, within > 0.0f ? distance * share : spread(FAR_AWAY),
             blend(triple_at(a->normal), triple_at(b->normal), triple_at(c->normal), u * share, v * share),
             blend(tint_of(a->colour), tint_of(b->colour), tint_of(c->colour), u * share, v * share));
  }
}

FUNCTION void meet_leaf(struct Ray* ray, struct Shapes shapes, int leaf, int is_from_eye) {
  const int first = leaf >> LEAF_BITS;
  NO_UNROLL for (int i = first; i < first + leaf % (1 << LEAF_BITS); ++i) {
    if (shapes.has_triangles) {
      GLOBAL const unsigned* corners = shapes.corners + 3 * (size_t)i;
      meet_triangle(ray, shapes.vertices + corners[0], shapes.vertices + corners[1],
                    shapes.vertices + corners[2], is_from_eye);
    } else {
      meet_ball(ray, shapes.balls[i], is_from_eye);
    }
  }
}

FUNCTION Real inverse_of(Real step) { return 1.0f / (step * step < 1e-18f ? spread(1e-9f) : step); }

FUNCTION void trace(struct Ray* ray, struct Shapes shapes, int is_from_eye) {
  const struct Triple pace =
      triple(inverse_of(ray->direction.x), inverse_of(ray->direction.y), inverse_of(ray->direction.z));
  const struct Triple start = triple(ray->origin.x * pace.x, ray->origin.y * pace.y, ray->origin.z * pace.z);
  const int end = shapes.nodes[0].after;
  for (int at = 0; at < end;) {
    const struct Node node = shapes.nodes[at];
    const struct Triple low =
        triple(node.low.x * pace.x - start.x, node.low.y * pace.y - start.y, node.low.z * pace.z - start.z);
    const struct Triple high = triple(node.high.x * pace.x - start.x, node.high.y * pace.y - start.y,
                                      node.high.z * pace.z - start.z);
    const Real enters =
        fmax(fmax(fmin(low.x, high.x), fmin(low.y, high.y)), fmax(fmin(low.z, high.z), spread(0.0f)));
    const Real leaves =
        fmin(fmin(fmax(low.x, high.x), fmax(low.y, high.y)), fmin(fmax(low.z, high.z), ray->reach));
    if (!any_below(enters, leaves)) {
      at = node.after;
      continue;
    }
    ++at;
    if (node.shapes == 0) continue;
    meet_leaf(ray, shapes, node.shapes, is_from_eye);
    if (!any_below(spread(0.0f), ray->reach)) return;
  }
}

#define LAMP_LIGHT 0.7f
#define SKY_LIGHT 0.6f
#define SKY_FROM_ABOVE 0.15f  // What faces up gets so much more of it.
#define RIM_SHADE 0.35f       // What faces sideways gets so much less, which sets atoms off from one another.
#define BOUNCE 0.45f  // Where the sky is hidden, so much light of the surface's own colour takes its place.
#define GLOSS 0.3f
#define HAZE 0.15f  // The farthest atoms have so much of the background's colour.

FUNCTION Real lit_channel(Real tint, Real open, Real sky, Real lamp) {
  const Real albedo = tint * (1.0f / 255);
  return albedo * (sky * open / (1.0f - BOUNCE * albedo * (1.0f - open)) + lamp);
}

// Gives the linear colour at the hit of the ray from the `eye`. `directions` has the lamp's, and then the
// sky's.
FUNCTION struct Triple shade(const struct Ray* eye, struct Shapes shapes, struct View view,
                             GLOBAL const struct Point* directions) {
  const struct Triple normal = unit(eye->normal);
  const struct Triple to_lamp = triple_at(directions[0]);
  const struct Triple place = moved(eye->origin, eye->direction, fmin(eye->reach, spread(4 * view.front)));
  Real lamp = fmax(inner(normal, to_lamp), spread(0.0f));
  Real open = spread(1.0f);
  struct Ray ray = *eye;
  ray.origin = moved(place, normal, spread(view.lift));
  NO_UNROLL for (int i = view.has_shadows ? 0 : 1; i <= view.sky_rays; ++i) {
    // The normal plus a point on a sphere is a direction that is weighted by its cosine.
    ray.direction = i == 0 ? to_lamp : unit(moved(normal, triple_at(directions[i]), spread(0.999f)));
    ray.reach = inner(normal, ray.direction) > 0.0f ? spread(FAR_AWAY) : spread(-1.0f);
    trace(&ray, shapes, 0);
    if (i == 0) {
      lamp = ray.reach > 0.0f ? lamp : spread(0.0f);
    } else {
      open = ray.reach > 0.0f ? open : open - 1.0f / (float)view.sky_rays;
    }
  }
  Real gleam = fmax(inner(normal, unit(gap(eye->direction, to_lamp))), spread(0.5f));
  for (int i = 0; i < 6; ++i) gleam = gleam * gleam;
  open = open * sqrt(fmax(open, spread(0.0f)));  // This deepens the hollows.
  const Real sky = SKY_LIGHT * (1.0f + SKY_FROM_ABOVE * normal.y - RIM_SHADE * (1.0f - normal.z));
  const struct Triple matt = triple(lit_channel(eye->colour.x, open, sky, LAMP_LIGHT * lamp),
                                    lit_channel(eye->colour.y, open, sky, LAMP_LIGHT * lamp),
                                    lit_channel(eye->colour.z, open, sky, LAMP_LIGHT * lamp));
  const struct Triple lit = moved(matt, thrice(gleam), GLOSS * lamp);
  const struct Triple clipped =
      triple(fmin(lit.x, spread(1.0f)), fmin(lit.y, spread(1.0f)), fmin(lit.z, spread(1.0f)));
  const Real depth = 0.5f - place.z * (0.5f / view.front);
  return moved(clipped, gap(clipped, thrice(spread(view.background))), HAZE * depth * depth * depth);
}

// For each sample, `pattern` has its offset in the pixel and then the directions that `shade` takes.
FUNCTION struct Pixel trace_pixel(struct Shapes shapes, struct View view, GLOBAL const struct Point* pattern,
                                  Real column, Real row) {
  const struct Triple none = thrice(spread(0.0f));
  struct Triple sum = none;
  Real hits = spread(0.0f);
  for (int sample = 0; sample < view.samples; ++sample, pattern += 2 + view.sky_rays) {
    const Real x = (column + (pattern->x - 0.5f * (float)view.columns)) * view.pixel;
    const Real y = ((0.5f * (float)view.rows - pattern->y) - row) * view.pixel;
    struct Ray eye = {triple(x, y, spread(2 * view.front)), triple(none.x, none.y, spread(-1.0f)),
                      spread(FAR_AWAY), none, none};
    trace(&eye, shapes, 1);
    if (!any_below(eye.reach, spread(FAR_AWAY))) continue;
    const Real is_hit = eye.reach < FAR_AWAY ? spread(1.0f) : spread(0.0f);
    sum = moved(sum, shade(&eye, shapes, view, pattern + 1), is_hit);
    hits = hits + is_hit;
  }
  // A square root is near enough to sRGB's curve, and the palette is squared to match.
  const struct Triple mean = times(sum, 1.0f / fmax(hits, spread(1.0f)));
  struct Pixel pixel;
  pixel.colour = triple(sqrt(fmax(mean.x, none.x)), sqrt(fmax(mean.y, none.y)), sqrt(fmax(mean.z, none.z)));
  pixel.opacity = hits / (float)view.samples;
  if (view.is_opaque) {
    pixel.colour =
        moved(times(pixel.colour, pixel.opacity), thrice(spread(view.background)), 1.0f - pixel.opacity);
    pixel.opacity = spread(1.0f);
  }
  return pixel;
}

FUNCTION unsigned byte_of(float share) { return ((unsigned)(510.0f * share) + 1) / 2; }
FUNCTION unsigned bytes_of(float red, float green, float blue, float opacity) {
  return byte_of(red) | byte_of(green) << 8 | byte_of(blue) << 16 | byte_of(opacity) << 24;
}

// NOLINTEND(modernize-avoid-c-style-cast)
