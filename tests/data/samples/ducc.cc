// The transforms that TensorFlow's FFT kernels ask of ducc.
#include <algorithm>
#include <complex>

#include "ducc0/fft/fft.h"
#include "ducc0/fft/fft1d_impl.h"
#include "ducc0/fft/fftnd_impl.h"

void transform(std::complex<float>* values, size_t count) {
  ducc0::cfmav<std::complex<float>> in(values, {count});
  ducc0::vfmav<std::complex<float>> out(values, {count});
  ducc0::c2c(in, out, {0}, true, 1.0f);
}
