import gzip
import json

import pytest

from kbqa.errors import InputError
from kbqa.evaluation.questions import GoldQuestion, of_kinds, read_questions

LINES = (
    '{"question": "Where was Dvořák born?", "answers": ["Nelahozeves"], "kind": "fact", "subject": "x"}\n'
    '{"question": "Who owns the moon?", "answers": []}\n'
)
EXPECTED = [
    GoldQuestion(question="Where was Dvořák born?", answers=["Nelahozeves"], kind="fact"),
    GoldQuestion(question="Who owns the moon?", answers=[]),
]


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "questions.jsonl"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_questions(path)

    return read


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        LINES.rstrip(),
        "\n" + LINES.replace("\n", "\r\n \r\n"),
        LINES.encode("utf-8-sig"),
        LINES.encode("utf-16"),
        gzip.compress(LINES.encode(), mtime=0),
        json.dumps([json.loads(line) for line in LINES.splitlines()], indent=2),
    ],
    ids=["plain", "no last newline", "blank lines", "BOM", "UTF-16", "gzip", "array"],
)
def test_every_form_gives_the_same_questions(read, content):
    assert read(content) == EXPECTED


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ("[8, 1.10, 12345678901234567890.5]", ["8", "1.10", "12345678901234567890.5"]),
        ("[true, false]", ["yes", "no"]),
        ('"Oslo"', ["Oslo"]),
    ],
)
def test_answers_become_texts(read, answers, expected):
    assert read(f'{{"question": "q", "answers": {answers}}}')[0].answers == expected


def test_qald(read):
    bindings = [{"uri": {"type": "uri", "value": f"http://example.org/{name}"}} for name in "ab"]
    questions = [
        {
            "id": 1,
            "answertype": "resource",
            "question": [{"language": "de", "string": "Wer?"}, {"language": "en", "string": "Who?"}],
            "answers": [{"head": {"vars": ["uri"]}, "results": {"bindings": bindings}}],
        },
        {
            "question": [{"language": "en-GB", "string": "Is it?"}],
            "answers": [{"results": {}, "boolean": False}],
        },
        {"question": [{"language": "en", "string": "What?"}], "answers": [{"results": {}}]},
    ]
    assert read(json.dumps({"dataset": {"id": "test"}, "questions": questions}, indent=1)) == [
        GoldQuestion(
            question="Who?", answers=["http://example.org/a", "http://example.org/b"], kind="resource"
        ),
        GoldQuestion(question="Is it?", answers=["no"]),
        GoldQuestion(question="What?", answers=[]),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (" \n", "holds no questions"),
        (LINES + '\n{"question": "q", "answers": []\n' + LINES, "line 4: not valid JSON"),
        (LINES + "Who wrote Emma?\n", "line 3: not valid JSON"),
        (LINES + '"Who wrote Emma?"\n', "line 3: expected an object"),
        (LINES + '{"question": "q", "answer": ["a"]}', 'line 3: "answers": Field required'),
        (LINES + '{"question": "q", "answers": null}', 'line 3: "answers"'),
        (LINES + '{"question": " ", "answers": []}', 'line 3: "question"'),
        (LINES + r'{"question": "\ud800", "answers": []}', 'line 3: "question"'),
        (LINES.encode() + b'{"question": "caf\xe9"}', "line 3: not UTF-8"),
        (gzip.compress(LINES.encode())[:-12], "Cannot read"),
        ("[" * 100_000, "nested too deeply"),
        (
            '{"questions": [{"question": [{"language": "de", "string": "Wer?"}], "answers": []}]}',
            "no English",
        ),
        (
            '{"questions": [{"question": [{"language": "en", "string": "Who?"}]}]}',
            "question 1: a QALD question",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_fault_is_named_and_placed(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"nowhere\.jsonl: No such file"):
        read_questions(tmp_path / "nowhere.jsonl")


def test_choosing_kinds():
    assert of_kinds(EXPECTED, []) == EXPECTED
    assert of_kinds(EXPECTED, ["fact", "inverse"]) == EXPECTED[:1]
    with pytest.raises(InputError, match="kinds present: fact"):
        of_kinds(EXPECTED, ["facts"])
