---
# Says which hosts have which version of the package `tffleet_package`, or of every package.
- name: Probe
  ansible.builtin.import_playbook: survey.yml
  vars:
    tffleet_purpose: rollback

- name: List the packages
  hosts: all
  gather_facts: false
  strategy: linear
  tasks:
    - name: List the packages
      tffleet.tensorflow.list_packages:
        name: "{{ tffleet_package | default(omit) }}"
        output: "{{ tffleet_output | default(omit) }}"
      run_once: true # noqa: run-once[task]

- name: Summary
  ansible.builtin.import_playbook: summary.yml
