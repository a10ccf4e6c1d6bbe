---
- name: Provide NCCL
  ansible.builtin.include_role:
    name: tffleet.tensorflow.provision
    tasks_from: tool
    rolespec_validate: false
  vars:
    provision_tool: nccl
    provision_versions:
      cuda: "{{ cuda_version | default(cuda_provided | default(none)) }}"
      nccl: "{{ nccl_version | default(none) }}"

- name: Tell later tasks where it is
  ansible.builtin.set_fact:
    nccl_root: "{{ provision_report.places.nccl }}"
