// A group traces a square of pixels, and a thread one of them.

KERNEL trace_pixels(GLOBAL const struct View* views, GLOBAL const struct Point* pattern,
                    GLOBAL const struct Node* nodes, GLOBAL const struct Ball* balls,
                    GLOBAL const struct Vertex* vertices, GLOBAL const unsigned* corners,
                    GLOBAL unsigned* pixels) {
  const struct View view = views[0];
  const int column = GROUP_X * TILE_PIXELS + THREAD % TILE_PIXELS;
  const int row = GROUP_Y * TILE_PIXELS + THREAD / TILE_PIXELS;
  if (column >= view.columns || row >= view.rows) return;
  const struct Shapes shapes = {nodes, balls, vertices, corners, view.has_triangles};
  const struct Pixel pixel = trace_pixel(shapes, view, pattern, (float)column, (float)row);
  pixels[row * view.columns + column] =
      bytes_of(pixel.colour.x, pixel.colour.y, pixel.colour.z, pixel.opacity);
}
