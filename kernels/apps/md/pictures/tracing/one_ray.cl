// The words that rays.h needs, for a thread that traces one ray at a time.

typedef float Real;
#define NO_UNROLL _Pragma("unroll 1")

FUNCTION Real spread(float value) { return value; }
FUNCTION int any_below(Real one, Real other) { return one < other; }
