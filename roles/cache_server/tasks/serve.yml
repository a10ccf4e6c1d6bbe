---
- name: Make its folders
  ansible.builtin.file:
    path: "{{ cache_server_folder }}/{{ item }}"
    state: directory
    owner: "{{ cache_server_system.user }}"
    mode: u+rwx,go-w # an admin may have closed them further
    setype: httpd_sys_rw_content_t # counts only under SELinux
  loop: [entries, uploads]

- name: Hash the password
  ansible.builtin.command:
    # A salt that stays the same keeps a second run from changing the file.
    argv: [openssl, passwd, "-6", -stdin, -salt, "{{ ((ansible_facts.machine_id | default(inventory_hostname)) | hash('sha256'))[:16] }}"]
    stdin: "{{ cache_server_parts[1] }}"
  register: cache_server_hash
  changed_when: false
  check_mode: false
  no_log: true

- name: Store it for nginx
  ansible.builtin.copy:
    dest: "{{ cache_server_passwords }}"
    content: "{{ cache_server_parts[0] }}:{{ cache_server_hash.stdout }}\n"
    owner: "{{ cache_server_system.user }}"
    mode: "0400"
  no_log: true

- name: See whether systemd runs
  ansible.builtin.stat:
    path: /run/systemd/system
  register: cache_server_systemd

- name: Serve the site
  block:
    - name: Add the site
      ansible.builtin.template:
        src: site.conf.j2
        dest: "{{ cache_server_site }}"
        mode: "0644"
      register: cache_server_added

    - name: Start nginx
      ansible.builtin.service:
        name: nginx
        state: started
        enabled: true
        use: "{{ cache_server_init }}"

    - name: Have nginx take the site # noqa: no-handler
      ansible.builtin.service:
        name: nginx
        state: reloaded
        use: "{{ cache_server_init }}"
      when: cache_server_added is changed and not ansible_check_mode

    - name: See that it answers, and refuses a write without the credential
      ansible.builtin.uri:
        url: "{{ 'https' if cache_server_certificate else 'http' }}://127.0.0.1:{{ cache_server_port }}/cas/{{ '' | hash('sha256') }}"
        method: PUT
        status_code: 401
        use_proxy: false
        use_netrc: false
        validate_certs: false # it names the host, not this address
      register: cache_server_answer
      until: cache_server_answer.status == 401
      retries: 5
      delay: 1
  # A site that nginx cannot serve would stop its next start, and the host's other sites with it.
  rescue:
    - name: Put back the site that was there
      ansible.builtin.copy:
        dest: "{{ cache_server_site }}"
        content: "{{ cache_server_earlier_text }}"
        mode: "0644"
      when: cache_server_can_go_back | bool

    - name: Or take it out
      ansible.builtin.file:
        path: "{{ cache_server_site }}"
        state: absent
      when: not cache_server_can_go_back | bool

    - name: Have a running nginx forget it
      ansible.builtin.command:
        argv: [/usr/sbin/nginx, -s, reload]
      register: cache_server_forgot
      changed_when: cache_server_forgot.rc == 0
      failed_when: false

    - name: Say why
      ansible.builtin.fail:
        msg: >-
          bad-setting: nginx on {{ inventory_hostname }} cannot serve the cache on port {{ cache_server_port }}, so the site was
          {{ 'put back as it was' if cache_server_can_go_back | bool else 'taken out' }}: {{ ansible_failed_result.msg | default('') }}
          Remedy: Check the certificate and its key, and read /var/log/nginx/error.log. SELinux denies nginx most ports,
          9090 among them: set cache_server_port to 8008, and name that in tf_remote_cache.

- name: Install the script that bounds its size
  ansible.builtin.copy:
    src: "{{ role_path | dirname | dirname }}/plugins/module_utils/build/trim.py"
    dest: "{{ cache_server_trim }}"
    mode: "0644"

- name: Run that every ten minutes
  ansible.builtin.template:
    src: cron.j2
    dest: /etc/cron.d/tffleet-cache
    mode: "0644"

- name: Start cron
  ansible.builtin.service:
    name: "{{ cache_server_system.cron }}"
    state: started
    enabled: true
    use: "{{ cache_server_init }}"
