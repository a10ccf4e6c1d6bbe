---
- name: Answer configure's questions, and have Bazel check options and downloads
  tffleet.tensorflow.configure:
    job: "{{ configure_job }}"
    options: "{{ configure_order.options }}"
    network_names: "{{ configure_order.environment | list }}"
    wheelhouse: "{{ configure_order.wheelhouse }}"
    time_limit: "{{ configure_time_limit }}"
  delegate_to: "{{ configure_order.builder }}"
  environment: "{{ configure_order.environment }}"
  register: configure_result
