import csv
import json
import shutil

import pytest
from typer.testing import CliRunner

from assaygym.cli.biogas import app


def assay_biogas(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def dataset(tmp_path):
    assay_biogas("export", "--out", tmp_path / "set", "--episodes", 3, "--set", "language=de")
    return tmp_path / "set"


def listed(dataset):
    return json.loads((dataset / "index.json").read_text())["datapoints"]


def test_export_writes_a_folder_that_validates(dataset):
    assert [entry["language"] for entry in listed(dataset)] == ["de"] * 3
    result = assay_biogas("validate", dataset)
    assert (result.exit_code, result.stdout) == (0, "3 valid, 0 at fault\n")


def test_export_overwrites_only_with_force(dataset):
    with pytest.raises(FileExistsError, match="--force"):
        assay_biogas("export", "--out", dataset, "--episodes", 1)
    assay_biogas("export", "--out", dataset, "--episodes", 1, "--force")
    assert len(listed(dataset)) == 1


def test_validate_exits_1_and_names_the_file_and_field(dataset):
    file = dataset / listed(dataset)[1]["path"]
    file.write_text(file.read_text().replace('"Digester"', '"Tank"', 1))
    result = assay_biogas("validate", dataset)
    assert result.exit_code == 1
    assert f"{file}: reference.components[0].type" in result.stdout


def test_score_gives_a_row_for_every_data_point(dataset, tmp_path):
    first, second, _ = listed(dataset)
    folder, out = tmp_path / "candidates", tmp_path / "scores.csv"
    folder.mkdir()
    shutil.copy((dataset / first["path"]).with_name("gold.py"), folder / f"{first['id'].upper()}.PY")
    (folder / f"{second['id']}.py").write_text("print('=1+1'); raise SystemExit(1)")
    (folder / "misspelt.py").write_text("")
    with pytest.warns(UserWarning, match="misspelt.py"):
        table = assay_biogas("score", folder, "--source", dataset, "--out", out).stdout
    rows = list(csv.DictReader(out.read_text().splitlines()))
    assert [(row["outcome"], row["overall"]) for row in rows] == [
        ("success", "1.0"),
        ("execution_error", "0.0"),
        ("missing", "0.0"),
    ]
    assert rows[1]["feedback"].startswith("'=1+1")
    assert table.splitlines()[-1].split() == ["mean", "1", "of", "3", "solved", *["0.333"] * 5]
    with pytest.raises(FileExistsError):
        assay_biogas("score", folder, "--source", dataset, "--out", out)


def test_a_plant_in_json_is_scored_without_code(dataset, tmp_path):
    point = dataset / listed(dataset)[0]["path"]
    values = json.loads(point.read_text())["reference"]["components"][0]["params"]
    tank = {"component_id": "x", "component_type": "digester", **{name: item["value"] for name, item in values.items()}}
    (tmp_path / "plant.json").write_text(json.dumps({"components": [tank], "connections": []}))
    (row,) = json.loads(assay_biogas("score", tmp_path / "plant.json", "--source", point, "--json").stdout)
    assert (row["completeness"] < 0.2, row["measures"], row["no_inventions"]) == (True, 1, 1)


def test_a_folder_without_candidates_is_refused(dataset, tmp_path):
    with pytest.raises(ValueError, match="holds no candidate"):
        assay_biogas("score", tmp_path, "--source", dataset)
