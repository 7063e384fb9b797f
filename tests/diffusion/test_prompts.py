import pytest

from evenhand.diffusion.prompts import read_prompts


@pytest.mark.parametrize(
    ("name", "content", "category"),
    [
        ("p.txt", "a cook, smiling\r\n\r\na  nurse\r\na nurse\r\n", "prompts"),
        ("p.csv", "id;Prompt\n1;a cook, smiling\n2;a nurse\n", "prompts"),
        ("p.csv", 'Prompt,Category\n"a cook, smiling",jobs\n,\na nurse,Jobs\n', "jobs"),
        ("p.json", '["a cook, smiling", "a nurse"]', "prompts"),
        ("p.json", '{"jobs": ["a cook, smiling", "a nurse"]}', "jobs"),
    ],
)
def test_prompt_files(tmp_path, name, content, category):
    (tmp_path / name).write_text(content, newline="")
    assert read_prompts(tmp_path / name) == {category: ["a cook, smiling", "a nurse"]}


def test_a_word_in_a_prompt_is_not_taken_for_a_heading(tmp_path):
    lines = ["a poster, text, red", "a cook, smiling, blue"]
    (tmp_path / "p.txt").write_text("\n".join(lines))
    assert read_prompts(tmp_path / "p.txt") == {"prompts": lines}
