---
# Says what each host should have, what it has and whether that works. It changes no install.
- name: Probe and verify
  ansible.builtin.import_playbook: verify.yml

- name: Summary
  ansible.builtin.import_playbook: summary.yml
