"""What a build takes from its host."""

_LINKED = {"org_sqlite": "sqlite3"}
_FOLDERS = ["bin", "include", "lib", "nvml", "nvvm"]

def _system_libraries(ctx):
    names = [name for name in ctx.os.environ.get("TF_SYSTEM_LIBS", "").split(",") if name]
    options = ["-Wl,--no-as-needed"] + ["-l" + _LINKED[name] for name in names] if names else []
    ctx.file("BUILD", 'cc_library(name = "all_of_them", linkopts = %r, visibility = ["//visibility:public"])' % options)

system_libraries = repository_rule(_system_libraries, environ = ["TF_SYSTEM_LIBS"])

def _local_cuda(ctx):
    root = ctx.os.environ.get("LOCAL_CUDA_PATH")
    for folder in _FOLDERS if root else []:
        if not ctx.path(root + "/" + folder).exists:
            fail("%s/%s directory doesn't exist!" % (root, folder))
    ctx.file("BUILD", 'filegroup(name = "toolkit", visibility = ["//visibility:public"])')
    if native.bazel_version >= "7":
        ctx.file("flag.bzl", "flag = rule(lambda ctx: [], build_setting = config.bool(flag = True))")
        ctx.file("BUILD", 'load(":flag.bzl", "flag")\nflag(name = "enable_cuda", build_setting_default = False)\n' + ctx.read("BUILD"))
        ctx.file("crosstool/BUILD", 'alias(name = "toolchain", actual = "@local_config_cc//:toolchain", visibility = ["//visibility:public"])')

local_cuda = repository_rule(_local_cuda, environ = ["LOCAL_CUDA_PATH"])
