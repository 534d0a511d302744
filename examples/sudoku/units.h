// The rules of the game, in the C that the CPU loop and the GPU kernel share.
//
// A grid of order n has n * n cells to a side, stored row by row; 0 is a blank. A unit is a row, a column or
// a box. The rows are numbered first, then the columns, and then the boxes, which run in reading order.

#ifndef SUDOKU_UNITS_H
#define SUDOKU_UNITS_H

enum { max_order = 32, max_side = max_order * max_order };

#ifndef FUNCTION
#define FUNCTION inline
#endif

// Where in the grid a unit has its cell number `place`.
FUNCTION int cell_of(int order, int unit, int place) {
  const int side = order * order;
  const int number = unit % side;
  if (unit < side) return number * side + place;
  if (unit < 2 * side) return place * side + number;
  const int row = number / order * order + place / order;
  const int column = number % order * order + place % order;
  return row * side + column;
}

#endif
