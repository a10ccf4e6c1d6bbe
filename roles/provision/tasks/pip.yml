---
- name: Give pip to a host that must fetch wheels and has no other way to
  vars:
    provision_tool: pip
  block:
    - name: Install the distribution's package
      ansible.builtin.import_tasks: tool.yml
  rescue:
    - name: Leave it to the task that needs pip to report the host
      ansible.builtin.debug:
        msg: "{{ ansible_failed_result.msg | default('') }}"
