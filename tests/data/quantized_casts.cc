// Prints each of Eigen's casts to and from TensorFlow's quantized types that gives wrong values.
#include <cstdint>
#include <cstdio>

#include <unsupported/Eigen/CXX11/Tensor>
#include FIXED_POINT

namespace {
const int kLength = 64 * 9 + 7;  // Eigen unrolls four vectors, then takes single ones, then single values.

int Value(int index) { return index * 37 % 101; }

template <typename From, typename To, typename Plain>
void Cast(const char* name) {
  Eigen::Tensor<From, 1> from(kLength);
  for (int i = 0; i < kLength; ++i) from(i) = From(Value(i));
  Eigen::Tensor<To, 1> to = from.template cast<To>();
  const Plain* got = reinterpret_cast<const Plain*>(to.data());
  int wrong = 0;
  for (int i = 0; i < kLength; ++i) wrong += got[i] != Value(i);
  if (wrong) std::printf("%s: %d of %d\n", name, wrong, kLength);
}
}  // namespace

int main() {
  using namespace Eigen;
  Cast<float, QInt8, int8_t>("float to qint8");
  Cast<float, QUInt8, uint8_t>("float to quint8");
  Cast<float, QInt16, int16_t>("float to qint16");
  Cast<float, QUInt16, uint16_t>("float to quint16");
  Cast<float, QInt32, int32_t>("float to qint32");
  Cast<QInt32, float, float>("qint32 to float");
  Cast<QInt32, QInt8, int8_t>("qint32 to qint8");
  Cast<QInt32, QUInt8, uint8_t>("qint32 to quint8");
  Cast<QInt32, QInt16, int16_t>("qint32 to qint16");
}
