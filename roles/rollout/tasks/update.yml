---
- name: Provide pip
  ansible.builtin.include_role:
    name: tffleet.tensorflow.provision
    tasks_from: pip
    rolespec_validate: false
  when:
    - inventory_hostname in query('tffleet.tensorflow.planned', 'updaters')
    - lookup('tffleet.tensorflow.planned', 'lacks', 'python-venv')

- name: Put the updated wheels in the wheelhouse
  tffleet.tensorflow.update:

- name: Plan with the ids of these wheels
  tffleet.tensorflow.plan:
    purpose: again
    output: "{{ tffleet_output | default('') }}"
  when: lookup('tffleet.tensorflow.planned', 'leads')

- name: Share them
  ansible.builtin.include_tasks: sync.yml
  when: lookup('tffleet.tensorflow.planned', 'leads')
