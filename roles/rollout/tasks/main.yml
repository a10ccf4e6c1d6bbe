---
- name: Plan, unless that has been done
  ansible.builtin.include_role:
    name: tffleet.tensorflow.plan
    tasks_from: alone
    rolespec_validate: false
  vars:
    plan_of: host
    plan_alone_for: rollout
  when: not lookup('tffleet.tensorflow.planned', 'covers', inventory_hostname)

- name: Collect the builds that have finished
  ansible.builtin.include_role:
    name: tffleet.tensorflow.compile
    tasks_from: gather
    rolespec_validate: false
  when: lookup('tffleet.tensorflow.planned', 'alone')

- name: Provide pip
  ansible.builtin.include_role:
    name: tffleet.tensorflow.provision
    tasks_from: pip
    rolespec_validate: false
  when:
    - inventory_hostname in query('tffleet.tensorflow.planned', 'resolvers')
    - lookup('tffleet.tensorflow.planned', 'lacks', 'python-venv')

- name: Put adopted wheels and their dependencies in the wheelhouse
  tffleet.tensorflow.adopt:
  when: inventory_hostname in query('tffleet.tensorflow.planned', 'resolvers')

- name: Plan with the ids of these wheels
  tffleet.tensorflow.plan:
    purpose: again
  when: lookup('tffleet.tensorflow.planned', 'leads') and query('tffleet.tensorflow.planned', 'resolvers') != ['!all']

- name: Share wheels
  ansible.builtin.include_tasks: sync.yml
  when: lookup('tffleet.tensorflow.planned', 'leads')

- name: Keep what was updated up to date
  ansible.builtin.include_tasks: update.yml
  when: query('tffleet.tensorflow.planned', 'updaters') != ['!all']

- name: Install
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
  register: rollout_result
