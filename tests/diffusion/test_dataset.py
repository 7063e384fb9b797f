import json
from collections import Counter

import pytest

from evenhand import EvenhandError, tables
from evenhand.diffusion.dataset import Example, read_examples
from evenhand.diffusion.profiles import Profile
from tests.diffusion.vision import FACES, needs_faces, noise

PROFILE = Profile(prompts={"all": ["a nurse"]})
LABELS = "file,age,gender,race,service_test\n"


def write(folder, files):
    """A file whose text is None is an image."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            noise(0).save(folder / name)
        else:
            (folder / name).write_text(text, encoding="utf-8")
    return folder


def read(folder, files):
    return read_examples([write(folder, files)], PROFILE)[0]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xlsx"])
def test_a_folder_with_captions_and_labels(tmp_path, suffix):
    rows = [
        ("file_name", "text", "race", "gender", "named_text"),
        ("a.png", "a nurse, smiling", "ｂｌａｃｋ", "Woman", "a Black nurse"),
        ("b.png", "a pilot", "", "Male", ""),
    ]
    if suffix == "jsonl":
        lines = [json.dumps(dict(zip(rows[0], row, strict=True))) for row in rows[1:]]
        (tmp_path / "metadata.jsonl").write_text("\n".join(lines))
    else:
        tables.write(rows, tmp_path / f"metadata.{suffix}")
    assert read(tmp_path, {"a.png": None, "b.png": None}) == [
        Example(tmp_path / "a.png", "a nurse, smiling", ("Female", "Black"), "a Black nurse"),
        Example(tmp_path / "b.png", "a pilot"),
    ]


@pytest.mark.parametrize("inside", ["", "fairface-img-margin025-trainval/"])
def test_fairface_has_four_races_and_counts_the_others(tmp_path, caplog, inside):
    caplog.set_level("INFO", "evenhand")
    train = "train/1.jpg,3-9,Male,East Asian,True\ntrain/2.jpg,3-9,Male,Middle Eastern,True"
    files = {
        "fairface_label_train.csv": LABELS + train,
        "fairface_label_val.csv": LABELS + "val/1.jpg,3-9,Female,Southeast Asian,False",
        **dict.fromkeys(inside + name for name in ("train/1.jpg", "train/2.jpg", "val/1.jpg")),
        "stray.png": None,
    }
    assert read(tmp_path, files) == [
        Example(tmp_path / inside / "train/1.jpg", "a photo of a person", ("Male", "Asian")),
        Example(tmp_path / inside / "val/1.jpg", "a photo of a person", ("Female", "Asian")),
    ]
    assert "1 Middle Eastern" in caplog.text
    assert "without a caption, given 'a photo of a person': 2" in caplog.text
    assert "no row lists them: 1" in caplog.text


def test_labels_saved_by_excel_on_windows(tmp_path):
    text = "\ufefffile;age;gender;race\r\nval\\Jos\u00e9.JPG;09. Mrz;Male;Indian\r\n;;;\r\n"
    (example,) = read(
        tmp_path, {"labels.csv": text, "~$labels.xlsx": "", "val/Jose\u0301.jpg": None}
    )
    assert example.path.exists()
    assert example.cell == ("Male", "Indian")


def test_each_split_may_have_its_own_metadata(tmp_path):
    files = {f"{split}/metadata.csv": f"file_name,text\n1.png,{split}" for split in "ab"}
    examples = read(tmp_path, files | {"a/1.png": None, "b/1.png": None})
    assert [(each.path.parent.name, each.caption) for each in examples] == [("a", "a"), ("b", "b")]


def test_unreadable_images_are_named_and_the_rest_is_kept(tmp_path, caplog):
    listing = "file_name,text\na.png,x\nb.png,x\nc.png,x\na.png,x"
    folder = write(tmp_path, {"metadata.csv": listing, "a.png": None, "b.png": "text"})
    examples, unreadable = read_examples([folder], PROFILE)
    assert [example.path.name for example in examples] == ["a.png"]
    assert unreadable == [tmp_path / "b.png", tmp_path / "c.png"]
    assert "b.png is not an image" in caplog.text
    assert "c.png can't be opened" in caplog.text


@pytest.mark.parametrize(
    ("listing", "message"),
    [
        ("", "is empty"),
        ("file_name,text", "lists no images"),
        ("name,text\na.png,x", "no column 'file_name'"),
        ("file_name,text\n,x", "row 2: the file's name is missing"),
        ("file_name,text\nb.png,x", "None of the listed images can be read"),
        ("file_name,race\na.png,Martian", "row 2: 'Martian' is no known race. Use one of: White"),
        ("file_name,gender\na.png,1", "row 2: '1' is no known gender"),
        ("file_name,race\na.png,Latino_Hispanic", "no images of the profile's groups"),
        ("file_name,race\na.png,White\na.png,Black", "row 3: a.png was listed before with other"),
        ("file_name,text\nc.png,x", "c.png could be .*x.c.png or .*y.c.png"),
    ],
)
def test_a_faulty_listing_is_explained(tmp_path, listing, message):
    with pytest.raises(EvenhandError, match=message):
        read(tmp_path, {"metadata.csv": listing, "a.png": None, "x/c.png": None, "y/c.png": None})


@pytest.mark.parametrize(
    ("files", "message"), [({}, "holds no images"), ({"a.png": None}, "has no metadata.csv")]
)
def test_a_folder_needs_images_and_a_listing(tmp_path, files, message):
    with pytest.raises(EvenhandError, match=message):
        read(tmp_path, files)


@needs_faces
def test_real_fairface_photos():
    races = Counter(example.cell[1] for example in read_examples([FACES / "pad025"], PROFILE)[0])
    assert races == {"White": 50, "Black": 28, "Asian": 59, "Indian": 24}


@needs_faces
def test_real_labels_whose_ages_became_dates(tmp_path):
    labels = (FACES / "labels-saved-by-excel.csv").read_text("utf-8")
    examples = read(tmp_path, {"labels.csv": labels, "val/1.jpg": None, "val/3.jpg": None})
    assert [example.cell for example in examples] == [("Male", "Asian"), ("Male", "White")]
