"""Every link of the manual leads somewhere, and the troubleshooting page quotes real messages."""

import re
from importlib.util import find_spec
from pathlib import Path

import pytest
from support.harness import PROJECT
from support.markdown import PAGES, anchors, links


def leads_somewhere(page, link):
    path, _separator, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not target.exists():
        return False
    return not anchor or anchor in anchors(target.read_text())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_to_a_file_and_a_heading(page):
    within_the_project = [link for link in links(page.read_text()) if not link.startswith("https://")]
    assert [link for link in within_the_project if not leads_somewhere(page, link)] == []


def test_the_readme_leads_to_every_page():
    linked = {PROJECT / link.partition("#")[0] for link in links((PROJECT / "README.md").read_text())}
    pages = {*(PROJECT / "docs").glob("*.md"), *(PROJECT / "docs/reference").glob("*.rst")}
    assert pages - linked == set()


def test_troubleshooting_goes_by_messages_that_the_code_or_a_test_has():
    messages = re.findall(r"^### `(.*)`$", (PROJECT / "docs/troubleshooting.md").read_text(), re.MULTILINE)
    folders = ["module_utils", "modules", "playbooks", "plugins", "tests/live"]
    files = [path for folder in folders for path in (PROJECT / folder).rglob("*") if path.suffix in (".rs", ".py")]
    files.append(Path(find_spec("ansible").origin).parent / "parsing/mod_args.py")
    # A backslash at the end of a line continues a string of Rust's.
    code = re.sub(r"\\\n\s*", "", "".join(path.read_text() for path in files))
    assert messages and [message for message in messages if message not in code] == []
