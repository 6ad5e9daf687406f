"""Several rounds of review, with old and new pages open together."""

import os
import random
import shutil

import numpy as np
import pandas as pd
import pytest
from browser import download
from helpers import command, read_csv

pytestmark = pytest.mark.usefixtures("no_figures")

N_TOKENS = 12


def write_table(path, **more):
    """Rises, levels and falls in turn, as a table of F0. Token ``n`` starts at ``n`` seconds."""
    numbers = np.arange(N_TOKENS)
    f0 = (150 + numbers[:, None]) * 2 ** (np.outer(numbers % 3 - 1, np.linspace(-1, 1, 9)) / 4)
    table = pd.DataFrame(f0.round(2), columns=[f"f0_{n}" for n in range(1, 10)])
    columns = {"recording": "a", "start": numbers, "end": numbers + 0.5, "tone": numbers % 3 + 1}
    table.assign(**columns, who="ann", **more).to_csv(path, index=False)
    return path


@pytest.fixture
def source(tmp_path):
    return write_table(tmp_path / "f0.csv")


def run(source, name, *options, fit=("--k", 3, "--method", "kmeans")):
    options = *fit, "--encoder", "none", "--center", "contour", "--review-by", "tone", *options
    assert command("templates", source, "-o", source.parent / name, *options) == 0
    return source.parent / name / "review.html"


def rerun(page, source, name, *options):
    saved = download(page, source.parent / "corrections.csv")
    return run(source, name, "--corrections", saved, *options)


def done(review):
    """What was done to each token in the table beside this page."""
    return read_csv(review.with_name("segments.csv"))["corrected"].dropna().to_dict()


def press(page, number, *keys):
    """Go to the token, and press these keys or type these texts."""
    page.bring_to_front()
    page.evaluate(
        "n => { choices.load(); showView(1); showToken(listed.findIndex(t => t.start == n)) }",
        number,
    )
    for key in keys:
        (page.keyboard.press if key == "Backspace" else page.keyboard.type)(key)


def test_an_old_tab_and_a_new_one_both_hold_both_rounds(source, open_page):
    old = open_page(run(source, "a"))
    press(old, 0, "x")
    press(old, 1, "u")
    new = open_page(rerun(old, source, "a"), beside=old)
    press(new, 1, "Backspace")
    press(new, 2, "x")
    old.wait_for_function("choices.get(tokens.find(t => t.start == 2).id).length", polling=20)
    press(old, 3, "d")
    expected = {0: "exclude", 2: "exclude", 3: "octave down"}
    for page in old, new:
        page.bring_to_front()
        assert done(rerun(page, source, "b")) == expected
    assert not old.problems + new.problems


@pytest.mark.parametrize("others", [{}, {5: "exclude"}])
def test_a_choice_that_was_reversed_in_another_folder_does_not_return(source, open_page, others):
    first = open_page(run(source, "a"))
    for number in [*others, 0]:
        press(first, number, "x")
        second = rerun(first, source, "b")
    press(first, 7, "u")  # this one is not downloaded
    second = open_page(second, beside=first)
    press(second, 0, "Backspace")
    third = open_page(rerun(second, source, "a"), beside=first)
    assert done(rerun(third, source, "c")) == others | {7: "octave up"}


def test_a_row_that_was_deleted_or_added_by_hand_stays_so(source, open_page):
    old = open_page(run(source, "a"))
    press(old, 0, "x")
    press(old, 1, "x")
    rows = read_csv(saved := download(old, source.parent / "edited.csv"))
    added = pd.DataFrame({"recording": "a", "start": [4], "action": "keep"})
    pd.concat([rows[1:], added]).to_csv(saved)
    new = open_page(run(source, "a", "--corrections", saved), beside=old)
    assert "For 1 of the tokens" in new.inner_text("#notice")
    for page in new, old:
        page.bring_to_front()
        assert done(rerun(page, source, "b")) == {1: "exclude", 4: "keep"}


def test_a_token_is_the_same_under_other_options(source, open_page):
    page = open_page(run(source, "a"))
    press(page, 4, "u")
    page = open_page(run(source, "a", "--speaker", "who", "--where", "start > 2"), beside=page)
    press(page, 4)
    assert page.inner_text("#choice") == "octave up"
    page = open_page(rerun(page, source, "a", "--speaker", "who"), beside=page)
    press(page, 4)
    assert page.inner_text("#choice") == "octave up"
    assert page.inner_text("#tally") == "1 checked, 1 corrected; 0 not yet applied"


def test_a_run_on_other_tokens_keeps_the_templates_and_notes_of_the_rest(source, open_page):
    first = run(source, "a")
    names = read_csv(first.with_name("segments.csv"))["template_name"]
    row = {"recording": "a", "start": 1, "action": "relabel", "value": names[0], "note": "=unsure"}
    pd.DataFrame([row]).to_csv(saved := source.parent / "own.csv", index=False)
    options = "--corrections", saved, "--where", "tone > 1 and start > 1"
    page = open_page(run(source, "a", *options, fit=("--k", 2, "--method", "kmeans")))
    assert not page.is_visible("#notice")
    assert done(rerun(page, source, "b")) == {1: "relabel"}
    assert read_csv(source.parent / "corrections.csv")["note"].tolist() == ["'=unsure"]


def test_a_renamed_folder_has_its_choices_or_the_page_has_warned(source, open_page):
    page = open_page(run(source, "a"))
    assert not page.is_visible("#unsaved")
    press(page, 0, "x")
    assert page.is_visible("#unsaved") and "rename" in page.inner_text("#unsaved")
    renamed = shutil.move(source.parent / "a", source.parent / "renamed")
    tally = open_page(renamed / "review.html", beside=page).inner_text("#tally")
    assert page.is_firefox or tally.startswith("1 checked")  # Firefox keeps each file's apart
    page.bring_to_front()
    download(page, source.parent / "c.csv")
    assert not page.is_visible("#unsaved")


def test_another_tab_disturbs_nothing_and_another_corpus_shares_nothing(source, open_page):
    page = open_page(run(source, "a"))
    twin = open_page(source.parent / "a/review.html", beside=page)
    other = open_page(run(write_table(source.parent / "other.csv"), "a"), beside=page)
    press(page, 3)
    box = page.locator("#signal").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] - 2, box["y"] + 100)
    page.mouse.up()
    page.keyboard.type("lhalf")
    other.evaluate("actions.exclude()")
    twin.evaluate("showToken(listed.findIndex(t => t.start == 9)); actions.keep()")
    page.wait_for_function("byId('tally').textContent.startsWith('1 checked, 0')", polling=20)
    page.keyboard.type("way\nu")
    assert page.inner_text("#choice").startswith("tone → halfway; octave up from 3.2")
    assert other.inner_text("#tally").startswith("1 checked, 1 corrected")


def test_digits_are_the_tones_own_numbers(source, open_page):
    page = open_page(run(source, "a", fit=["--seeds", "tone"]))
    press(page, 0, "3")
    press(page, 1, "0")
    saved = download(page, source.parent / "c.csv")
    review = run(source, "b", "--corrections", saved, fit=["--seeds", "tone"])
    assert done(review) == {0: "relabel"}
    assert read_csv(review.with_name("segments.csv"))["template_name"][0] == 3


def test_l_with_no_label_turns_the_keys_off(source, open_page):
    read_csv(source).drop(columns="tone").to_csv(source, index=False)
    assert (
        command("templates", source, "--k", 3, "--encoder", "none", "-o", source.parent / "a") == 0
    )
    page = open_page(source.parent / "a/review.html")
    page.keyboard.type("lduke1")
    assert page.inner_text("#tally").startswith("0 checked")
    assert "no label" in page.inner_text("#choice")
    page.keyboard.type("\nx")
    assert page.inner_text("#tally").startswith("1 checked")


def test_any_sequence_gives_the_table_that_the_choices_describe(source, open_page):
    """The choices are also made in a plain table here, which each download must then reproduce."""
    tabs = [("a", open_page(run(source, "a")))]
    draw = random.Random(int(os.environ.get("SKLEARN_PROSODY_SEED", 0)) + tabs[0][1].is_firefox)
    plain = read_csv(source.parent / "a/segments.csv")
    names = read_csv(source.parent / "a/templates.csv")["name"]
    blank = pd.DataFrame({"excluded": False, "octaves": 0, "tone": plain["tone"], "name": ""})
    chosen, downloads, folder = blank.copy(), [], "a"
    for step in range(40):
        # In Firefox, only the pages of one folder see each other's choices.
        page = draw.choice([tab for name, tab in tabs if name == folder or not tab.is_firefox])
        n, key, label = draw.randrange(4), draw.choice("xkuuddlt-"), draw.randrange(1, 6)
        template = draw.choice(sorted({0, 1, 2} - {plain["template"][n]}))
        press(page, n, {"l": f"l{label}\n", "t": str(template), "-": "Backspace"}.get(key, key))
        changes = {
            "x": {"excluded": True},
            "k": {"excluded": False},
            "u": {"octaves": chosen["octaves"][n] + 1},
            "d": {"octaves": chosen["octaves"][n] - 1},
            "l": {"tone": label},
            "t": {"name": names[template]},
            "-": blank.loc[n].to_dict(),
        }[key]
        for column, value in changes.items():
            chosen.loc[n, column] = value
        if step % 5 == 4:
            downloads.append((download(page, source.parent / f"{step}.csv"), chosen.copy()))
        if step % 10 == 9:
            # Into the same folder, the file may be an older one, and it may be given twice.
            earlier, folder = folder, draw.choice("ab")
            file, expected = draw.choice(downloads[-2:]) if folder == earlier else downloads[-1]
            options = ["--corrections", file] * draw.randint(1, 2) + ["--speaker", "who"] * (n % 2)
            tabs.append((folder, open_page(review := run(source, folder, *options), beside=page)))
            found = read_csv(review.with_name("segments.csv"))
            assert ((found["status"] == "excluded") == expected["excluded"]).all()
            assert (found["tone"] == expected["tone"]).all()
            np.testing.assert_allclose(found["f0"], plain["f0"] * 2.0 ** expected["octaves"], 0.01)
            wanted = expected["name"].mask(expected["name"] == "", plain["template_name"])
            assert (found["template_name"] == wanted)[~expected["excluded"]].all()
    assert not [problem for _, tab in tabs for problem in tab.problems]
