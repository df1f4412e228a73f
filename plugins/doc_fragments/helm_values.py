# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Generated from the Rust source by `make docs`.


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  release_values:
    aliases:
    - values
    default: {}
    description:
    - Values for the chart. They beat C(values_files).
    type: dict
  set_values:
    description:
    - Single values, as helm's C(--set) and its siblings take them. They beat C(release_values).
    elements: dict
    suboptions:
      value:
        description:
        - >-
          Such as C(image.tag=1.2,hosts[0]=a). One of the type C(raw) is first unquoted as by a
          shell.
        - A C($NAME) whose variable is set is refused, except in the path of a C(file).
        required: true
        type: str
      value_type:
        choices:
        - raw
        - string
        - json
        - file
        default: raw
        description:
        - >-
          C(raw) gives booleans, nulls and whole numbers their types, C(string) keeps text, C(json)
          reads JSON, and C(file) takes the text of a file.
        type: str
    type: list
  values_files:
    default: []
    description:
    - "YAML files of values, each beating those before it: paths on the host, URLs, or what a plugin of
       helm's fetches."
    elements: str
    type: list
"""
