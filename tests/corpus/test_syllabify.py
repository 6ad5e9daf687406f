"""Syllables, rhymes and vowels from phone tiers."""

import pytest
from helpers import annotated, even_tier, write_tone

import sklearn_prosody as sp
from sklearn_prosody.corpus.units.segmentation import Segmentation


def labels(folder, phones, words=None, **options):
    tiers = [even_tier("phones", phones.split(" "), 0.05)]
    if words:
        tiers.append(even_tier("words", words, 0.05))
    return "|".join(sp.read_corpus(annotated(folder, *tiers), **options)["label"])


@pytest.mark.parametrize(
    "expected",
    [
        "EH1 K|S T R AH0",
        "AE1 T|L AH0 S",
        "S IH1 NG|ER0",
        "K AH0 M|P Y UW1|T ER0",
        "AY1|OW0|AH0",
        "s ih m|pcl p el",
        "ae dcl|m ih tcl t",
        "ax|s epi m ao l",
        "ae kcl|tcl t axr",
        "ɛ k|s t ɹ ə",
        "æ t|l ə s",
        "s ɪ ŋ|ɚ",
        "b ʌ|t n̩",
        "t aw|ɚ",
        "ˈ".join(["", "aː|b r a|t͡ʃ ẽ"]),
        "m a˥˩|k a i̯",
        "n i3|h ao3",
        "h ao3",
        "w o3|y iao4|q v4|l v3|y iou2",
        "y iao4",
        "n v3|er2|x van3|z e5",
        "zh o1 ng|g uo2|r e2 n|m i2 n",
        "ii i1|uu uan4|vv van2|sh ix4",
        "n2|x i ao3|h ua1 r",
        "zh ong|y iao|q v",
        "l ǜ|y áng",
        "k E:|z @|t a",
        "h {|p i|b V|t n=",
        "E k|s t r\\ @|tS aI|n @",
        "S 2:|n 6|l y|g @",
        "k o N|n i|ch i|w a|ky o|y o|d e|s U",
        "ɡ ow|h ow m",
        "B_B AA1_I|K_I IY0_E",
    ],
)
def test_maximal_onset(tmp_path, expected):
    assert labels(tmp_path, expected.replace("|", " ")) == expected


def test_an_onset_does_not_cross_a_word_boundary(tmp_path):
    assert labels(tmp_path, "AE1 T AO1 L") == "AE1|T AO1 L"
    assert labels(tmp_path, "AE1 T AO1 L", [("at", 2), ("all", 2)]) == "AE1 T|AO1 L"


def test_pauses_are_skipped(tmp_path):
    assert labels(tmp_path, "sil B AA1 sp T  spn K aa <unk>") == "B AA1|K aa"


def test_a_syllable_tier_loses_only_its_pauses(tmp_path):
    path = annotated(
        tmp_path, even_tier("syllables", ["sil", "[ta]", "sp", "noise", "<p:>", "[sil]"])
    )
    assert sp.read_corpus(path)["label"].tolist() == ["[ta]", "noise"]


def test_choosing_vowels_does_not_merge_syllables(tmp_path):
    assert labels(tmp_path, "B EY1 B IY0 T OY1", vowels="monophthongs") == "B EY1|B IY0|T OY1"


def test_rhymes_and_vowels(tmp_path):
    phones = "S T AA1 P IH0 NG sp B EL"
    assert labels(tmp_path, phones, unit="rhyme") == "AA1|IH0 NG|EL"
    assert labels(tmp_path, phones, unit="vowel") == "AA|IH"
    vowels = sp.read_corpus(tmp_path, unit="vowel")
    assert vowels[["start", "end", "nucleus", "stress"]].iloc[0].tolist() == [0.1, 0.15, 0.125, 1]
    assert labels(tmp_path, "b ay t ix p aa uh", unit="vowel", vowels="monophthongs") == "aa"


def test_another_alphabet_needs_its_vowels_named(tmp_path):
    with pytest.raises(ValueError, match="vowels="):
        labels(tmp_path, "м а м а")
    assert labels(tmp_path, "k E: z @ t a", vowels=["E", "@", "a"]) == "k E:|z @|t a"
    assert labels(tmp_path, "м а м а", vowels="а") == "м а|м а"


@pytest.mark.parametrize("phones", ["l y n a", "k V p a", "1 2 3"])
def test_symbols_that_alphabets_read_differently_are_not_guessed(tmp_path, phones):
    with pytest.raises(ValueError, match=r"vowels in one alphabet.*vowels="):
        labels(tmp_path, phones)


def test_vowels_may_name_the_alphabet(tmp_path):
    assert labels(tmp_path, "l y n a", vowels="ipa") == "l y|n a"
    assert labels(tmp_path, "l v y a", vowels="Pinyin") == "l v|y a"
    assert labels(tmp_path, "k V p a", vowels="xsampa") == "k V|p a"
    with pytest.raises(ValueError, match="'ə' are not pinyin"):
        labels(tmp_path, "l ə", vowels="pinyin")


def test_a_tone_is_no_stress(tmp_path):
    assert labels(tmp_path, "g ao1 l v3", unit="vowel") == "ao1|v3"
    assert "stress" not in sp.read_corpus(tmp_path, unit="vowel")


def test_no_syllable_spans_words(tmp_path):
    words = [("v", 1), ("lese", 4), ("s", 1), ("ním", 3)]
    assert labels(tmp_path, "v l ɛ s ɛ s ɲ iː m", words) == "l ɛ|s ɛ|ɲ iː m"


def test_kaldis_marks(tmp_path):
    phones = "sil_S k_B ae_I t_E SPN_S ae_B t_E ao_B l_E SIL_S"
    assert labels(tmp_path, phones) == "k_B ae_I t_E|ae_B t_E|ao_B l_E"
    assert len(sp.read_corpus(tmp_path, unit="phone")) == 7


def phone_tiers(phones):
    return [even_tier("phones", phones.split())]


def test_the_alphabet_is_settled_once_for_the_corpus():
    short, telling = phone_tiers("l v y a"), phone_tiers("y iao4 q v4 zh ong1")
    options = Segmentation().settled([short, telling])
    assert options.alphabet == "pinyin"
    assert [segment.label for segment in options.from_tiers(short)] == ["l v", "y a"]
    with pytest.raises(ValueError, match="'XX' are not pinyin"):
        options.from_tiers(phone_tiers("l v3 XX a1"))
    assert Segmentation().settled([telling, telling, phone_tiers("b ə")]).alphabet == "pinyin"
    with pytest.raises(ValueError, match=r"In this corpus.*vowels="):
        Segmentation().settled([short])


def test_a_file_in_another_alphabet_is_refused():
    options = Segmentation().settled([phone_tiers("l y n ə")])
    with pytest.raises(ValueError, match=r"look like ARPAbet.* like IPA"):
        options.from_tiers(phone_tiers("y uw z"))


@pytest.mark.parametrize(
    ("options", "tiers", "most", "alphabet"),
    [
        ({"unit": "word"}, phone_tiers("B AA1"), 0, None),
        ({"tier": "phones"}, phone_tiers("B AA1"), 0, None),
        ({"vowels": "IPA"}, phone_tiers("B AA1"), 0, "IPA"),
        ({}, [], 20, None),
        ({}, [even_tier("syllables", ["ba"]), *phone_tiers("м а")], 20, None),
        ({}, phone_tiers("B AA1 " * 50), 5, "ARPAbet"),
        ({"vowels": "а"}, phone_tiers("м а"), 200, "custom"),
    ],
)
def test_settling_reads_no_more_than_it_needs(options, tiers, most, alphabet):
    recordings = iter([tiers] * 1000)
    assert Segmentation(**options).settled(recordings).alphabet == alphabet
    assert len(list(recordings)) == 1000 - most


def test_timit_times_are_samples_at_the_recordings_rate(tmp_path):
    write_tone(tmp_path / "SA1.WAV", rate=8000)
    (tmp_path / "SA1.PHN").write_text(
        "0 800 h#\n800 1600 ih\n1600 2400 t\n2400 3200 q\n3200 4000 ih\n"
    )
    (tmp_path / "SA1.WRD").write_text("800 2400 it\n3200 4000 is\n")
    table = sp.read_corpus(tmp_path)
    assert table[["start", "end", "word"]].to_numpy().tolist() == [
        [0.1, 0.3, "it"],
        [0.3, 0.5, "is"],
    ]


def test_synthetic_syllables_are_rebuilt_from_their_phones(corpus_folder):
    built, marked = (
        sp.read_corpus(corpus_folder, phone_tier="phones"),
        sp.read_corpus(corpus_folder),
    )
    assert (set(built["origin"]), set(marked["origin"])) == ({"phones"}, {"tier"})
    assert built[["start", "end", "label"]].equals(marked[["start", "end", "label"]])


def test_librispeech_has_a_syllable_for_each_stress_digit(data):
    folder = data / "librispeech_mfa"
    phones = [
        sp.read_tiers(p).query("tier == 'phones'")["label"] for p in folder.glob("*/*.TextGrid")
    ]
    assert len(sp.read_corpus(folder)) == sum(p.str.contains(r"\d").sum() for p in phones)


def test_a_very_long_label_is_only_unknown():
    with pytest.raises(ValueError, match="vowels="):
        Segmentation().from_tiers(phone_tiers("b a" + "1" * 200_000 + "x"))
