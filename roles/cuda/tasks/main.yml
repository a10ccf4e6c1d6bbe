---
- name: Provide the CUDA toolkit
  ansible.builtin.include_role:
    name: tffleet.tensorflow.provision
    tasks_from: tool
    rolespec_validate: false
  vars:
    provision_tool: cuda
    provision_versions:
      cuda: "{{ cuda_version | default(none) }}"

- name: Tell later tasks where it is
  ansible.builtin.set_fact:
    cuda_root: "{{ provision_report.places.cuda }}"
    cuda_provided: "{{ provision_request.needs.cuda.version }}"
