---
# Probes the hosts and tries their live installs.
- name: Probe
  ansible.builtin.import_playbook: survey.yml
  vars:
    tffleet_purpose: status

- name: Verify
  hosts: "{{ query('tffleet.tensorflow.pending', 'statuses') }}"
  gather_facts: false
  tasks:
    - name: Verify
      ansible.builtin.import_role:
        name: tffleet.tensorflow.status
        tasks_from: steps
        rolespec_validate: false # it would be one more task for every host
