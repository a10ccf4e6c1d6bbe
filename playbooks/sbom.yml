---
# Writes the bill of materials of `tffleet_of`, which is a host or a build's id, to the file `tffleet_sbom`.
# It also reads `tffleet_environments`.
- name: Probe
  ansible.builtin.import_playbook: survey.yml
  vars:
    tffleet_purpose: status

- name: Make the bill of materials
  hosts: all
  gather_facts: false
  strategy: linear
  tasks:
    - name: Bring the wheels, which state the licences
      ansible.builtin.include_role:
        name: tffleet.tensorflow.rollout
        tasks_from: sync
        rolespec_validate: false
      when:
        - query('tffleet.tensorflow.planned', 'shared_wheelhouses') | length > 0
        - inventory_hostname in query('tffleet.tensorflow.planned', 'uploaders')

    - name: Make the bill of materials
      tffleet.tensorflow.sbom:
        of: "{{ tffleet_of | default(omit) }}"
        environments: "{{ tffleet_environments | default([]) }}"
        dest: "{{ tffleet_sbom | default(omit if tffleet_output is defined else 'tffleet.cdx.json') }}"
        output: "{{ tffleet_output | default(omit) }}"
      run_once: true # noqa: run-once[task]
