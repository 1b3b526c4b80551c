"""Schemathesis makes up requests, valid and not, for every route of the OpenAPI description."""

import shutil

import pytest
import schemathesis
from hypothesis import HealthCheck, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

TOKEN = "a-write-token"
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


@pytest.fixture(scope="module")
def api(serving, demo_kb, tmp_path_factory):
    kb = shutil.copytree(demo_kb, tmp_path_factory.mktemp("fuzzed") / "kb")
    with serving("serve", "--kb", kb, settings={"write_token": TOKEN}) as (_, client):
        config = schemathesis.Config.from_dict(
            {"seed": 0, "base-url": str(client.base_url), "generation": {"database": "none"}}
        )
        yield schemathesis.openapi.from_dict(client.get("/openapi.json").json(), config=config)


schema = schemathesis.pytest.from_fixture("api")


@schema.parametrize()
@settings(max_examples=15, suppress_health_check=list(HealthCheck))
def test_no_request_gets_a_server_error(case):
    case.call_and_validate(headers={"Authorization": f"Bearer {TOKEN}"}, checks=CHECKS)
