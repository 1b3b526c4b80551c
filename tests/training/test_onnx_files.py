import torch
from torch import nn

from kbqa.models import onnx_files
from kbqa.models.runtime import session


def test_a_large_table_is_stored_in_16_bits_and_read_back(tmp_path):
    torch.manual_seed(0)
    table, copy, rows = nn.Embedding(200, 100), nn.Embedding(200, 100), torch.tensor([3, 199])
    onnx_files.export_traced(table, {"rows": rows}, {}, path := tmp_path / "table.onnx")
    assert path.stat().st_size < 2.1 * table.weight.numel()
    onnx_files.rebuild(copy, path)
    assert torch.equal(copy.weight, table.weight.half().float())
    assert torch.equal(torch.from_numpy(session(path).run(None, {"rows": rows.numpy()})[0]), copy(rows))
