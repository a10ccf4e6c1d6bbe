---
- name: Probe and plan
  hosts: all
  gather_facts: false
  tags: always
  strategy: linear
  tasks:
    - name: Probe and plan
      ansible.builtin.import_role:
        name: tffleet.tensorflow.plan
        rolespec_validate: false # it would be one more task for every host
      vars:
        plan_purpose: "{{ tffleet_purpose | default('plan') }}"
        plan_update: "{{ tffleet_update | default([]) }}"
        plan_output: "{{ tffleet_output | default('') }}"
