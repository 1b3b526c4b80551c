from kbqa_ingest import load


def test_a_replace_calls_no_changed_row_stored(bench):
    for salary in (10, 20):
        (path := bench.folder / "staff.csv").write_text(f"id,name,salary\n1,Ada,{salary}\n2,Bo,5\n")
        (table,) = load(bench.kb, path, replace=True).tables
        assert (table.rows, table.new) == (2, 2)
