"""Small sources on the libraries that TensorFlow bundles.

Each takes seconds to compile, and uses the parts of its library that a compiler, a CPU's flags or a CUDA has broken in
some release. They keep to the interfaces that every release from 2.13 has.
"""

# Products, casts and reductions in each of the floating-point types, which reach Eigen's code for the CPU's vectors.
EIGEN = """#include "Eigen/Core"
#include "unsupported/Eigen/CXX11/Tensor"

template <typename T>
float through(const Eigen::Tensor<float, 2>& given) {
  Eigen::Tensor<T, 2> values = given.cast<T>();
  Eigen::array<Eigen::IndexPair<int>, 1> axes = {{Eigen::IndexPair<int>(1, 0)}};
  Eigen::Tensor<T, 2> product = values.contract(values, axes);
  Eigen::Tensor<T, 0> total = (-product.tanh() + values.exp() * values.constant(T(2))).sum();
  Eigen::Matrix<T, Eigen::Dynamic, 1> row = Eigen::Matrix<T, Eigen::Dynamic, 1>::Constant(given.size(), total());
  Eigen::Matrix<float, Eigen::Dynamic, 1> widened = row.template cast<float>();
  return widened.sum();
}

float in_each_type(const Eigen::Tensor<float, 2>& given);
float in_each_type(const Eigen::Tensor<float, 2>& given) {
  return through<float>(given) + through<Eigen::half>(given) + through<Eigen::bfloat16>(given);
}
"""
# The container's header comes first, so that no other brings what it forgets to include.
ABSEIL = """#include "absl/container/internal/container_memory.h"

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_format.h"

std::string counted(const std::string& word);
std::string counted(const std::string& word) {
  absl::flat_hash_map<std::string, int> counts;
  return absl::StrFormat("%s: %d", word, ++counts[word]);
}
"""
