import pytest

from data_gen.datasets.folder import Sample, open_for_training
from solvers.support.errors import InputError

PROP = "&a!b\na1b0\n|a!a\n\n&&xor\nx1o1r1\nxorab\na1b0\n|b!b\n\n"


@pytest.mark.parametrize(
    "saved",
    [
        PROP,
        "\ufeff" + PROP.replace("\n", "\r\n"),
        PROP.rstrip(),
        "# my data\n\n" + PROP.replace("\n", "  \n\n"),
        PROP.replace("a1b0", "a 1 b 0  # one of two"),
    ],
)
def test_a_deepltl_folder_opens_however_it_was_saved(tmp_path, saved):
    (tmp_path / "train.txt").write_bytes(saved.encode())
    dataset = open_for_training(tmp_path)
    assert dataset.task.name == "prop"
    assert list(dataset.train) == [
        Sample("&a!b", "a1b0"),
        Sample("|a!a", ""),
        Sample('&&"x"or', "x1o1r1"),
        Sample("xorab", "a1b0"),
        Sample("|b!b", ""),
    ]


def test_samples_without_an_answer_are_not_trained_on(tmp_path):
    (tmp_path / "train.txt").write_text("&a!a\n{0}\nXa\n1;a;{1}\nUab\n-\n")
    assert list(open_for_training(tmp_path).train) == [Sample("Xa", "1;a;{1}")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Xa\n{a}\n&a\n{a}\n", "line 3: the Polish formula lacks 1 operand"),
        ("Xa\n{a}\nXb\n1;{b\n", "line 4: a trace must end with one loop"),
        ("Xa\n{a}\nXb\n", "line 4: the answer to line 3 is missing"),
        ("a\na1\n&ab\n\nb\nb1\n", "line 4: the answer to line 3 is missing"),
        ("a\na1\n&ab\na1b\nb\nb1\n", "line 4: an assignment must be pairs"),
        ('"req"\n"req"1\n', "line 1: 'req' is not a standard symbol"),
        ("", "has no samples"),
    ],
)
def test_a_bad_data_file_names_line_and_cause(tmp_path, text, message):
    (tmp_path / "train.txt").write_text(text)
    with pytest.raises(InputError, match=f"train.txt.*{message}"):
        open_for_training(tmp_path)


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "train.txt").write_text(PROP)
    (tmp_path / "dataset.yaml").write_text("format_version: 99\ntask: prop\n")
    with pytest.raises(InputError, match="version 99 is newer"):
        open_for_training(tmp_path)
