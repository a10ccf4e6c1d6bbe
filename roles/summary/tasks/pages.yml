---
- name: Say on each wheelhouse's page what is live
  tffleet.tensorflow.wheelhouse:
    action: describe
    wheelhouse: "{{ item.wheelhouse }}"
  delegate_to: "{{ item.host or inventory_hostname }}"
  become: false # files are written as the user who logs in
  loop: "{{ query('tffleet.tensorflow.planned', 'wheelhouses') }}"
