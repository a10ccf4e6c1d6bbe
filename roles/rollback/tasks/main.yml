---
- name: Plan, unless that has been done
  ansible.builtin.include_role:
    name: tffleet.tensorflow.plan
    tasks_from: alone
    rolespec_validate: false
  vars:
    plan_of: host
    plan_alone_for: rollback
  when: not lookup('tffleet.tensorflow.planned', 'covers', inventory_hostname)

- name: Roll back
  ansible.builtin.import_tasks: steps.yml

- name: Renew the wheelhouses' pages
  ansible.builtin.include_role:
    name: tffleet.tensorflow.summary
    tasks_from: pages
    rolespec_validate: false
  when: lookup('tffleet.tensorflow.planned', 'leads')

- name: Report, and fail the host if anything went wrong
  tffleet.tensorflow.summary:
    of: host
  register: rollback_result
