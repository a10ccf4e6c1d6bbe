---
# A rollout in which the dependencies that `tffleet_packages` names take the newest versions that fit.
- name: Update and install
  ansible.builtin.import_playbook: rollout.yml
  vars:
    tffleet_update: "{{ tffleet_packages | mandatory }}"
