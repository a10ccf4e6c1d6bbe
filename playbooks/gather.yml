---
- name: Wait for the builds
  hosts: "{{ query('tffleet.tensorflow.planned', 'delegating_hosts', 'build', 'rollout') }}"
  gather_facts: false
  strategy: free
  tags: always
  tasks:
    - name: Collect from each builder
      ansible.builtin.import_role:
        name: tffleet.tensorflow.compile
        tasks_from: gather
        rolespec_validate: false

- name: Bring the builds that get extra packages
  hosts: "{{ query('tffleet.tensorflow.planned', 'uploaders', 'early') }}"
  gather_facts: false
  tags: install
  tasks:
    - name: Give each wheelhouse the wheels that it lacks
      ansible.builtin.import_role:
        name: tffleet.tensorflow.rollout
        tasks_from: sync
        rolespec_validate: false

- name: Adopt wheels
  hosts: "{{ query('tffleet.tensorflow.planned', 'resolvers') }}"
  gather_facts: false
  strategy: linear
  tags: install
  tasks:
    - name: Provide pip
      ansible.builtin.include_role:
        name: tffleet.tensorflow.provision
        tasks_from: pip
        rolespec_validate: false
      when: lookup('tffleet.tensorflow.planned', 'lacks', 'python-venv')

    - name: Put each wheel and its dependencies in the wheelhouse
      tffleet.tensorflow.adopt:

    - name: Plan with the ids of these wheels
      tffleet.tensorflow.plan:
        purpose: again
        output: "{{ tffleet_output | default('') }}"
      run_once: true # noqa: run-once[task]

- name: Share wheels
  hosts: "{{ query('tffleet.tensorflow.planned', 'uploaders') }}"
  gather_facts: false
  tags: always
  tasks:
    - name: Give each wheelhouse the wheels that it lacks
      ansible.builtin.import_role:
        name: tffleet.tensorflow.rollout
        tasks_from: sync
        rolespec_validate: false

- name: Update dependencies
  hosts: "{{ query('tffleet.tensorflow.planned', 'updaters') }}"
  gather_facts: false
  strategy: linear
  tags: install
  tasks:
    - name: Update dependencies
      ansible.builtin.import_role:
        name: tffleet.tensorflow.rollout
        tasks_from: update
        rolespec_validate: false
