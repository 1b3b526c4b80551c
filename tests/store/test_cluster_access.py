"""URLs, settings, credentials and TLS. The server is a stand-in that refuses everyone."""

import logging
import ssl
import subprocess
import traceback
from base64 import b64encode
from contextlib import closing

import pytest

from kbqa.errors import StoreError, StoreUnavailable
from kbqa.store import open_store
from kbqa.store.elastic.settings import address_of, read_settings

from .relay import Relay

SECRET = "hunter2"
REFUSAL = 401, {"error": {"type": "security_exception", "reason": f"no such user as {SECRET}"}}


def failure(location):
    with pytest.raises(StoreError) as caught, closing(open_store(location)) as store, store.snapshot():
        pass
    assert SECRET not in "".join(traceback.format_exception(caught.value))
    return caught.value


def refusing(tls=None):
    relay = Relay("/films", tls)
    relay.answer = lambda _: REFUSAL
    return relay


@pytest.fixture
def relay():
    with refusing() as relay:
        yield relay


@pytest.mark.parametrize(
    "url",
    [
        "ftp://ann:{secret}@{host}/films",
        "http://ann:{secret}/x@{host}/films",
        "http://{host}/{secret}@{host}/films",
        "http://ann:{secret}#@{host}/films",
        "http://ann:{secret}@{host}",
        "http://ann:{secret}@{host}/Films",
        "http://ann:{secret}@{host}/films.graph-1",
        "http://ann:{secret}@{host}/*",
        "http://ann:{secret}@{host}/films?pretty",
        "http://ann:{secret}@[{host}/films",
        "http:///films",
    ],
)
def test_a_bad_url_is_refused_and_not_repeated(relay, url):
    assert "URL" in str(failure(url.format(secret=SECRET, host=f"127.0.0.1:{relay.server_port}")))
    assert relay.requests == []


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SHARDS", "0"),
        ("REPLICAS", SECRET),
        ("CA_CERTS", SECRET),
        ("API_KEY", f"{SECRET}\nx"),
        ("NODES", SECRET),
    ],
)
def test_a_bad_setting_is_named(relay, monkeypatch, name, value):
    monkeypatch.setenv(f"KBQA_ES_{name}", value)
    assert f"KBQA_ES_{name}" in str(failure(relay.location))
    assert relay.requests == []


def test_a_password_is_sent_and_is_never_shown(relay, caplog):
    caplog.set_level(logging.DEBUG)
    location = relay.location.replace("://", f"://ann:{SECRET}%2F@")
    assert "refused access (HTTP 401 security_exception)" in str(failure(location))
    token = b64encode(f"ann:{SECRET}/".encode()).decode()
    assert relay.requests[0].authorization == f"Basic {token}"
    caplog.clear()
    relay.answer = lambda _: None
    assert isinstance(failure(location), StoreUnavailable)
    shown = caplog.text + repr(address_of(location, read_settings()))
    assert "/films" in caplog.text
    assert SECRET not in shown and token not in shown


def test_an_api_key_is_sent_and_is_never_shown(relay, monkeypatch):
    monkeypatch.setenv("KBQA_ES_API_KEY", SECRET)
    failure(relay.location)
    assert relay.requests[0].authorization == f"ApiKey {SECRET}"
    assert SECRET not in repr(read_settings())
    assert "not both" in str(failure(relay.location.replace("://", "://ann:x@")))


def test_another_node_takes_over(relay, monkeypatch):
    with refusing() as dead:
        dead.answer = lambda _: None
        monkeypatch.setenv("KBQA_ES_NODES", relay.location.removesuffix("/films"))
        assert all("refused access" in str(failure(dead.location)) for _ in range(8))


def test_tls_needs_a_trusted_certificate(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(["openssl", *request.split(), *names], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with refusing(tls) as relay:
        assert "TLS certificate" in str(failure(relay.location))
        assert relay.requests == []
        monkeypatch.setenv("KBQA_ES_CA_CERTS", str(certificate))
        assert "refused access" in str(failure(relay.location))
        assert "needs an https URL" in str(failure(relay.location.replace("https", "http")))
