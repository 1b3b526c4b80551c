"""What the record of a job says when the job could not end in good order."""

from datetime import timedelta

import pytest

from kbqa import KnowledgeBase
from kbqa.store.protocol import Term
from kbqa_api.server.jobs import records
from kbqa_api.server.jobs.loader import Loader
from kbqa_api.server.jobs.orders import Order, files_of
from kbqa_api.server.jobs.records import JobRecords, Progress, StoredJob
from kbqa_ingest.statements import write_triples

OTHER_WRITE = [("a", "b", Term("c"))]


def running_job(kb, number=0, **state):
    job = StoredJob(id=f"{number:016x}", filename="a", mode="add", progress=Progress(bytes_total=1), **state)
    JobRecords(kb).save(job)
    return job


def test_a_job_whose_processes_were_all_killed(own_kb, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with KnowledgeBase(own_kb) as kb:
        jobs = JobRecords(kb)
        job = running_job(kb, edition=jobs.edition())
        (folder := tmp_path / f"kbqa-job-{job.id}").mkdir()
        assert "graph is as it was" in jobs.get(job.id).error
        assert not folder.exists()


def test_a_job_of_another_machine_fails_when_it_falls_silent(own_kb, monkeypatch):
    with KnowledgeBase(own_kb) as kb:
        jobs = JobRecords(kb)
        job = running_job(kb, edition=jobs.edition())
        assert jobs.get(job.id).status == "running"
        write_triples(kb, OTHER_WRITE, "add")
        monkeypatch.setattr(records, "SILENCE", timedelta(0))
        assert "all of this upload, or none" in jobs.get(job.id).error
        assert jobs.must_stop(job.id) == "failed"


@pytest.mark.parametrize(("is_in_time", "status", "added"), [(True, "cancelled", 0), (False, "succeeded", 1)])
def test_a_cancel_at_the_last_moment_either_holds_or_is_too_late(
    own_kb, tmp_path, monkeypatch, is_in_time, status, added
):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("os.nice", lambda _: None)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr(Loader, "_watch_server", lambda _: None)
    monkeypatch.setattr(Loader, "_keep_reporting", lambda _: None)
    commit = Loader._commit
    with KnowledgeBase(own_kb) as kb:
        job, jobs, before = running_job(kb), JobRecords(kb), kb.info().triples
        steps = [lambda _: jobs.ask_to_stop(job.id, "cancelled"), commit][:: 1 if is_in_time else -1]
        monkeypatch.setattr(Loader, "_commit", lambda loader: [step(loader) for step in steps])
        files_of(job.id).mkdir(parents=True)
        (files_of(job.id) / "a.nt").write_text("<a:a> <a:b> <a:c> .\n")
        limits = {"max_unpacked_bytes": 100, "max_unpack_ratio": 1}
        Loader(
            kb, Order(location=kb.location, job=job, files={"a.nt": {}}, options={}, force=False, **limits)
        ).run()
        assert (jobs.get(job.id).status, kb.info().triples - before) == (status, added)


def test_only_the_latest_jobs_are_kept(own_kb, monkeypatch):
    monkeypatch.setattr(records, "JOBS_KEPT", 2)
    with KnowledgeBase(own_kb) as kb:
        ids = [running_job(kb, number, status="succeeded").id for number in range(4)]
        JobRecords(kb).forget_old()
        assert [job.id for job in JobRecords(kb).all()] == [ids[3], ids[2]]
