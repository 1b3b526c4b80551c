"""Runs the `console` and `python` examples of the manual on the demo graph, and follows its links.

A command must succeed, and print what is shown under it, if anything is. `$ cat FILE` writes the file.
Python code must print what its `# prints:` comments say, if it has any, and finds `kb` open.
A page's examples run in order, in one folder. `sh` blocks are recipes for a shell, and are not run.
"""

import gzip
import re
import shlex
import shutil
from pathlib import Path

import pytest

from kbqa import KnowledgeBase
from kbqa_api.commands.serving import DEMO_GRAPH

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), *sorted(ROOT.glob("kbqa/*/README.md"))]

_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_MAY_DIFFER = {
    r"^  .*, \d%  --reading .*\n": "",  # whether so unlikely a reading is listed
    r"^Other readings:\n(?!  )": "",
    r", \d+%": ", CONFIDENCE",
    r"^ +\d+\.\d\d  ": "SCORE ",
    r"--reading \w+": "--reading ID",
}


def examples(text):
    return [(language, code) for language, code in _BLOCK.findall(text) if language in ("console", "python")]


def steady(output):
    for pattern, replacement in _MAY_DIFFER.items():
        output = re.sub(pattern, replacement, output, flags=re.MULTILINE)
    return output


@pytest.fixture
def users_folder(demo_kb, tmp_path, monkeypatch):
    """Holds the files that the examples name."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KBQA_KB", "demo.kb")
    shutil.copytree(demo_kb, "demo.kb")
    shutil.copy(DEMO_GRAPH, "films.ttl")
    with KnowledgeBase(demo_kb) as kb:
        triples = list(kb.export())
    Path("new-dump.nt.gz").write_bytes(gzip.compress("".join(triples).encode()))
    Path("mistakes.nt").write_text(triples[0], "utf-8")
    Path("people.csv").write_text("Name,Office\nAda Quill,Leeds\nBo Marsh,Oslo\n")
    Path("dumps").mkdir()
    shutil.copy(DEMO_GRAPH, "dumps")


@pytest.fixture
def follow(users_folder, run, capsys):
    def console(code):
        for step in re.split(r"^\$ ", code, flags=re.MULTILINE)[1:]:
            command, shown = step.split("\n", 1)
            program, *arguments = shlex.split(command, comments=True)
            if program == "cat":
                Path(*arguments).write_text(shown, "utf-8")
                continue
            assert program == "kbqa", command
            printed = run(*arguments).stdout
            assert not shown or steady(printed) == steady(shown), command

    def python(code):
        with KnowledgeBase("demo.kb") as kb:
            exec(code, {"kb": kb})
        printed, shown = capsys.readouterr().out, re.findall("# prints: (.*)", code)
        assert not shown or printed.splitlines() == shown, code

    def follow(text):
        for language, code in examples(text):
            (console if language == "console" else python)(code)

    return follow


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p.read_text("utf-8"))], ids=lambda p: p.name)
def test_the_examples_print_what_they_show(follow, page):
    follow(page.read_text("utf-8"))


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("\nSouth Shields\n", "\nLondon\n"),
        ("  Alien --director--> Ridley Scott\n", ""),
        ("# prints: Ridley Scott", "# prints: Ridley"),
        ("kbqa load films.ttl", "kbqa load --fast films.ttl"),
    ],
)
def test_a_wrong_example_is_caught(follow, right, wrong):
    with pytest.raises(AssertionError):
        follow((ROOT / "README.md").read_text("utf-8").replace(right, wrong))


def prose(page):
    return _BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))
    assert [link for link in links if not resolves(link, page)] == []
