---
# Gives the report's verdict in one line, and fails unless that is OK. It reads `tffleet_prometheus`.
- name: Probe and verify
  ansible.builtin.import_playbook: verify.yml

- name: Check
  hosts: all
  gather_facts: false
  strategy: linear
  tasks:
    - name: Sum up
      ansible.builtin.import_role:
        name: tffleet.tensorflow.summary
        tasks_from: steps
        rolespec_validate: false # it would be one more task for every host
      vars:
        summary_output: "{{ tffleet_output | default('') }}"

    - name: Give the verdict
      tffleet.tensorflow.check:
        prometheus: "{{ tffleet_prometheus | default(omit) }}"
        output: "{{ tffleet_output | default(omit) }}"
      run_once: true # noqa: run-once[task]
      register: tffleet_check
      failed_when: tffleet_check.code | default(3) != 0
