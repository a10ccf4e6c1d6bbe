// Lite's kernels pass one of NEON's vector types for another of the same size.
#include <arm_neon.h>

int8x8_t doubled(int32x2_t lanes) { return vadd_s8(lanes, lanes); }
