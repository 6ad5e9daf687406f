"""German and Italian, respelled in the sounds of English so that the English voices can say them.

They bring what English text lacks: syllabic nasals, glottal stops and runs of open syllables.
It needs Debian's ``fortunes-de`` and ``fortunes-it``.
"""

import re
from collections.abc import Iterator

import numpy as np
from piper.phonemize_espeak import EspeakPhonemizer
from spoken_sentences import CORI, JOHN, LJSPEECH, Sentence, fortunes, speak

TEXTS = {"de": ("de/zitate", "de/witze", "de/sprichworte"), "it": ("it/italia", "it/leggi")}
BATCHES = (
    ("de", JOHN, 100),
    ("de", LJSPEECH, 100),
    ("de", CORI, 20),
    ("it", JOHN, 30),
    ("it", LJSPEECH, 30),
)
# Each pattern of eSpeak's, and what is said instead, in this order.
RESPELLINGS = (
    (r"(\w)\1", r"\1"),
    (r"(?<=[^aeiouɑɛɔ])ː|ʲ", ""),
    ("c\u0327", "ʃ"),
    ("x", "h"),
    ("ɔø", "ɔɪ"),
    ("[øœ]", "ɛ"),
    ("y", "ɪ"),
    ("[ʎɲ]", "j"),
    ("[ɜɐ]", "ə"),
    ("a(?![ɪʊ])", "ʌ"),
    ("[rɾ](?![ˈˌ]?[aeiouɑɛɪɔʊʌə])", ""),
    ("r", "ɹ"),
)
# German at ease: each is applied to most sentences.
REDUCTIONS = (
    (r"(?<=[bpm])ən\b", "m̩"),
    (r"(?<=[ɡkŋ])ən\b", "ŋ̩"),
    (r"(?<=[tdszʃfvhln])ən\b", "n̩"),
    (r"(?<= )(?=[ˈˌ]?[aeiouɑɛɪɔʊʌ])", "ʔ"),
)
ARPABET_BY_IPA = dict(
    pair.split("=")
    for pair in (
        "aɪ=AY aʊ=AW ɔɪ=OY m̩=EM n̩=EN ŋ̩=ENG tʃ=CH dʒ=JH ɑ=AA ʌ=AH ə=AH e=EY ɛ=EH i=IY ɪ=IH o=OW "
        "ɔ=AO u=UW ʊ=UH b=B d=D f=F ɡ=G h=HH j=Y k=K l=L m=M n=N ŋ=NG p=P ɹ=R ɾ=D s=S ʃ=SH t=T "
        "v=V w=W z=Z ʒ=ZH"
    ).split()
)


def foreign_sentences() -> Iterator[tuple[Sentence, list[list[str]]]]:
    """Each sentence, and the ARPAbet of each of its words."""
    espeak, random, first = EspeakPhonemizer(), np.random.RandomState(0), 0
    for seed, (language, voice, count) in enumerate(BATCHES):
        texts = fortunes(TEXTS[language])[first : (first := first + count)]
        spelled = ["".join(espeak.phonemize(language, text)[0]) for text in texts]
        said = [f"[[{_respelled(each, language, random)}]]" for each in spelled if "(" not in each]
        for sentence in speak(voice, said, seed):
            words = [re.findall("|".join(ARPABET_BY_IPA), word) for word in sentence.text.split()]
            yield sentence, [[ARPABET_BY_IPA[phone] for phone in word] for word in words if word]


def _respelled(ipa: str, language: str, random: np.random.RandomState) -> str:
    reductions = [rule for rule in REDUCTIONS if language == "de" and random.rand() < 0.7]
    for pattern, instead in (*RESPELLINGS, *reductions):
        ipa = re.sub(pattern, instead, ipa)
    return ipa
