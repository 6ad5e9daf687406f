"""Synthetic speech with known pitch, syllables, vowels, voices and voice quality."""

from .language import TEMPLATES
from .synthetic_corpus import make_corpus, write_corpus
from .utterance import Utterance, make_utterance, make_vowel
from .voices import Voice, make_voice

__all__ = [
    "TEMPLATES",
    "Utterance",
    "Voice",
    "make_corpus",
    "make_utterance",
    "make_voice",
    "make_vowel",
    "write_corpus",
]
