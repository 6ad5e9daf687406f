"""
Turn pitch into tokens, and back
================================

Give every syllable two pitch tokens, and make a new speaker's pitch again from those alone.

::

    python examples/tokens_for_synthesis.py [FOLDER with a subfolder per speaker]
"""

import sys

import sklearn_prosody as sp

syllables = (
    sp.read_corpus(sys.argv[1], speaker="folder") if sys.argv[1:] else sp.datasets.make_corpus()
)
syllables = sp.add_speaker_f0(sp.SwipePitch(n_jobs=-1).fit_transform(syllables))
is_new = syllables["speaker"] == syllables["speaker"].iloc[-1]
training = syllables if is_new.all() else syllables[~is_new]
sp.save_model(sp.PitchTokenizer(64, n_stages=2).fit(training), "tokens.npz")

# For a large corpus: sklearn-prosody label tokens.npz FOLDER --speaker folder -o labels
tokenizer = sp.load_model("tokens.npz")
sentence = syllables[syllables["recording"] == syllables["recording"].iloc[-1]]
tokens = tokenizer.transform(sentence)
print("Tokens:", *(f"<{coarse}.{fine}>" for coarse, fine in tokens[:10]))

# And back. This is all that a synthesiser has: tokens, times, and the voice's usual pitch.
plan = sentence[["start", "end", "speaker_f0"]]
track = tokenizer.decode(tokens, plan, hop=256 / 22050)
print(f"RMSE for the last speaker: {-tokenizer.score(syllables[is_new]):.2f} semitones")

ax = sp.plotting.plot_recording(sentence["audio"].iloc[0], hide=["waveform", "tiers"])
ax.plot(track.times, track.f0, color="black", label="from the tokens alone")
ax.legend()
ax.figure.savefig("tokens.png", dpi=150)
