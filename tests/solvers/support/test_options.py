from solvers.support.options import read_yaml


def test_yaml_that_was_copied_from_a_page_reads_as_clean(tmp_path):
    path = tmp_path / "run.yaml"
    path.write_text("```yaml\nsteps:\u00a020\nwidth: 8\n```\n", encoding="utf-8")
    assert read_yaml(path) == ({"steps": 20, "width": 8}, {"steps": 2, "width": 3})
