# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Generated from the Rust source by `make docs`.


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  recursive:
    default: false
    description:
    - >-
      Also read the subfolders of each folder in C(src), but for hidden ones. A kustomization
      in one is refused.
    type: bool
  resource_definition:
    aliases:
    - definition
    - inline
    description:
    - "One or more objects: a dictionary, a list, or YAML or JSON text."
    - Cannot be given with C(src).
    type: raw
  src:
    description:
    - A YAML or JSON manifest, by path or http(s) URL; a folder; or a list of these.
    - >-
      A folder gives its C(.yaml), C(.yml) and C(.json) files in name order, or else what
      kustomize or kubectl builds from its kustomization.
    - >-
      On a local connection a path is looked for as C(ansible.builtin.copy) does, and may be
      vaulted. On any other it is a path on the host.
    type: raw
"""
