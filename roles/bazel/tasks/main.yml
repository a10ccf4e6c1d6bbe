---
- name: Provide one version of Bazel
  ansible.builtin.include_role:
    name: tffleet.tensorflow.provision
    tasks_from: tool
    rolespec_validate: false
  vars:
    provision_tool: bazel
    provision_versions:
      bazel: "{{ bazel_version | default(none) }}"

- name: Tell later tasks where it is
  ansible.builtin.set_fact:
    bazel_path: "{{ provision_report.places.bazel }}"
