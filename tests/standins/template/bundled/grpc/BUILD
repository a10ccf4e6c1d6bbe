cc_library(name = "gpr", srcs = ["log_linux.cc"], visibility = ["//visibility:public"])
