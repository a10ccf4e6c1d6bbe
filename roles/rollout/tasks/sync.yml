---
- name: Give each wheelhouse the wheels that it lacks
  tffleet.tensorflow.wheelhouse:
    action: sync
    wheelhouse: "{{ item.wheelhouse }}"
  delegate_to: "{{ item.host or inventory_hostname }}"
  become: false # files are sent as the user who logs in
  loop: "{{ query('tffleet.tensorflow.planned', 'wheelhouses') }}"
