---
# What an admin would write to build on every host. `builds` holds each host's answers and command.
- name: Build on each host
  hosts: all
  gather_facts: false
  vars:
    build: "{{ builds[inventory_hostname] }}"
    checkout: /home/tf/tensorflow
  tasks:
    - name: Check out the source
      ansible.builtin.git:
        repo: "{{ tf_source }}"
        version: "{{ tf_version }}"
        dest: "{{ checkout }}"
      environment:
        GIT_CONFIG_GLOBAL: "{{ git_config }}"

    - name: Configure
      ansible.builtin.command:
        argv: [./configure]
        chdir: "{{ checkout }}"
        creates: .tf_configure.bazelrc
      environment: "{{ {'TF_CUDA_PATHS': '/usr/local/cuda-10.1'} | combine(build.configure_env) }}"

    - name: Compile
      ansible.builtin.command:
        argv: "{{ [build.command[0], '--batch'] + build.command[1:] }}"
        chdir: "{{ checkout }}"
        creates: bazel-bin
      environment:
        CC: "{{ compiler }}"
