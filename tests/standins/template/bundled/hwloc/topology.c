/* glibc 2.32 has no such header. */
#include <sys/sysctl.h>

int node_count(void) { return 1; }
