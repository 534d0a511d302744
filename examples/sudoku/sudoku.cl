// Each group finds the lowest value that its unit holds twice, or 0. Its threads count the values together.
KERNEL find_repeats(GLOBAL const unsigned short* cells, int order, int first_unit, GLOBAL int* repeats) {
  SHARED int counts[max_side + 1];
  const int side = order * order;
  const int unit = first_unit + GROUP_X;

  for (int value = THREAD; value <= side; value += GROUP_THREADS) counts[value] = 0;
  BARRIER();
  for (int place = THREAD; place < side; place += GROUP_THREADS)
    atomic_add(&counts[cells[cell_of(order, unit, place)]], 1);
  BARRIER();
  if (THREAD == 0) {
    int lowest = 0;
    for (int value = side; value > 0; --value) lowest = counts[value] > 1 ? value : lowest;
    repeats[GROUP_X] = lowest;
  }
}
