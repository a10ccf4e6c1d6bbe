---
- name: Load the settings
  tffleet.tensorflow.load_settings:
  run_once: true # noqa: run-once[task]

- name: Probe the hosts
  tffleet.tensorflow.probe:
    host: "{{ inventory_hostname }}"

- name: Probe the builders outside the limit
  tffleet.tensorflow.probe:
    host: "{{ item }}"
  delegate_to: "{{ item }}"
  loop: "{{ query('tffleet.tensorflow.planned', 'outsiders') }}"
  run_once: true # noqa: run-once[task]

- name: Read the shared wheelhouses
  tffleet.tensorflow.wheelhouse:
    action: read
    wheelhouse: "{{ item.wheelhouse }}"
  delegate_to: "{{ item.host }}"
  become: false
  loop: "{{ query('tffleet.tensorflow.planned', 'shared_wheelhouses') }}"
  run_once: true # noqa: run-once[task]

- name: Plan
  tffleet.tensorflow.plan:
    purpose: "{{ plan_purpose }}"
    update: "{{ plan_update }}"
    output: "{{ plan_output }}"
  run_once: true # noqa: run-once[task]
