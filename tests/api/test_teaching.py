"""Teaching from the command line, and through a server of two workers."""

import json
import subprocess
import sys

import httpx2

WRITE = {"Authorization": "Bearer write-secret-0123456789"}
GLORP = "What is the glorp of {}?"
WITHOUT_TORCH = """if True:
    import sys, kbqa
    kb = kbqa.KnowledgeBase(sys.argv[1], processes=2)
    kb.teach("What is the glorp of Alien?", answers=["Ridley Scott"])
    replies = kb.ask_many(["What is the glorp of Blade Runner?"] * 3)
    assert all(each.taught for each in replies) and "torch" not in sys.modules
"""


def test_the_commands_teach_list_export_import_and_remove(run, own_kb, tmp_path):
    def kbqa(*arguments, **options):
        return run(*arguments, "--kb", own_kb, **options)

    assert "Nothing has been taught" in kbqa("glossary").stdout
    taught = kbqa("teach", "What did Ridley Scott glorp?", "--answer", "Alien", "Blade Runner", *others(kbqa))
    assert "as taught" in taught.stdout and 'others in the place of "Ridley Scott"' in taught.stderr
    assert "-->" not in taught.stdout
    tree = json.loads(kbqa("ask", "Where was Marie Curie born?", "--json").stdout)["tree"]
    (tmp_path / "tree.json").write_text(json.dumps(tree), "utf-8")
    kbqa("teach", GLORP.format("Marie Curie"), "--tree", f"@{tmp_path / 'tree.json'}")
    assert kbqa("ask", GLORP.format("Albert Einstein")).stdout.startswith("Ulm")
    assert "Ridley Scott" in kbqa("teach", "zorb of Alien", "--same-as", "Who directed Alien?").stdout
    kbqa("teach", "Who directed Alien?", "--decline")
    assert "taught to decline" in kbqa("ask", "Who directed Blade Runner?").stdout
    assert "backwards" in kbqa("alias", "director", "filmography", "--reverse").stderr
    assert "Alien" in kbqa("ask", "filmography of Ridley Scott", "--min-confidence", 0).stdout
    assert "classics →" in kbqa("define", "classics", "year of publication < 1,900").stdout

    kbqa("glossary", "--export", file := tmp_path / "glossary.json")
    listed = json.loads(kbqa("glossary", "--json").stdout)
    kbqa("glossary", *(part for each in listed["corrections"] for part in ("--remove", each["id"])))
    assert "Ridley Scott" in kbqa("ask", "Who directed Blade Runner?").stdout
    assert json.loads(kbqa("glossary", "--import", file, "--json").stdout) == listed
    assert kbqa("glossary", "--export", "-").stdout == file.read_text("utf-8")
    for arguments, message in {
        ("teach", "x"): "Give one of --reading",
        ("teach", "x", "y", "--decline"): "in quotes",
        ("teach", "x", "--tree", "{"): "as JSON",
        ("glossary", "--remove", "x"): "no such entry",
        ("glossary", "--replace"): "goes with --import",
        ("alias", "Alien", "x", "--reverse"): "No relation",
    }.items():
        assert message in kbqa(*arguments, status=1).stderr


def others(kbqa):
    reply = json.loads(kbqa("ask", "Which films did Ridley Scott direct?", "--json").stdout)
    return [each["label"] for each in reply["answers"] if each["label"] not in ("Alien", "Blade Runner")]


def test_teaching_needs_no_torch(own_kb):
    subprocess.run([sys.executable, "-c", WITHOUT_TORCH, own_kb], check=True)


def test_every_worker_follows_what_one_was_taught(serving, own_kb, problem):
    settings = {"write_token": WRITE["Authorization"].split()[1]}
    with serving("serve", "--kb", own_kb, "--workers", 2, settings=settings) as (_, client):

        def ask_each(question):
            """A new connection each time, so that both workers get some."""
            url, body = client.base_url.join("/v1/ask"), {"question": question}
            return [httpx2.post(url, json=body, timeout=60, trust_env=False).json() for _ in range(6)]

        lesson = {"question": GLORP.format("Marie Curie"), "answers": ["Warsaw"]}
        for method, path in [
            ("POST", "teach"),
            ("POST", "define"),
            ("GET", "glossary"),
            ("DELETE", "glossary/x"),
        ]:
            problem(client.request(method, f"/v1/{path}"), 401)
        assert not any(each["taught"] for each in ask_each(GLORP.format("Albert Einstein")))
        taught = client.post("/v1/teach", json=lesson, headers=WRITE).json()
        assert taught["reply"]["answers"][0]["label"] == "Warsaw"
        assert {each["answers"][0]["label"] for each in ask_each(GLORP.format("Albert Einstein"))} == {"Ulm"}

        defined = client.post(
            "/v1/define", json={"name": "classics", "expression": "year of publication < 1900"}, headers=WRITE
        )
        listed = client.get("/v1/glossary", headers=WRITE).json()
        assert (listed["corrections"], listed["definitions"]) == ([taught["correction"]], [defined.json()])
        path = f"/v1/glossary/{taught['correction']['id']}"
        assert client.delete(path, headers=WRITE).status_code == 204
        assert "no such entry" in problem(client.delete(path, headers=WRITE), 404)
        assert not any(each["taught"] for each in ask_each(GLORP.format("Albert Einstein")))
        assert client.post("/v1/glossary", json=listed, headers=WRITE).json() == listed

        assert "Give one of" in problem(client.post("/v1/teach", json={"question": "x"}, headers=WRITE), 422)
        triples = [{"subject": "Zeta", "relation": each, "object": "Yann"} for each in ("zq1", "zq2")]
        client.post("/v1/triples", json={"triples": triples}, headers=WRITE).raise_for_status()
        lesson = {"question": "blorp of Zeta"}
        refusal = client.post("/v1/teach", json=lesson | {"answers": ["Yann"]}, headers=WRITE).json()
        assert refusal["status"] == 422 and "--" not in "".join(refusal["parts"])
        chosen = lesson | {"reading": refusal["candidates"][1]["id"]}
        assert (
            refusal["candidates"][1]["asks"]
            in client.post("/v1/teach", json=chosen, headers=WRITE).json()["correction"]["text"]
        )

        cut_off = {"question": "Who directed Alien?", "context": taught["reply"]["context"][:30]}
        assert client.post("/v1/ask", json=cut_off).json()["type"] == "urn:kbqa:problem:bad-context"
