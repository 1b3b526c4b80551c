"""What only shows when kbqa is a process of its own: signals, pipes, the locale and imports."""

import json
import os
import signal
import subprocess
import sys

QUESTION = "Where was Beckham born?"


def imported_by(code):
    script = f"{code}\nimport sys; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_start_up_imports_nothing_heavy():
    heavy = {"duckdb", "fastapi", "numpy", "onnxruntime", "pyarrow", "torch"}
    assert not heavy & imported_by("import kbqa_api.cli")


def test_answering_imports_neither_torch_nor_the_loader(demo_kb):
    modules = imported_by(f"import kbqa; kbqa.KnowledgeBase({str(demo_kb)!r}).ask({QUESTION!r})")
    assert not {"torch", "duckdb", "kbqa_ingest"} & modules


def test_describing_imports_no_arrays(demo_kb):
    call = f"kbqa.exploring.describe(kbqa.KnowledgeBase({str(demo_kb)!r}), 'Leytonstone')"
    assert not {"numpy", "rich"} & imported_by(f"import kbqa.exploring; {call}")


def test_replies_come_as_lines_do_until_ctrl_c(start, demo_kb):
    with start("ask", "--file", "-", "--kb", demo_kb, "--json") as process:
        print(QUESTION, file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline())["answers"][0]["label"] == "Leytonstone"
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
        assert process.stderr.read() == "Interrupted.\n"


def test_a_closed_pipe(start, demo_kb):
    with start("export", "--kb", demo_kb) as process:
        process.stdout.close()
        assert process.wait() == 141
        assert process.stderr.read() == "Stopped: the output was closed.\n"


def test_output_is_utf8_in_any_locale(start, demo_kb):
    with start("export", "--kb", demo_kb, env={**os.environ, "PYTHONIOENCODING": "ascii"}) as process:
        assert "złoty" in process.communicate()[0]


def test_version(start):
    with start("--version") as process:
        assert process.communicate()[0].startswith("kbqa ")
