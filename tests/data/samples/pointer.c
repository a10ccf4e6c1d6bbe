// XNNPACK's FP16 kernels of 2024 load a half through a pointer of another type.
#include <arm_neon.h>

uint16x8_t repeated(const _Float16* value) { return vld1q_dup_u16(value); }
