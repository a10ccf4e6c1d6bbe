---
# Gives the hosts, and the builders that they name, their tools and source, and compiles nothing.
- name: Probe and plan
  ansible.builtin.import_playbook: survey.yml
  vars:
    tffleet_purpose: provision

- name: Provision the hosts
  hosts: "{{ query('tffleet.tensorflow.planned', 'delegating_hosts', 'provision') }}"
  gather_facts: false
  strategy: free
  tags: provision
  tasks:
    - name: Provision the hosts
      ansible.builtin.import_role:
        name: tffleet.tensorflow.compile
        tasks_from: start
        rolespec_validate: false
      vars:
        compile_until: provision

- name: Summary
  ansible.builtin.import_playbook: summary.yml
