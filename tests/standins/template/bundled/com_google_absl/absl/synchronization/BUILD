cc_library(name = "graphcycles_internal", srcs = ["graphcycles.cc"], visibility = ["//visibility:public"])
