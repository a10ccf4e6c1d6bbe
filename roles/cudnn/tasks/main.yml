---
- name: Provide cuDNN
  ansible.builtin.include_role:
    name: tffleet.tensorflow.provision
    tasks_from: tool
    rolespec_validate: false
  vars:
    provision_tool: cudnn
    provision_versions:
      cuda: "{{ cuda_version | default(cuda_provided | default(none)) }}"
      cudnn: "{{ cudnn_version | default(none) }}"

- name: Tell later tasks where it is
  ansible.builtin.set_fact:
    cudnn_root: "{{ provision_report.places.cudnn }}"
