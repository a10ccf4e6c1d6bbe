"""Records the options that Bazel was given."""

def _build_options(ctx):
    out = ctx.actions.declare_file("build_options.json")
    cpp = ctx.fragments.cpp
    copts, cxxopts = (cpp.copts, cpp.cxxopts) if hasattr(cpp, "copts") else (cpp.compiler_options([]), [])
    defines = {name: value for name, value in ctx.var.items() if name.islower()}
    ctx.actions.write(out, str({"copts": copts, "cxxopts": cxxopts, "defines": defines}))
    return DefaultInfo(files = depset([out]))

build_options = rule(_build_options, fragments = ["cpp"])
