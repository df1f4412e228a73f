# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Apart from k8s.py, since Ansible would parse it there each time that a task uses the lookup.
DOCUMENTATION:
  name: k8s
  short_description: Read Kubernetes objects, or facts about the cluster
  description:
    - Reads one object by name, or every object of a kind that the selectors match. A missing object gives an empty list.
    - It runs on the controller, under the C(environment) of its play, block and task.
      C(module_defaults) do not reach it.
    - Use C(query) to get a list however many objects there are. An unknown option is refused.
  author:
    - The ferrokube project (!UNKNOWN)
  extends_documentation_fragment:
    - ferrokube.core.connection
  options:
    cluster_info:
      description: Read the server's version or the names of its API groups, in place of any object.
      type: str
      choices: [version, api_groups]
    api_version:
      description: The group and version of O(kind). Without a group, the kind is looked for in every group.
      type: str
      default: v1
      aliases: [api, version]
    kind:
      description: The kind to read, or its plural, singular or short name. It is needed unless a definition gives it.
      type: str
    resource_name:
      description: The name of the one object to read. An empty text is refused, unless a selector narrows the list.
      type: str
      aliases: [name]
    namespace:
      description: The namespace to read. The default is all of them, or with a name the kubeconfig context's.
      type: str
    label_selector:
      description: Read only objects whose labels match this, such as C(app=web,tier!=db).
      type: str
    field_selector:
      description: Read only objects whose fields match this, such as C(status.phase=Running).
      type: str
    label_selectors:
      description: The same as O(label_selector) as a list, of which all must match.
      type: list
      elements: str
    field_selectors:
      description: The same as O(field_selector) as a list, of which all must match.
      type: list
      elements: str
    resource_definition:
      description:
        - Objects whose live versions to read, as a dictionary, a list, or YAML or JSON text.
        - Their API version, kind, name and namespace beat the options.
      type: raw
      aliases: [definition, inline]
    src:
      description: The path or the http(s) URL of a manifest to use as O(resource_definition).
      type: path
    recursive:
      description: Also read the subfolders of a folder in O(src).
      type: bool
      default: false

EXAMPLES: |
  - name: Show a Service's address
    ansible.builtin.debug:
      msg: "{{ lookup('ferrokube.core.k8s', kind='Service', namespace='shop', resource_name='web').spec.clusterIP }}"

  - name: Count the web Pods of all namespaces
    ansible.builtin.debug:
      msg: "{{ query('ferrokube.core.k8s', kind='Pod', label_selector='app=web') | length }}"

RETURN:
  _list:
    description: The objects, or the one answer to O(cluster_info).
    type: list
    elements: raw
