#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Generated from the Rust source by `make docs`.

DOCUMENTATION = r"""
attributes:
  check_mode:
    description: Predicts its result and changes nothing.
    support: full
  diff_mode:
    description: Shows what it changes.
    support: full
author:
- The ferrokube project (!UNKNOWN)
description:
- Run a Job now, wait for its end, and return its log.
- >-
  Each run of the task runs the Job, and so reports a change. A Job of the same name that
  has ended is replaced, and one that is still running fails the task. Check mode has the
  server check the Job, and runs nothing.
extends_documentation_fragment:
- ferrokube.core.connection
- ferrokube.core.source
module: k8s_job
notes:
- >-
  B(Replacing.) The Job of the last run is deleted only once the server has accepted a dry
  run of the new one. A suspended Job counts as running. Of two runs that start the same Job
  together, one fails.
- >-
  B(The log) is kept while the Job runs, so it is returned even if the cluster deletes the
  Pod, as it does after C(activeDeadlineSeconds) or with a C(ttlSecondsAfterFinished) of 0.
  It is that of one container in one Pod, and may have 256 MB. For a Job of several Pods, read
  the others with M(ferrokube.core.k8s_log). A log that cannot be read gets a warning, and
  does not fail the task.
- >-
  B(Secrets.) Where Ansible prints the log, after a failure, with C(-v) or as progress, it
  is masked for the Secrets that the Pod refers to. If the account may not read those, the
  log is not printed. It is always true in C(register).
- >-
  B(A CronJob's Job) is the one that C(kubectl create job --from) makes, and counts in the
  CronJob's history. Unlike kubectl, the task fails while the CronJob has an active Job and a
  C(concurrencyPolicy) of C(Forbid) or C(Replace). The CronJob does not wait for the task's
  Job in turn.
options:
  container:
    description:
    - >-
      The container whose log is returned, unless another has failed. The default is the one
      that the Pod's annotation C(kubectl.kubernetes.io/default-container) names, or else its first.
    type: str
  from_cronjob:
    description:
    - The name of a CronJob, whose template gives the Job.
    - Cannot be given with C(resource_definition).
    - Cannot be given with C(src).
    - Cannot be given with C(template).
    type: str
  name:
    description:
    - >-
      The Job's name. A definition's own name wins. With C(from_cronjob), the default is the
      CronJob's name and C(-manual).
    type: str
  namespace:
    description:
    - >-
      The Job's namespace. A definition's own namespace wins. The default is the kubeconfig
      context's.
    type: str
  template:
    description:
    - "A Jinja template of a manifest, on the controller: a path, a dictionary, or a list of these."
    - >-
      A dictionary has C(path), and may have C(variable_start_string), C(variable_end_string),
      C(block_start_string), C(block_end_string), C(trim_blocks), C(lstrip_blocks) and
      C(newline_sequence), as in C(ansible.builtin.template).
    - Cannot be given with C(resource_definition).
    - Cannot be given with C(src).
    type: raw
  wait:
    default: true
    description:
    - Wait until the Job has completed or failed. Without the wait there is no C(rc) and no log.
    type: bool
  wait_sleep:
    default: 5
    description:
    - The seconds between polls, for an account that may not watch.
    type: int
  wait_timeout:
    default: 600
    description:
    - >-
      The seconds after which the wait fails. The Job runs on; its own C(activeDeadlineSeconds)
      would stop it.
    type: int
short_description: Run a Job now, wait for its end, and return its log
"""

EXAMPLES = r"""
- name: Migrate the database
  ferrokube.core.k8s_job:
    namespace: shop
    name: migrate
    definition:
      spec:
        backoffLimit: 0
        template:
          spec:
            restartPolicy: Never
            containers:
              - name: migrate
                image: registry.example.com/shop:1.4.2
                command: [./manage, migrate]
  register: migration
  changed_when: "'No migrations to apply' not in migration.log"

- name: Run the nightly backup now
  ferrokube.core.k8s_job:
    namespace: shop
    from_cronjob: backup
    wait_timeout: 3600
"""

RETURN = r"""
diagnosis:
  description:
  - "After a failed wait: the object's C(kind), C(namespace), C(name) and C(state), the likeliest C(cause),
     its C(finalizers), its unready C(pods) (C(name), C(container), C(reason), C(message), C(exit_code),
     C(log)) and recent warning C(events)."
  returned: when it applies
  type: dict
diff:
  description:
  - In diff mode, the Job that is replaced and the new one, as YAML.
  returned: when it applies
  type: raw
duration:
  description:
  - The seconds spent waiting.
  returned: when it applies
  type: int
log:
  description:
  - The log. Bytes that are not UTF-8 become U+FFFD. In check mode it is empty.
  returned: when it applies
  type: str
log_lines:
  description:
  - The lines of C(log).
  elements: str
  returned: when it applies
  type: list
name:
  description:
  - The Job's name, which for C(generateName) is new in each run.
  returned: success
  type: str
pod:
  description:
  - "The name of the Pod whose log is returned: the newest that ended as the Job has."
  returned: when it applies
  type: str
rc:
  description:
  - >-
    0 if the Job has completed, and otherwise the exit code of the container that failed, if
    one has.
  returned: when it applies
  type: int
reason:
  description:
  - >-
    The HTTP reason with which the server refused a request, such as C(Conflict) or
    C(Forbidden).
  returned: when it applies
  type: str
result:
  description:
  - The Job as it was last seen.
  returned: success
  type: dict
"""
