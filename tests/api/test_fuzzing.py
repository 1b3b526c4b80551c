"""Schemathesis makes up requests, valid and not, for every route of the OpenAPI description."""

import subprocess
import sys
from pathlib import Path

TOKEN = "a-write-token"
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_no_request_gets_a_server_error(serving, own_kb, tmp_path):
    with serving("serve", "--kb", own_kb, settings={"write_token": TOKEN}) as (_, client):
        paths = client.get("/openapi.json").json()["paths"]
        command = [
            *(
                Path(sys.executable).with_name("schemathesis"),
                "run",
                str(client.base_url.join("openapi.json")),
            ),
            *("--header", f"Authorization: Bearer {TOKEN}", "--checks", CHECKS),
            *("--phases", "examples,fuzzing", "--max-examples", "5", "--seed", "0"),
            *("--generation-database", "none", "--suppress-health-check", "all", "--no-color"),
        ]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert f"Tested: {sum(map(len, paths.values()))}" in result.stdout
