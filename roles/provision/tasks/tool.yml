---
- name: Work out what is wanted
  tffleet.tensorflow.request:
    tool: "{{ provision_tool }}"
    versions: "{{ provision_versions | default({}) }}"
  register: provision_request

- name: Provide it
  vars:
    provision_order: "{{ lookup('tffleet.tensorflow.planned', 'order', provision_request.key) }}"
    provision_needs: "{{ provision_request.needs }}"
  block:
    - name: Install system packages
      ansible.builtin.import_tasks: packages.yml

    - name: Provide what needs no root
      ansible.builtin.import_tasks: main.yml
      when: provision_tool not in ('packages', 'pip')

    - name: Say what went where
      tffleet.tensorflow.provisioned:
        order: "{{ provision_order }}"
        packages: "{{ provision_installed | default({}) }}"
        tools: "{{ provision_result }}"
      register: provision_report
