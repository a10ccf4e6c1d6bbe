---
- name: Plan for this host as its own builder
  ansible.builtin.include_role:
    name: tffleet.tensorflow.plan
    tasks_from: alone
    rolespec_validate: false
  vars:
    plan_of: builder
    plan_alone_for: "{{ 'build' if compile_until == 'compile' else 'provision' }}"

- name: Prepare the builds
  ansible.builtin.import_tasks: start.yml

- name: Wait for the wheels
  ansible.builtin.import_tasks: gather.yml
  when: compile_until == 'compile'

- name: Share them
  ansible.builtin.include_role:
    name: tffleet.tensorflow.rollout
    tasks_from: sync
  when: compile_until == 'compile'

- name: Report, and fail the host if anything went wrong
  tffleet.tensorflow.summary:
    of: host
  register: compile_result
