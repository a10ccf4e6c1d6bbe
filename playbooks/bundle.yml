---
# Gathers all that the hosts' builds download into the folder `tffleet_bundle_folder` on the controller.
# `tffleet_bundle_host` is the connected machine, by default the controller.
- name: Probe
  ansible.builtin.import_playbook: survey.yml
  vars:
    tffleet_purpose: status

- name: Plan the bundle
  hosts: all
  gather_facts: false
  strategy: linear
  tasks:
    - name: Find the builds that the bundle lacks
      tffleet.tensorflow.bundle:
        action: plan
        folder: "{{ tffleet_bundle_folder | default('') }}"
        host: "{{ tffleet_bundle_host | default('localhost') }}"
      delegate_to: "{{ tffleet_bundle_host | default('localhost') }}"
      run_once: true # noqa: run-once[task]

- name: Gather
  hosts: "{{ query('tffleet.tensorflow.planned', 'delegating_hosts') }}"
  gather_facts: false
  tasks:
    - name: Prepare and pack each build
      ansible.builtin.import_role:
        name: tffleet.tensorflow.compile
        tasks_from: start
        rolespec_validate: false
      vars:
        compile_until: pack
      when: not ansible_check_mode

    - name: Tidy up and report
      tffleet.tensorflow.bundle:
        action: finish
        output: "{{ tffleet_output | default('') }}"
      delegate_to: "{{ tffleet_bundle_host | default('localhost') }}"
