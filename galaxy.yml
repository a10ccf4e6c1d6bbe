---
namespace: tffleet
name: tensorflow
version: 0.2.0
readme: README.md
authors:
  - The tffleet maintainers
description: Build TensorFlow from source once for each kind of machine in a fleet, and install it everywhere
license:
  - GPL-3.0-or-later
tags: [application, infrastructure, linux, tensorflow, bazel]
dependencies: {}
build_ignore:
  - .*
  - "*.tar.gz"
  - "*/__pycache__"
  - ansible.cfg
  - benchmarks
  - build.yml
  - collections
  - dist
  - pyproject.toml
  - scripts
  - src
  - tests
  - vars_plugins
