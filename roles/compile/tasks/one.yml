---
# `compile_until` is source, provision, configure, pack or compile.
- name: Take one build as far as was asked
  vars:
    tffleet_order: "{{ lookup('tffleet.tensorflow.planned', 'order', compile_key) }}"
    # In check mode, what an earlier step would have made is not there.
    tffleet_ready: "{{ compile_until != 'source' and source_result.checkout is not none and provision_result.toolchain is not none }}"
    tffleet_results:
      - "{{ provision_lacking }}"
      - "{{ provision_installed }}"
      - "{{ source_result }}"
      - "{{ provision_result }}"
      - "{{ dependencies_result }}"
      - "{{ dependencies_source }}"
      - "{{ dependencies_tools }}"
      - "{{ configure_result }}"
  # Ansible would drop this host, or end the playbook, for the sake of one builder.
  ignore_unreachable: true
  block:
    # What a task registers lasts for the whole run, and a build that fails early leaves the rest as it was.
    - name: Forget the results of the build before # noqa: var-naming[no-role-prefix]
      ansible.builtin.set_fact:
        provision_lacking: {}
        provision_installed: {}
        source_result: {}
        provision_result: {}
        dependencies_result: {}
        dependencies_source: {}
        dependencies_tools: {}
        configure_result: {}

    - name: Prepare the build
      when: not tffleet_order.begun
      block:
        - name: Share tffleet's folder with tf_group
          tffleet.tensorflow.share:
            home: "{{ tffleet_order.home }}"
            group: "{{ tffleet_order.group }}"
          delegate_to: "{{ tffleet_order.builder }}"
          when: tffleet_order.group is not none

        - name: Send the bundle
          ansible.builtin.import_role:
            name: tffleet.tensorflow.bundle
            rolespec_validate: false
          vars:
            bundle_order: "{{ tffleet_order }}"
          when: tffleet_order.bundle is not none

        - name: Install system packages
          ansible.builtin.import_role:
            name: tffleet.tensorflow.provision
            tasks_from: packages
            rolespec_validate: false
          vars:
            provision_order: "{{ tffleet_order }}"

        - name: Check out the source
          ansible.builtin.import_role:
            name: tffleet.tensorflow.source
            tasks_from: order
            rolespec_validate: false
          vars:
            source_order: "{{ tffleet_order }}"

        - name: Provide the tools that the checkout asks for
          ansible.builtin.import_role:
            name: tffleet.tensorflow.provision
            rolespec_validate: false
          vars:
            provision_order: "{{ tffleet_order }}"
            provision_needs: "{{ tffleet_order | tffleet.tensorflow.needs(source_result.checkout) }}"
          when: compile_until != 'source'

        - name: Say what went where
          tffleet.tensorflow.provisioned:
            order: "{{ tffleet_order }}"
            packages: "{{ provision_installed }}"
            source: "{{ source_result }}"
            tools: "{{ provision_result }}"

        - name: Resolve the wheel's dependencies, and prepare those that must be built
          ansible.builtin.import_role:
            name: tffleet.tensorflow.dependencies
            rolespec_validate: false
          vars:
            dependencies_order: "{{ tffleet_order }}"
            dependencies_checkout: "{{ source_result.checkout }}"
            dependencies_toolchain: "{{ provision_result.toolchain }}"
          when: tffleet_ready | bool

        - name: Configure
          ansible.builtin.import_role:
            name: tffleet.tensorflow.configure
            tasks_from: order
            rolespec_validate: false
          vars:
            configure_order: "{{ tffleet_order }}"
            configure_job: >-
              {{ tffleet_order | tffleet.tensorflow.job(source_result.checkout, provision_result.toolchain, tffleet_io) }}
            tffleet_io:
              packages: "{{ dependencies_result.companions }}"
              checkout: "{{ dependencies_source.checkout | default(none) }}"
              toolchain: "{{ dependencies_tools.toolchain | default(none) }}"
          when:
            - compile_until != 'provision' and tffleet_ready | bool
            - not (ansible_check_mode and (dependencies_source is changed or dependencies_tools is changed))

        - name: Pack what it has downloaded
          ansible.builtin.import_role:
            name: tffleet.tensorflow.bundle
            tasks_from: pack
            rolespec_validate: false
          vars:
            bundle_order: "{{ tffleet_order }}"
            bundle_needs: "{{ tffleet_order | tffleet.tensorflow.needs(source_result.checkout) }}"
          when: compile_until == 'pack'

        - name: Stop if the builder was lost on the way
          ansible.builtin.fail:
          when: tffleet_results | selectattr('unreachable', 'defined') | list | length > 0

    - name: Submit the build
      ansible.builtin.import_tasks: order.yml
      vars:
        compile_order: "{{ tffleet_order }}"
      when: compile_until == 'compile'

  rescue:
    - name: Give up this build and go on with the others
      tffleet.tensorflow.abandon:
        id: "{{ compile_key }}"
        failure: "{{ ansible_failed_result }}"
        step: "{{ ansible_failed_task.name }}"
        earlier: "{{ tffleet_results }}"
