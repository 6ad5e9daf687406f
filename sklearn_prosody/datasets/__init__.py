"""Synthetic speech with known pitch, syllables, vowels, voices and quality; and contours alone."""

from .contour_tables import CONTINUA, TONE_SYSTEMS, make_contours
from .language import TEMPLATES, Voice, make_voice
from .synthetic_corpus import make_corpus, write_corpus
from .utterance import Utterance, make_utterance, make_vowel

__all__ = [
    "CONTINUA",
    "TEMPLATES",
    "TONE_SYSTEMS",
    "Utterance",
    "Voice",
    "make_contours",
    "make_corpus",
    "make_utterance",
    "make_voice",
    "make_vowel",
    "write_corpus",
]
