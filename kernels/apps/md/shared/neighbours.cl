// The neighbour search on a GPU. It follows formats/molecules/neighbours.hpp, and needs boxes.h ahead of it.
//
//   const struct Rows rows = rows_near(boxes, low, high);
//   for (int row = 0; row < rows.count; ++row) {
//     const struct Stretch stretch = stretch_of(boxes, starts, rows, row);
//     for (int i = stretch.begin; i < stretch.end; ++i) ... neighbours[i] ...
//   }
//
// That meets once each neighbour that is within reach of the box from `low` to `high`, and others that are
// not.

struct BoxRange {
  int first;
  int count;
};

struct Rows {
  struct BoxRange x, y, z;
  int count;
};

struct Stretch {
  int begin;
  int end;
};

FUNCTION struct BoxRange box_range(struct BoxAxis axis, float scale, float low, float high) {
  struct BoxRange range;
  range.first = (int)fmin(fmax((low - axis.low) * scale, 0.0f), (float)axis.last);
  const int last = (int)fmin(fmax((high - axis.low) * scale, 0.0f), (float)axis.last);
  range.count = min(last - range.first + 1, axis.size);
  return range;
}

FUNCTION struct Rows rows_near(GLOBAL const struct Boxes* boxes, float4 low, float4 high) {
  const float reach = boxes->reach;
  struct Rows rows;
  rows.x = box_range(boxes->x, boxes->scale, low.x - reach, high.x + reach);
  rows.y = box_range(boxes->y, boxes->scale, low.y - reach, high.y + reach);
  rows.z = box_range(boxes->z, boxes->scale, low.z - reach, high.z + reach);
  rows.x.first &= boxes->x.mask;
  if (rows.x.first + rows.x.count > boxes->x.size) {
    rows.x.first = 0;
    rows.x.count = boxes->x.size;
  }
  rows.count = rows.y.count * rows.z.count;
  return rows;
}

FUNCTION struct Stretch stretch_of(GLOBAL const struct Boxes* boxes, GLOBAL const int* starts,
                                   struct Rows rows, int row) {
  const int y = (rows.y.first + row % rows.y.count) & boxes->y.mask;
  const int z = (rows.z.first + row / rows.y.count) & boxes->z.mask;
  const int place = (z * boxes->y.size + y) * boxes->x.size + rows.x.first;
  struct Stretch stretch;
  stretch.begin = starts[place];
  stretch.end = starts[place + rows.x.count];
  return stretch;
}
