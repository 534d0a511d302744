// Each group finds the lowest value that its unit holds twice, or 0.
//
// Every cell writes its place into its value's slot. Of several cells with one value only one is left there,
// and the others notice.
KERNEL find_repeats(GLOBAL const unsigned short* cells, int order, int first_unit, GLOBAL int* repeats) {
  SHARED int holder[max_side + 1];
  SHARED int repeated[max_side + 1];
  const int side = order * order;
  const int unit = first_unit + GROUP_X;

  for (int place = THREAD; place < side; place += GROUP_THREADS) {
    holder[cells[cell_of(order, unit, place)]] = place;
    repeated[place + 1] = 0;
  }
  BARRIER();
  for (int place = THREAD; place < side; place += GROUP_THREADS) {
    const int value = cells[cell_of(order, unit, place)];
    if (holder[value] != place) repeated[value] = 1;
  }
  BARRIER();
  if (THREAD == 0) {
    int lowest = 0;
    for (int value = side; value > 0; --value) lowest = repeated[value] ? value : lowest;
    repeats[GROUP_X] = lowest;
  }
}
