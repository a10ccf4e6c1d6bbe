---
# The whole job: probe, plan, build each distinct wheel once, install it everywhere.
- name: Probe and plan
  ansible.builtin.import_playbook: survey.yml
  vars:
    tffleet_purpose: tagged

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

- name: Start the builds
  hosts: "{{ query('tffleet.tensorflow.planned', 'delegating_hosts', 'build') }}"
  gather_facts: false
  strategy: free
  tags: build
  tasks:
    - name: Start the builds
      ansible.builtin.import_role:
        name: tffleet.tensorflow.compile
        tasks_from: start
        rolespec_validate: false
      vars:
        compile_until: compile

- name: Fill the wheelhouse
  ansible.builtin.import_playbook: gather.yml

- name: Install
  ansible.builtin.import_playbook: install.yml

- name: Summary
  ansible.builtin.import_playbook: summary.yml
