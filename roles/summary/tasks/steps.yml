---
- name: Sum up
  tffleet.tensorflow.summary:
    output: "{{ summary_output }}"
  run_once: true # noqa: run-once[task]

- name: Renew the wheelhouses' pages
  ansible.builtin.import_tasks: pages.yml
  run_once: true # noqa: run-once[task]
