"""What can be checked of the container files without a Docker engine."""

import json
import os
import re
import subprocess
import sys
import tomllib
from fnmatch import fnmatch
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "Dockerfile").read_text()
COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())
API, CLUSTER = COMPOSE["services"]["api"], COMPOSE["services"]["elasticsearch"]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def argument(instruction):
    return re.findall(rf"^{instruction} (.*)", DOCKERFILE, re.MULTILINE)[-1]


def test_images_are_pinned_and_run_without_root():
    images = [*re.findall(r"^FROM (\S+)", DOCKERFILE, re.MULTILINE), CLUSTER["image"]]
    assert [image for image in images if not re.search(r":\d+\.\d+\.\d+", image)] == []
    assert min(int(argument("USER")), int(CLUSTER["user"].split(":")[0])) > 0


def test_no_secret_has_a_default():
    settings = [*API["environment"].items(), *CLUSTER["environment"].items()]
    secrets = [value for name, value in settings if re.search("TOKEN|PASSWORD|KB$", name)]
    assert len(secrets) == 4
    assert [value for value in secrets if not re.search(r"\$\{\w+:?\?", value)] == []


def test_the_cluster_is_private_and_keeps_its_data():
    assert "ports" not in CLUSTER
    assert all(COMPOSE["networks"][name]["internal"] for name in CLUSTER["networks"])
    assert CLUSTER["volumes"][0].split(":")[0] in COMPOSE["volumes"]
    assert API["depends_on"]["elasticsearch"]["condition"] == "service_healthy"


def test_the_image_gets_what_the_package_needs_and_no_torch():
    project = PROJECT["project"]
    sent = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    packages = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    needed = ["pyproject.toml", project["readme"], *project["license-files"], *packages]
    assert [path for path in needed if not any(fnmatch(f"{path}/", f"{each}/*") for each in sent)] == []
    extras = argument("ARG").removeprefix("EXTRAS=").split(",")
    wanted = [
        *project["dependencies"],
        *(each for name in extras for each in project["optional-dependencies"][name]),
    ]
    assert [each for each in wanted if "torch" in each] == []


def test_the_health_check_passes_before_there_is_a_graph_and_fails_without_a_server(serving, tmp_path):
    _, *command = json.loads(argument("HEALTHCHECK").partition(" CMD ")[2])

    def status(port):
        environment = {**os.environ, "KBQA_PORT": str(port)}
        return subprocess.run([sys.executable, *command], env=environment, capture_output=True).returncode

    with serving("serve", "--kb", tmp_path / "new.kb", settings={"read_token": "r", "write_token": "w"}) as (
        _,
        client,
    ):
        assert status(client.base_url.port) == 0
    assert status(client.base_url.port) == 1
