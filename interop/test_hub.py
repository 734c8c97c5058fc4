"""hf://datasets against a stand-in for the Hub, which huggingface_hub must also take for one."""

import json
import subprocess

import datasets
import huggingface_hub
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from harness import ROOT, build, cat, recordmill

COMMIT = "1" * 40


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    root = tmp_path_factory.mktemp("hub")
    subprocess.run(["go", "build", "-o", root / "hub", "./interop/hub"], cwd=ROOT, check=True)
    with subprocess.Popen([root / "hub", root], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield root, process.stdout.readline().strip()


@pytest.fixture
def push(server, monkeypatch, tmp_path):
    """Gives each file of a new dataset one record, and returns the dataset's name and folder."""
    monkeypatch.setenv("HF_ENDPOINT", server[1])
    monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("HF_TOKEN", raising=False)

    def pushed(names, card=""):
        dataset = f"owner/{tmp_path.name.strip('_')}"
        folder = server[0] / dataset / COMMIT
        for number, name in enumerate(names):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            if name.endswith(".parquet"):
                pq.write_table(pa.table({"id": [number]}), folder / name)
            else:
                (folder / name).write_text(json.dumps({"id": number}) + "\n")
        (folder / "README.md").write_text(card and f"---\n{card}\n---\n")
        (folder.parent / "refs").mkdir()
        (folder.parent / "refs/main").write_text(COMMIT)
        return dataset, folder

    return pushed


def test_huggingface_hub_lists_and_reads_the_stand_in(push, server, tmp_path):
    names = [f"data/é {number}.jsonl" for number in range(7)]
    dataset, folder = push(names)
    api = huggingface_hub.HfApi(endpoint=server[1], token=False)
    assert api.dataset_info(dataset).sha == COMMIT
    assert sorted(api.list_repo_files(dataset, repo_type="dataset")) == ["README.md", *names]
    copy = api.hf_hub_download(dataset, names[3], repo_type="dataset", cache_dir=tmp_path)
    with open(copy, "rb") as file:
        assert file.read() == (folder / names[3]).read_bytes()
    with pytest.raises(huggingface_hub.errors.RevisionNotFoundError):
        api.dataset_info(dataset, revision="old")


CONFIGS = """configs:
- config_name: en
  data_files: [{split: train, path: en/a*}, {split: held_out, path: [en/b.jsonl, en/c.jsonl]}]
- {config_name: de, data_dir: de}
- {config_name: all, data_files: '*/*.jsonl'}"""
LANGUAGES = ["en/a1.jsonl", "en/a2.jsonl", "en/b.jsonl", "en/c.jsonl", "de/train.jsonl", "de/test.jsonl"]
SHARDS = ["train-00000-of-00002", "train-00001-of-00002", "train_sft-00000-of-00001-ab12"]
LAYOUTS = {
    "shards": ([f"data/{name}.parquet" for name in SHARDS], "", None),
    "folders": (["train/a.jsonl", "train/b.jsonl", "my_dev/a.jsonl", "dataset_info.json"], "", None),
    "names": (["x_train1.jsonl", "eval.jsonl", "contest.jsonl", "valid-a.jsonl"], "", None),
    "none": (["a.jsonl", "b/c.jsonl"], "license: mit", None),
    "listed": (LANGUAGES, CONFIGS, "en"),
    "in_a_folder": (LANGUAGES, CONFIGS, "de"),
    "one_glob": (LANGUAGES, CONFIGS, "all"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_infer_finds_the_splits_that_datasets_does(push, tmp_path, layout):
    names, card, config = LAYOUTS[layout]
    dataset, folder = push(names, card)
    spec = tmp_path / "spec.yaml"
    spec.write_text(recordmill("infer", f"hf://datasets/{dataset}", *[f"--config={config}"] * bool(config)))
    built = build(spec, tmp_path / "out").folder
    want = datasets.load_dataset(str(folder), config, cache_dir=str(tmp_path / "cache"))
    manifest = json.loads((built / "manifest.json").read_text())
    got = {split["name"]: cat(built, f"--split={split['name']}") for split in manifest["splits"]}
    assert {name: sorted(row["id"] for row in rows) for name, rows in got.items()} == {
        name: sorted(rows["id"]) for name, rows in want.items()
    }
    assert manifest["revisions"] == {f"hf://datasets/{dataset}": COMMIT}


def test_infer_lists_the_configurations(push):
    dataset, _ = push(LANGUAGES, CONFIGS)
    with pytest.raises(AssertionError, match="en, de, all; choose one with --config"):
        recordmill("infer", f"hf://datasets/{dataset}")


def test_infer_reads_as_the_card_says(tmp_path):
    config = "{config_name: default, data_files: t.csv, names: [a, b], sep: ';'}"
    (tmp_path / "README.md").write_text(f"---\nconfigs: [{config}]\n---\n")
    (tmp_path / "t.csv").write_text("x;y\nz;w\n")
    spec = yaml.safe_load(recordmill("infer", tmp_path))
    assert (spec["input"]["columns"], spec["input"]["delimiter"], list(spec["features"])) == (
        ["a", "b"],
        ";",
        ["a", "b"],
    )
