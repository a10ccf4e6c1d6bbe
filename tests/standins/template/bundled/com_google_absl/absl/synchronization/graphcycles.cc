// From GCC 11 on, this does not bring <limits>.
#include <algorithm>

int most_nodes() { return std::numeric_limits<int>::max(); }
