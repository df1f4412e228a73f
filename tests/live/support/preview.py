"""The tasks of one run in check mode, each of which is told what the earlier ones have foreseen."""

import json

from support.harness import Modules


class Preview(Modules):
    """Does for the binary what plugin_utils/preview.py does. A task with `check=False` runs for real."""

    def __init__(self, home, namespace, is_whole_run=True):
        super().__init__(home, namespace)
        self.is_whole_run = is_whole_run
        self.known = {}

    def call(self, module, check=True, **options):
        context = {"preview": {"known": self.known, "is_whole_run": self.is_whole_run}}
        reply = super().call(module, check=check, _ferrokube_context=context, **options)
        self.known |= reply.pop("_ferrokube_foreseen", {})
        return reply

    def remembers(self, text):
        return text in json.dumps(self.known)
