import bz2
import gzip
import io
import lzma
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kbqa_ingest.unpacking import unpacks_beyond

SIZE = 100_000


def zipped(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", content)
    return file.getvalue()


def parquet(content):
    pq.write_table(pa.table({"cell": list(content)}), file := io.BytesIO())
    return file.getvalue()


def zipped_twice(content):
    return gzip.compress(zipped(content))


@pytest.mark.parametrize(
    "pack", [bytes, gzip.compress, bz2.compress, lzma.compress, zipped, zipped_twice, parquet]
)
def test_the_limit_counts_unpacked_bytes(tmp_path, pack):
    (path := tmp_path / "upload").write_bytes(pack(bytes(SIZE)))
    assert (unpacks_beyond([path], SIZE - 1, 1), unpacks_beyond([path], SIZE, 1)) == (True, False)
    assert unpacks_beyond([path, path], 2 * SIZE - 1, 1)


@pytest.mark.parametrize("pack", [gzip.compress, zipped])
def test_the_ratio_holds_for_large_files(tmp_path, monkeypatch, pack):
    monkeypatch.setattr("kbqa_ingest.unpacking.ANY_RATIO_BYTES", SIZE - 1)
    (path := tmp_path / "upload").write_bytes(pack(bytes(SIZE)))
    assert (unpacks_beyond([path], SIZE, 100), unpacks_beyond([path], SIZE, 2000)) == (True, False)


@pytest.mark.parametrize("head", [b"PK\x03\x04", b"PAR1"])
def test_a_damaged_file_is_left_to_its_reader(tmp_path, head):
    (path := tmp_path / "upload").write_bytes(head + b"nonsense")
    assert not unpacks_beyond([path], SIZE, 1)
