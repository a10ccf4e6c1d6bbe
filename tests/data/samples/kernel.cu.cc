// A GPU kernel on the headers that TensorFlow's own include.
#define EIGEN_USE_GPU
#include <memory>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_format.h"
#include "unsupported/Eigen/CXX11/Tensor"
#include "tensorflow/core/kernels/gpu_prim.h"

__global__ void twice(Eigen::half* values) { values[threadIdx.x] *= Eigen::half(2); }

std::string launch(Eigen::half* values, int count) {
  twice<<<1, count>>>(values);
  return absl::StrFormat("%d at %p", count, values);
}
