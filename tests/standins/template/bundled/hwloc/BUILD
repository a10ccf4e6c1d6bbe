cc_library(name = "hwloc", srcs = ["topology.c"], visibility = ["//visibility:public"])
