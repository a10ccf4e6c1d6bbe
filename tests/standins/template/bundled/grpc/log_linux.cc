#include <sys/syscall.h>
#include <unistd.h>

// glibc 2.30 declares a function of this name.
static long gettid() { return syscall(SYS_gettid); }

long thread_number() { return gettid(); }
